"""The public names. `__init__.py` imports each on first use, from the module named here."""

from .command import main as main
from .data_file import write_data_file as write_data_file
from .event_dirs import write_tb_events as write_tb_events
from .loading import load_tb_events as load_tb_events
from .reducing import reduce_events as reduce_events

__version__: str
