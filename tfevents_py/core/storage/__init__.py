"""Find a logdir's event files, and read their bytes."""

from tfevents_py.core.storage.files import EventFile, read_whole
from tfevents_py.core.storage.listing import find_files, list_files
from tfevents_py.core.storage.locations import Location

__all__ = ["EventFile", "Location", "find_files", "list_files", "read_whole"]
