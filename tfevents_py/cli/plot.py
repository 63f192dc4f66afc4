"""`tfevents plot`."""

from typing import Any

import click

from tfevents_py.cli import options
from tfevents_py.cli.terminal import say, show_progress


@click.command("plot")
@options.logdir_argument
@options.tags_option
@click.option("-o", "--output", metavar="FILE", required=True, help="A .png, .svg or .pdf file.")
@click.option("--color", metavar="HPARAM", default="run", help="Colour by an hparam, not by run.")
@click.option("--smooth", metavar="WEIGHT", default=0.0, help="From 0 up to 1, as in TensorBoard.")
@options.log_option
@options.reading_options
@options.overwrite_option
@options.jobs_option
def command(
    logdir: str, output: str, color: str, smooth: float, log: bool, overwrite: bool, **query: Any
) -> None:
    """Draw curves, with a panel for each tag.

    \b
    Example:
      tfevents plot logs --tag valid/loss --color lr --smooth 0.8 --log -o loss.pdf
    """
    from tfevents_py.core.reading import Logs
    from tfevents_py.tools.analysis.reshaping import read_metrics
    from tfevents_py.tools.plot.canvas import check_figure_path, save_figure
    from tfevents_py.tools.plot.figures import plot_scalars

    show_progress()
    check_figure_path(output, overwrite=overwrite)
    # With colours for hparams, train and valid curves could not be told apart in one panel.
    tags, steps = query.pop("tags"), query.pop("steps")
    frame = read_metrics(Logs(logdir, **query), tags, steps, by_trial=color != "run")
    color = f"{color}.hparam" if f"{color}.hparam" in frame else color
    save_figure(
        plot_scalars(frame, color=color, smooth=smooth, log=log), output, overwrite=overwrite
    )
    say(f"Wrote {output}")
