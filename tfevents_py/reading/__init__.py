"""The read engine.

`files` lists a logdir's files in reading order, and `stream` turns them into checked records and
then into columns. From those, `points` gathers scalars (less what `restarts` supersede),
`hparams` gathers settings, and `events` gives every record. `trials` says which runs form a trial.
"""
