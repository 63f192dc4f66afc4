"""Find a logdir's event files, and read their bytes."""

from tfevents_py.core.storage.files import EventFile, Location, find_files, list_files, read_whole

__all__ = ["EventFile", "Location", "find_files", "list_files", "read_whole"]
