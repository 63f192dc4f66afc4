"""Log a small sweep into quickstart-logs/, and read it back."""

from tfevents_py import log_event, log_hparams, read_scalars, read_trials, with_logdir

LOGS = "quickstart-logs"

for lr in (0.1, 0.03):
    with with_logdir(f"{LOGS}/lr={lr}") as logdir:
        logdir.resume(0)  # If you have run this script before, start the run again.
        log_hparams(opt="adam", lr=lr)
        for epoch in range(100):
            loss = 1 / (1 + lr * epoch)  # A real script would train a model here.
            log_event(train={"loss": loss}, valid={"loss": loss + lr * epoch / 30})

points = read_scalars(LOGS)
print(f"Logged {len(points)} points into {LOGS}/. The first three, from read_scalars:\n")
print(points[["run", "tag", "step", "value"]].head(3))

print("\nEach trial's settings and last results, from read_trials:\n")
print(read_trials(LOGS))

print(f"""
Next, try these. If you installed with pip, leave out "uv run".

  uv run tfevents trials {LOGS} --at-min valid/loss      # rank the trials
  uv run tfevents plot {LOGS} --color lr -o loss.png     # draw the curves
  uv run tfevents board {LOGS}                           # open TensorBoard

The lessons begin at vignettes/getting-started.md.""")
