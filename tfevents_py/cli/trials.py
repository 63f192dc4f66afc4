"""`tfevents trials`."""

from typing import Any

import click

from tfevents_py.cli import options
from tfevents_py.cli.terminal import say, show_progress


@click.command("trials")
@options.logdir_argument
@options.names_option("--metric", "metrics", help="Only this metric.")
@click.option(
    "--stat",
    "stats",
    type=click.Choice(["last", "min", "max"]),
    multiple=True,
    default=["last"],
    help="Which value of each metric; repeat it for several.  [default: last]",
)
@click.option("--sort", metavar="COLUMN", help="Sort by this column, lowest first.")
@click.option("--descending", is_flag=True, help="Highest first.")
@options.reading_options
@options.format_option
@options.jobs_option
def command(
    logdir: str,
    sort: str | None,
    descending: bool,
    form: str,
    metrics: Any,
    stats: Any,
    steps: Any,
    **query: Any,
) -> None:
    """Show a leaderboard: each trial's hparams and results.

    \b
    Example:
      tfevents trials logs --metric valid/loss --sort valid/loss --where opt=adam
    """
    from tfevents_py.cli.printing import print_table
    from tfevents_py.core.reading import Logs
    from tfevents_py.tools.analysis.read_trials import ranked, trial_table

    if descending and sort is None:
        raise click.UsageError("--descending needs --sort COLUMN.")
    show_progress()
    frame, varying, metrics = trial_table(Logs(logdir, **query), metrics, stats, steps, masked=True)
    if frame.empty:
        say("No event files were found: those have 'tfevents' in their names.")
    if sort is not None:
        frame = ranked(frame, sort, descending=descending)
    if form == "table":
        frame = frame[list(dict.fromkeys(["trial", *varying, *metrics, *frame.columns]))]
    leading = ["trial", *([] if sort is None else [sort]), *varying[:1], *metrics[:1]]
    print_table(frame, form, [*leading, *varying, *metrics])
