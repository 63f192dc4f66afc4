"""`tfevents reduce`. Its options are declared in `reducer`, whose `main` takes them too."""

from tfevents_py.reducer.command import command

__all__ = ["command"]
