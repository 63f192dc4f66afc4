"""A drop-in for the `tbparse` package. docs/from-tbparse.md lists the differences."""

from tfevents_py import __version__
from tfevents_py.tbparse.summary_reader import SummaryReader

__all__ = ["SummaryReader", "__version__"]
