"""Logs that are still being written.

`following` reads only what is new in each file, and `live_logs` keeps a `Logs` up to date with it.
For the board, `samples` and `spots` keep a little of every series, filed in `tracks`.
"""
