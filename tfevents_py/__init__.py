"""Write, read and compare TensorBoard logs.

>>> with with_logdir("logs/run1"):
...     summary = log_hparams(opt="adam")
...     log_event(loss=0.1)
>>> read_hparams("logs")
{'run1': {'opt': 'adam'}}
"""

import lazy_loader

__version__ = "0.1.0"

# The public names are listed in __init__.pyi and imported on first use, so that a program
# which only logs never loads pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
