"""`tfevents rewrite`."""

from typing import Any

import click

from tfevents_py.cli import options
from tfevents_py.cli.terminal import show_progress


def _renames(ctx: click.Context, _: click.Parameter, pairs: tuple[tuple[str, str], ...]) -> Any:
    if len(dict(pairs)) < len(pairs):
        raise click.BadParameter("give each old tag once")
    return dict(pairs)


def _strides(ctx: click.Context, _: click.Parameter, given: tuple[str, ...]) -> Any:
    strides = {}
    for item in given:
        tag, _equals, number = item.rpartition("=")
        if not number.isdecimal():
            raise click.BadParameter(f"write N or TAG=N, as in 10 or 'samples/*=10', not {item!r}")
        strides[tag or None] = int(number)
    # A number for all tags comes first, so that those for single tags override it.
    return dict(sorted(strides.items(), key=lambda item: item[0] is not None))


@click.command("rewrite")
@click.argument("source")
@click.argument("target")
@options.tags_option
@options.names_option("--drop", help="Leave out this tag.")
@options.names_option("--drop-kind", "drop_kinds", help="Leave out this kind, such as images.")
@click.option(
    "--rename", nargs=2, multiple=True, metavar="OLD NEW", callback=_renames, help="Rename a tag."
)
@options.reading_options
@click.option(
    "--every",
    multiple=True,
    metavar="[TAG=]N",
    callback=_strides,
    help="Keep every N-th point and the last, of all tags or of this name or glob.",
)
@options.overwrite_option
def command(source: str, target: str, **choices: Any) -> None:
    """Copy every good record, or a selection, to a new logdir. SOURCE is never changed.

    \b
    Examples:
      tfevents rewrite damaged clean
      tfevents rewrite logs small --drop-kind images --every 10
      tfevents rewrite logs tidy --drop 'debug/*' --rename val_loss valid/loss
    """
    from tfevents_py.tools.editing.rewrite_logdir import rewrite_logdir

    show_progress()
    rewrite_logdir(source, target, **choices)
