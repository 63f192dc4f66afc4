"""Our errors, with the builtin types that callers of tbparse catch."""

from tfevents_py.errors import InputError, LogdirNotFoundError, SelectionError


class LogPathError(LogdirNotFoundError, ValueError):
    """There is nothing to read at `log_path`."""


class UnknownNameError(SelectionError, KeyError):
    """No column, event type, tag or child has this name."""

    __str__ = ValueError.__str__  # KeyError would put the message in quotes.


class HistogramError(InputError, AssertionError):
    """Counts, limits and points don't describe a histogram."""
