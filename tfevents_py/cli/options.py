"""Options that several commands share."""

import glob
import os
import signal
import threading
from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _logdirs(ctx: click.Context, _: click.Parameter, given: tuple[str, ...]) -> list[str]:
    # A Windows shell leaves patterns to the program.
    found = (glob.glob(x) if os.name == "nt" and not os.path.exists(x) else [] for x in given)
    return [path for x, paths in zip(given, found, strict=True) for path in paths or [x]]


def _step_range(ctx: click.Context, _: click.Parameter, given: str | None) -> slice | None:
    if given is None:
        return None
    try:
        bounds = [int(part) if part.strip() else None for part in given.split(":")]
        return slice(*bounds) if ":" in given else slice(int(given), int(given) + 1)
    except (ValueError, TypeError):
        raise click.BadParameter(
            f"write START:STOP, as in 100:200 or 100:, not {given!r}"
        ) from None


def _executor(ctx: click.Context, _: click.Parameter, jobs: int) -> Any:
    if jobs == 1:
        return None
    from concurrent.futures import ProcessPoolExecutor

    return ctx.with_resource(ProcessPoolExecutor(jobs, initializer=_start_worker))


def _start_worker() -> None:
    """Leave Ctrl-C to the command's own process, and end when that does."""
    from multiprocessing import parent_process

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def names_option(*names: str, help: str) -> Decorator:
    """Declare a repeatable option of names or globs, which is None if it isn't given."""
    return click.option(
        *names,
        multiple=True,
        metavar="NAME",
        callback=lambda ctx, parameter, given: given or None,
        help=f"{help} A name or a glob; repeat it for several.",
    )


logdir_argument = click.argument("logdir")
logdirs_argument = click.argument("logdir", nargs=-1, required=True, callback=_logdirs)
runs_option = names_option("--run", "runs", help="Only this run.")
tags_option = names_option("--tag", "tags", help="Only this tag, or metric such as valid/loss.")
steps_option = click.option(
    "--steps", metavar="START:STOP", callback=_step_range, help="Only steps from START up to STOP."
)
where_option = click.option(
    "--where",
    multiple=True,
    metavar="CONDITION",
    callback=lambda ctx, parameter, given: given or None,
    help="Only trials that meet this, as in opt=adam, 'lr>0.01' or 'valid/loss<0.2'; repeat it "
    "for several.",
)
hparams_option = click.option(
    "--hparams-from",
    metavar="PATTERN",
    help="Also take hparams from the trials' names, as in '{algo}_{seed}'; or only from 'records'.",
)
resume_option = click.option(
    "--resume",
    type=click.Choice(["latest", "all", "split"]),
    default="latest",
    help="Leave out what a restart superseded; keep 'all' of it; or 'split' off each attempt "
    "that was started over, as a trial.",
)
damage_option = click.option(
    "--on-damage",
    type=click.Choice(["warn", "raise", "ignore"]),
    default="warn",
    help="What to do about a damaged record, beside skipping it.",
)
jobs_option = click.option(
    "-j",
    "--jobs",
    "executor",
    type=click.IntRange(1, 256),
    metavar="N",
    default=1,
    callback=_executor,
    help="Read with N processes.",
)
format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json", "jsonl"]),
    default="table",
    help="How to print the result.",
)
overwrite_option = click.option(
    "-f", "--overwrite", is_flag=True, help="Replace an existing output."
)
x_option = click.option(
    "-x", "--x", "x", default="step", metavar="AXIS", help="step, time, or a tag.  [default: step]"
)
smooth_option = click.option(
    "--smooth", metavar="WEIGHT", default=0.0, help="From 0 up to 1, as in TensorBoard."
)


def figure_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Declare the options that both plotting functions take."""
    for name, text in (
        ("--one-panel", "Draw all tags in one panel."),
        ("--log-x", "Plot on a logarithmic x axis."),
        ("--log", "Plot on a logarithmic y axis."),
    ):
        command = click.option(name, is_flag=True, help=text)(command)
    return command


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Declare the options that say what to read. All but `steps` are those of `Logs`."""
    shared = runs_option, steps_option, where_option, resume_option, hparams_option, damage_option
    for option in reversed(shared):
        command = option(command)
    return command
