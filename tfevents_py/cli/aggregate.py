"""`tfevents aggregate`."""

from pathlib import Path
from typing import Any

import click

from tfevents_py.cli import options
from tfevents_py.cli.terminal import say, show_progress
from tfevents_py.errors import first_few


def _listed(ctx: click.Context, _: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
    parts = (part.strip() for names in given for part in names.split(","))
    return [part for part in parts if part] if given else None


def _list_option(*names: str, help: str) -> options.Decorator:
    return click.option(*names, multiple=True, metavar="A,B", callback=_listed, help=help)


@click.command("aggregate")
@options.logdirs_argument
@_list_option("--over", help="The hparams that may differ within a group.  [default: seeds]")
@_list_option("--by", help='Or the hparams that a group shares; "" makes one group of all.')
@options.tags_option
@_list_option(
    "-r",
    "--ops",
    help="Of mean, median, min, max, sum, std, var, sem, iqm, a percentile (q25) or a "
    "confidence level (ci95).  [default: mean,std]",
)
@click.option(
    "--align",
    type=click.Choice(["exact", "interpolate"]),
    default="exact",
    help="With 'interpolate', put runs with different steps on a common grid.",
)
@click.option("--points", type=int, metavar="N", help="Interpolate onto N evenly spaced steps.")
@options.x_option
@options.smooth_option
@options.reading_options
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    help="A table (.csv, .jsonl, .json, .parquet, .xlsx), a plot (.png, .svg, .pdf), or a "
    "directory for TensorBoard (no suffix, or a final slash).",
)
@options.figure_options
@options.format_option
@options.overwrite_option
@options.jobs_option
def command(
    logdir: list[str], output: str | None, form: str, overwrite: bool, ops: Any, **query: Any
) -> None:
    """Reduce the seeds of each setting to a mean curve and its spread.

    \b
    Example:
      tfevents aggregate logs --tag valid/loss --ops mean,ci95 -o seeds.png
    """
    from tfevents_py.cli.printing import print_table
    from tfevents_py.core.reading import Logs
    from tfevents_py.tools.analysis.group_curves import without_constants
    from tfevents_py.tools.analysis.grouping import pooled_over
    from tfevents_py.tools.analysis.seeds import checked_recipe, seed_table
    from tfevents_py.tools.export.write_events import write_events
    from tfevents_py.tools.export.write_table import table_writer, write_table
    from tfevents_py.tools.plot import figures, saving

    look = {name: query.pop(name) for name in ("log", "log_x", "one_panel")}
    recipe = checked_recipe(
        ops or ("mean", "std"), *map(query.pop, ("align", "x", "smooth", "points"))
    )
    choices = list(map(query.pop, ("over", "by", "tags", "steps")))
    logs = Logs(logdir, **query)

    show_progress()
    path = None if output == "-" else output
    suffix = "" if not path or path.endswith(("/", "\\")) else Path(path).suffix.lower()
    if path and suffix:
        check = saving.check_figure_path if suffix in saving.SUFFIXES else table_writer
        check(path, overwrite=overwrite, inputs=logs.inputs)
    frame, groups = seed_table(logs, recipe, *choices)
    if not path:
        print_table(without_constants(frame) if form == "table" else frame, form)
    elif suffix in saving.SUFFIXES:
        saving.save_figure(figures.plot_aggregate(frame, **look), path, overwrite=overwrite)
    elif suffix:
        write_table(frame, path, overwrite=overwrite)
    else:
        write_events(frame, path, overwrite=overwrite, inputs=logdir)
    if (count := sum(len(group.trials) for group in groups)) > len(groups):
        over = first_few(pooled_over(groups, logs.hparams), 12) or "repeats with equal hparams"
        into = f"{len(groups):,} group{'s' * (len(groups) > 1)}"
        say(f"Pooled {count:,} trials into {into}, over {over}.")
    if path:
        say(f"Wrote {path}")
