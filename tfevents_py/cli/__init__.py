"""The `tfevents` command: arguments in, text out.

Each module here with a command's name holds that `command`. It imports the library inside its
function, so that `--help` starts at once.
"""

import sys
from importlib import import_module
from typing import Any

import click

from tfevents_py import __version__
from tfevents_py.cli.terminal import for_people

_COMMANDS = (
    "ls",
    "trials",
    "export",
    "plot",
    "report",
    "tail",
    "aggregate",
    "reduce",
    "board",
    "check",
    "rewrite",
    "upload",
)


class _Tfevents(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in _COMMANDS else None

    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows click would turn `--tag "loss*"` into the names of files. `reduce` has no
        # patterns but its paths.
        return super().main(*args, **options, windows_expand_args=sys.argv[1:2] == ["reduce"])

    def invoke(self, ctx: click.Context) -> object:
        with for_people():
            return super().invoke(ctx)


@click.group("tfevents", cls=_Tfevents, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tfevents")
def main() -> None:
    """Look into, compare and repair TensorBoard logs. LOGDIR is a directory, a file or a URL.

    \b
    Examples:
      tfevents ls logs
      tfevents trials logs --sort valid/loss
      tfevents export logs -o scalars.csv
      tfevents plot logs --tag loss --color lr -o loss.pdf
      tfevents report logs -o report.html
      tfevents tail logs
      tfevents aggregate logs --tag loss -o seeds.png
      tfevents reduce logs/seed* -r mean,std -o reduced
      tfevents board logs
      tfevents check logs
      tfevents rewrite logs small --drop-kind images
      tfevents upload s3://bucket/sweep/run1
    """
