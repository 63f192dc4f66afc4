"""The write engine.

`functions` act on the `context`'s current `Logdir`. That hands its arguments to the directory's
one `Writer`, which sorts them by run (`leaves`) and appends their records to each `RunFile`.
"""
