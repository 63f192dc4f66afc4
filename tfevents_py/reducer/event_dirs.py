"""Write reductions as event directories, one for each op."""

import re
import sys
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from tfevents_py.core.logdir.handle import Logdir
from tfevents_py.core.storage.locations import Location, location_text
from tfevents_py.core.storage.staging import staged
from tfevents_py.core.storage.targets import contents, holds_only_logs
from tfevents_py.core.writing.writer import writer_for
from tfevents_py.errors import InputError
from tfevents_py.reducer.progress import progress
from tfevents_py.reducer.reducing import Reduced

_BAND = ("mean+std", "mean-std")


def write_tb_events(
    data_to_write: Reduced,
    out_dir: Location,
    overwrite: bool = False,
    *,
    verbose: bool = False,
    inputs: Iterable[Location] = (),
) -> list[str]:
    """Write a directory for TensorBoard for each op. All of them appear, or none does.

    Given both "mean" and "std", "mean+std" and "mean-std" are written in place of "std".

    Args:
        data_to_write: From `reduce_events`.
        out_dir: The directories are `<out_dir>-<op>`, or `<out_dir><op>` after a final slash.
        overwrite: Replace directories that hold nothing but event files.
        verbose: Show progress, and print the directories.
        inputs: Paths that must survive: a directory that is or holds one is refused.

    Returns:
        The directories.

    >>> import pandas as pd
    >>> from tfevents_py.reducer import reduce_events
    >>> reduced = reduce_events({"loss": pd.DataFrame([[1.0, 3.0]])}, ["mean", "std"])
    >>> write_tb_events(reduced, "reduced/")
    ['reduced/mean+std', 'reduced/mean-std', 'reduced/mean']
    """
    prefix, runs = location_text(out_dir, "out_dir"), _with_band(data_to_write)
    prefix += "" if prefix.endswith(("/", "\\")) else "-"
    for op in runs:
        if re.search(r"[/\\]|^\.*$", op):
            raise InputError(f"The op {op!r} can't name a directory. Give it a plain name.")
    targets = [prefix + op for op in runs]
    with staged(targets, overwrite=overwrite, replaceable=is_one_run, inputs=inputs) as drafts:
        for draft, (op, curves) in zip(drafts, runs.items(), strict=True):
            title = f"Writing {op} reduction to disk"
            if verbose and op in _BAND:
                print(f"{title}...", file=sys.stderr)
            with closing(Logdir(draft)) as logdir:
                # The run gets its file even if no step is left to write.
                writer_for(str(draft)).log_blocks({".": [b""]})
                for tag, curve in progress(curves.items(), title, verbose and op not in _BAND):
                    # TensorBoard takes a step that goes back for a restart, and drops points.
                    rising = curve.sort_index(kind="stable")
                    logdir.log_series(rising.index.to_numpy(), {tag: rising.to_numpy()})
    if verbose:
        print("Created new TensorBoard event files in", *targets, sep="\n- ")
    return targets


def is_one_run(path: Path) -> bool:
    """Tell whether a path is a directory of event files, without other runs below it."""
    return path.is_dir() and all(map(Path.is_file, contents(path))) and holds_only_logs(path)


def _with_band(reduced: Reduced) -> Reduced:
    if not {"mean", "std"} <= reduced.keys():
        return reduced
    means, stds = reduced["mean"], reduced["std"]
    if odd := means.keys() ^ stds.keys():
        raise InputError(f"The tag {odd.pop()!r} needs both a mean and a std, or neither.")
    upper = {tag: mean + stds[tag] for tag, mean in means.items()}
    lower = {tag: mean - stds[tag] for tag, mean in means.items()}
    others = {op: curves for op, curves in reduced.items() if op != "std"}
    return dict(zip(_BAND, (upper, lower), strict=True)) | others
