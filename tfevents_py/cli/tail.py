"""`tfevents tail`."""

import time
from typing import Any

import click

from tfevents_py.cli import options


@click.command("tail")
@options.logdir_argument
@options.reading_options
@options.tags_option
@click.option(
    "-n",
    "--last",
    type=click.IntRange(0),
    default=10,
    help="Begin with this many of the latest points.",
)
@click.option(
    "--interval", type=click.FloatRange(0.01, 86400), default=1.0, help="Seconds between looks."
)
@click.option("--format", "form", type=click.Choice(["table", "csv", "jsonl"]), default="table")
def command(logdir: str, form: str, **query: Any) -> None:
    """Print scalars as they are logged, until Ctrl-C.

    \b
    Example:
      tfevents tail logs --tag loss
    """
    from tfevents_py.cli.printing import print_blocks
    from tfevents_py.tools.export.spelling import brief
    from tfevents_py.tools.export.write_table import csv_blocks, jsonl_blocks
    from tfevents_py.tools.readers.follow_scalars import follow_scalars

    for number, frame in enumerate(follow_scalars(logdir, **query)):
        if form == "table":
            rows = zip(*(column.tolist() for _, column in frame.items()), strict=True)
            lines = (
                f"{_clock(when)}  {brief(run)}  {brief(tag)}  step {step}  {brief(x)}\n"
                for run, tag, step, x, when in rows
            )
            print_blocks(["".join(lines)])
        else:
            print_blocks(
                csv_blocks(frame, [] if number else None) if form == "csv" else jsonl_blocks(frame)
            )


def _clock(wall_time: float) -> str:
    return (
        time.strftime("%H:%M:%S", time.localtime(wall_time)) if 0 <= wall_time < 2**34 else "-" * 8
    )
