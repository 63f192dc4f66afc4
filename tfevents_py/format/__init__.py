"""The event-file format, with no knowledge of directories or runs.

`framing`, `schema`, `messages`, `tensors`, `hparams` and `templates` handle one record at a
time and load no NumPy. The modules in `bulk` handle many at once.
"""
