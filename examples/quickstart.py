"""Log a small sweep, and read it back."""

import tempfile

from tfevents_py import log_event, log_hparams, read_hparams, read_scalars, read_trials, with_logdir

with tempfile.TemporaryDirectory() as logs:
    for lr in (0.1, 0.01):
        with with_logdir(f"{logs}/lr={lr}"):
            log_hparams(opt="adam", lr=lr)
            for epoch in range(3):
                log_event(train={"loss": (1 - lr) ** epoch})

    print(read_hparams(logs), read_scalars(logs), read_trials(logs), sep="\n\n")
