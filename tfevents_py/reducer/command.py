"""The options of `tb-reducer`, declared once for `main` and for `tfevents reduce`.

The library is imported only to run, so that `--help` loads neither NumPy nor pandas.
"""

import os
import re
import sys
from collections.abc import Iterable
from itertools import chain
from typing import Any

import click

from tfevents_py import __version__
from tfevents_py.core.storage import Location


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # `tb-reducer` reads -o=out as -o out, where click would write to "=out".
        spelt = [re.sub(r"^-o=", "--outpath=", re.sub(r"^-r=", "--reduce-ops=", x)) for x in args]
        return super().parse_args(ctx, spelt)


@click.command("reduce", cls=_Command, context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("input_dirs", nargs=-1, required=True)
@click.option(
    "-o",
    "--outpath",
    required=True,
    metavar="PATH",
    help="A data file (.csv, .json, .xlsx, .csv.gz and so on), or the prefix of a directory for "
    "each op: PATH-mean, or PATH/mean if it ends in a slash.",
)
@click.option(
    "-r",
    "--reduce-ops",
    default="mean",
    metavar="A,B",
    show_default=True,
    help="Of mean, median, min, max, sum, std, var, sem, a percentile (q25), a confidence level "
    "(ci95), or any other reduction of pandas or NumPy.",
)
@click.option("-f", "--overwrite", is_flag=True, help="Replace existing outputs.")
@click.option("--lax-tags", is_flag=True, help="Reduce each tag over the runs that have it.")
@click.option("--lax-steps", is_flag=True, help="If the runs' steps differ, keep the common ones.")
@click.option(
    "--handle-dup-steps",
    type=click.Choice(["keep-first", "keep-last", "mean"]),
    help="What to do with a step that a run repeats. By default it is an error.",
)
@click.option(
    "--min-runs-per-step",
    type=int,
    metavar="N",
    help="Keep each step at which N runs have a number. The number of runs behind a curve may "
    "then change along it.",
)
@click.option("--verbose", is_flag=True, help="Show progress.")
@click.version_option(__version__, "-v", "--version", message="TensorBoard Reducer v%(version)s")
def command(
    input_dirs: tuple[str, ...],
    outpath: str,
    reduce_ops: str,
    overwrite: bool,
    lax_tags: bool,
    lax_steps: bool,
    verbose: bool,
    **loading: Any,
) -> None:
    """Reduce some runs to their mean and more, as tb-reducer does.

    Each of INPUT_DIRS is one run. To group a sweep's runs by their hparams, use `tfevents
    aggregate`.

    \b
    Example:
      tfevents reduce logs/seed* -r mean,std -o reduced
    """
    from tfevents_py.reducer.data_file import has_data_suffix, write_data_file
    from tfevents_py.reducer.event_dirs import write_tb_events
    from tfevents_py.reducer.loading import load_tb_events
    from tfevents_py.reducer.read_runs import run_files
    from tfevents_py.reducer.reducing import reduce_events

    tables = load_tb_events(
        input_dirs, strict_tags=not lax_tags, strict_steps=not lax_steps, verbose=verbose, **loading
    )
    reduced = reduce_events(tables, map(str.strip, reduce_ops.split(",")), verbose=verbose)
    # The files too, since one may be a link into an output.
    files = (file.path for directory in input_dirs for file in run_files(directory))
    write = write_data_file if has_data_suffix(outpath) else write_tb_events
    write(reduced, outpath, overwrite, verbose=verbose, inputs=chain(input_dirs, files))


def main(argv: Iterable[Location] | None = None) -> int:
    """Run the command as `tb-reducer` does: errors are raised, and bad usage exits with 2.

    Args:
        argv: The arguments of `tfevents reduce`. By default, those of this program.

    Returns:
        0.

    >>> for seed in (1, 3):
    ...     Logdir(f"seed{seed}").log_event(loss=seed)
    >>> main(["seed1", "seed3", "-o", "reduced"])
    0
    >>> read_scalars("reduced-mean")["value"].tolist()
    [2.0]
    """
    args = sys.argv[1:] if argv is None else [os.fspath(argument) for argument in argv]
    try:
        context = command.make_context("tfevents reduce", args)
    except click.UsageError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.exceptions.Exit as done:
        sys.exit(done.exit_code)
    with context:
        command.invoke(context)
    return 0
