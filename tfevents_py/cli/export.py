"""`tfevents export`."""

from __future__ import annotations

from typing import Any

import click

from tfevents_py.cli import options
from tfevents_py.cli.terminal import show_progress, tell


@click.command("export")
@options.logdir_argument
@click.option(
    "-o", "--output", metavar="FILE", help="A .csv, .jsonl, .json, .parquet or .xlsx file."
)
@click.option("--wide", is_flag=True, help="A column for each tag.")
@click.option("--hparams", is_flag=True, help="Add a column for each hparam.")
@click.option("--media", metavar="DIR", help="Write images, audio and text as files in DIR.")
@options.runs_option
@options.tags_option
@options.steps_option
@options.where_option
@options.resume_option
@options.overwrite_option
@options.jobs_option
def command(
    logdir: str,
    output: str | None,
    wide: bool,
    hparams: bool,
    media: str | None,
    overwrite: bool,
    resume: str,
    executor: Any,
    **selection: Any,
) -> None:
    """Write scalars as a table, or media as files.

    With neither -o nor --media, the table goes to standard output as CSV.

    \b
    Examples:
      tfevents export logs --wide --hparams -o results.xlsx
      tfevents export logs --media samples
    """
    from tfevents_py.analysis.curves import add_hparams, to_wide
    from tfevents_py.cli.tables import print_table
    from tfevents_py.export.tables import table_writer, write_table
    from tfevents_py.reading.scalars import read_scalars

    show_progress()
    to_file = output if output != "-" else None
    if to_file is not None:
        table_writer(to_file, overwrite=overwrite)
    if media is not None:
        from tfevents_py.export.media import write_media

        count = write_media(logdir, media, overwrite=overwrite, **selection)
        tell(f"Wrote {count:,} files to {media}")
        if output is None:
            return
    frame = read_scalars(logdir, resume=resume, executor=executor, **selection)
    if frame.empty:
        tell("There are no scalars here. `tfevents ls` shows each run's tags.")
    frame = to_wide(frame) if wide else frame
    frame = add_hparams(frame, logdir) if hparams else frame
    if to_file is None:
        print_table(frame, "csv")
    else:
        write_table(frame, to_file, overwrite=overwrite)
        tell(f"Wrote {len(frame):,} rows to {to_file}")
