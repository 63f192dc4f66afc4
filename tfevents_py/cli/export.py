"""`tfevents export`."""

from typing import Any

import click

from tfevents_py.cli import options
from tfevents_py.cli.terminal import say, show_progress


@click.command("export")
@options.logdirs_argument
@click.option(
    "-o", "--output", metavar="FILE", help="A .csv, .jsonl, .json, .parquet or .xlsx file."
)
@click.option("--wide", is_flag=True, help="A column for each tag.")
@click.option("--hparams", is_flag=True, help="Add a column for each hparam.")
@click.option("--media", metavar="DIR", help="Write images, audio, text and more as files in DIR.")
@options.tags_option
@options.reading_options
@options.overwrite_option
@options.jobs_option
def command(
    logdir: list[str],
    output: str | None,
    wide: bool,
    hparams: bool,
    media: str | None,
    overwrite: bool,
    tags: Any,
    steps: Any,
    **query: Any,
) -> None:
    """Write scalars as a table, or media as files.

    With neither -o nor --media, the table goes to standard output as CSV.

    \b
    Examples:
      tfevents export logs --wide --hparams -o results.xlsx
      tfevents export logs --media samples
    """
    from tfevents_py.cli.printing import print_table
    from tfevents_py.core.reading import Logs
    from tfevents_py.tools.analysis.reshaping import to_wide, with_hparams
    from tfevents_py.tools.export.write_table import table_writer, write_table

    show_progress()
    to_file = output if output != "-" else None
    logs = Logs(logdir, **query)
    if to_file is not None:
        table_writer(to_file, overwrite=overwrite, inputs=logs.inputs)
    if media is not None:
        from tfevents_py.tools.export.write_media import save_media

        count = save_media(logs, media, tags, steps, overwrite=overwrite)
        say(f"Wrote {count:,} files to {media}")
        if output is None:
            return
    frame = logs.table(tags, steps)
    if frame.empty:
        say("There are no scalars here. `tfevents ls` shows each run's tags.")
    frame = to_wide(frame) if wide else frame
    frame = with_hparams(frame, logs) if hparams else frame
    if to_file is None:
        print_table(frame, "csv")
    else:
        write_table(frame, to_file, overwrite=overwrite)
        say(f"Wrote {len(frame):,} rows to {to_file}")
