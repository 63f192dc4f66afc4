"""`tfevents trials`."""

from typing import Any

import click

from tfevents_py.cli import options
from tfevents_py.cli.terminal import say, show_progress


@click.command("trials")
@options.logdirs_argument
@options.names_option("--metric", "metrics", help="Only this metric.")
@click.option(
    "--stat",
    "stats",
    metavar="STAT",
    multiple=True,
    default=["last"],
    help="Of each metric: last, min, max, mean, last10 (any number), step, count or seconds; "
    "repeat it for several.  [default: last]",
)
@click.option("--at-min", metavar="METRIC", help="Rank by this at its lowest, and show all there.")
@click.option("--at-max", metavar="METRIC", help="The same, at its highest.")
@click.option("--sort", metavar="COLUMN", help="Sort by this column, lowest first.")
@click.option("--descending", is_flag=True, help="Highest first.")
@click.option("--top", type=click.IntRange(1), metavar="N", help="Only the first N of the ranking.")
@click.option("--sources", is_flag=True, help="Say where each trial's hparams were found.")
@options.reading_options
@options.format_option
@options.jobs_option
def command(
    logdir: list[str],
    sort: str | None,
    descending: bool,
    top: int | None,
    at_min: str | None,
    at_max: str | None,
    sources: bool,
    form: str,
    metrics: Any,
    stats: Any,
    steps: Any,
    **query: Any,
) -> None:
    """Show a leaderboard: each trial's hparams and results.

    \b
    Examples:
      tfevents trials logs --at-min valid/loss --top 5 --where 'lr>0.01'
      tfevents trials logs --metric valid/loss --sort valid/loss --where opt=adam
    """
    from tfevents_py.cli.printing import print_table
    from tfevents_py.core.reading import Logs
    from tfevents_py.core.storage.files import MARK_HINT
    from tfevents_py.tools.analysis.read_trials import ranked, trial_table

    if descending and sort is None:
        raise click.UsageError("--descending needs --sort COLUMN.")
    if top and (sort, at_min, at_max) == (None, None, None):
        raise click.UsageError("--top needs a ranking: --sort COLUMN, --at-min or --at-max METRIC.")
    show_progress()
    logs = Logs(logdir, **query)
    table = trial_table(logs, metrics, stats, steps, at_min, at_max, sources=sources, masked=True)
    frame = table.for_people() if form == "table" else table.frame
    if frame.empty:
        say(f"No event files were found: {MARK_HINT}.")
    if sort is None and table.best:
        sort, descending = table.best, at_max is not None
    if sort is not None:
        frame = ranked(frame, sort, descending=descending)
    # What matters most comes first, for a terminal that is too narrow for all.
    asked = [*([] if sort is None else [sort]), *["hparams_from"] * sources]
    leading = ["trial", *asked, *table.varying[:1], *table.progress, *table.metrics[:1]]
    print_table(frame.iloc[:top], form, [*leading, *table.varying, *table.metrics])
