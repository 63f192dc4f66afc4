"""A drop-in for tensorboard-reducer: `import tfevents_py.reducer as tbr`.

>>> import tfevents_py.reducer as tbr
>>> for seed in (1, 3):
...     Logdir(f"seed{seed}").log_event(loss=seed)
>>> reduced = tbr.reduce_events(tbr.load_tb_events(["seed1", "seed3"]), ["mean", "max"])
>>> tbr.write_tb_events(reduced, "reduced")
['reduced-mean', 'reduced-max']
"""

import lazy_loader

from tfevents_py import __version__ as __version__

# Imported on first use, so that the command's help loads neither NumPy nor pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
