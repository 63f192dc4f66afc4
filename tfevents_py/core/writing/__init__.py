"""The write engine.

A `Logdir` hands each call to its directory's one `Writer`. That sorts the `arguments` by run, or
takes ready-made events, and appends their records to each `RunFile`.
"""
