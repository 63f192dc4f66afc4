"""`tfevents report`."""

from typing import Any

import click

from tfevents_py.cli import options
from tfevents_py.cli.terminal import say, show_progress


@click.command("report")
@options.logdirs_argument
@click.option(
    "-o", "--output", metavar="FILE", default="report.html", help="[default: report.html]"
)
@options.tags_option
@click.option("--title", metavar="TEXT", help="The page's heading.  [default: the logdir's name]")
@options.reading_options
@options.overwrite_option
@options.jobs_option
def command(logdir: list[str], output: str, **query: Any) -> None:
    """Write one HTML page with the leaderboard, the curves and the hparams.

    It needs no network or server, so you can mail or commit it.

    \b
    Example:
      tfevents report logs -o report.html
    """
    from tfevents_py.tools.report.write_report import write_report

    show_progress()
    write_report(logdir, output, **query)
    say(f"Wrote {output}")
