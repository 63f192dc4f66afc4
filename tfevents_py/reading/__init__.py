"""The read engine.

`files` puts a logdir's files in order, and `stream` turns them into checked records and then into
columns. From those, `points` gathers scalars (less what `restarts` supersede) and `sessions`
gathers hparams, in one `survey`. `trials` says which runs form a trial. The public readers are in
`scalars`, `hparams`, `events` and `tail`.
"""
