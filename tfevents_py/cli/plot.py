"""`tfevents plot`."""

from typing import Any

import click

from tfevents_py.cli import options
from tfevents_py.cli.terminal import say, show_progress


@click.command("plot")
@options.logdirs_argument
@options.tags_option
@click.option("-o", "--output", metavar="FILE", required=True, help="A .png, .svg or .pdf file.")
@click.option("--color", metavar="HPARAM", default="run", help="Colour by an hparam, not by run.")
@options.smooth_option
@options.x_option
@options.figure_options
@options.reading_options
@options.overwrite_option
@options.jobs_option
def command(
    logdir: list[str],
    output: str,
    color: str,
    x: str,
    overwrite: bool,
    tags: Any,
    steps: Any,
    **query: Any,
) -> None:
    """Draw curves, with a panel for each tag.

    \b
    Example:
      tfevents plot logs --tag valid/loss --color lr --smooth 0.8 --log -o loss.pdf
    """
    from tfevents_py.core.reading import Logs
    from tfevents_py.tools.analysis.axes import with_axis
    from tfevents_py.tools.analysis.reshaping import with_hparams
    from tfevents_py.tools.plot.figures import plot_scalars
    from tfevents_py.tools.plot.saving import check_figure_path, save_figure

    show_progress()
    look = {name: query.pop(name) for name in ("smooth", "log", "log_x", "one_panel")}
    logs = Logs(logdir, **query)
    check_figure_path(output, overwrite=overwrite, inputs=logs.inputs)
    frame = logs.table(with_axis(tags, x), steps)
    if color != "run":
        frame = with_hparams(frame, logs, only=color)
        color = frame.columns[-1]
    save_figure(plot_scalars(frame, color=color, x=x, **look), output, overwrite=overwrite)
    say(f"Wrote {output}")
