"""Write outputs out of sight, and move them into place only when all are complete."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tfevents_py.core.storage.files import STAGE_PREFIX
from tfevents_py.core.storage.locations import Location
from tfevents_py.core.storage.targets import check_targets, is_data_file


@contextmanager
def staged(
    targets: Sequence[Location],
    *,
    overwrite: bool,
    replaceable: Callable[[Path], bool] = is_data_file,
    inputs: Iterable[Location] = (),
    outside: Iterable[Location] = (),
) -> Iterator[list[Path]]:
    """Yield a path of the same name for each target, where the caller makes a file or directory.

    If the block ends well they replace the targets. Otherwise every target is as it was.
    """
    paths = check_targets(
        targets, overwrite=overwrite, replaceable=replaceable, inputs=inputs, outside=outside
    )
    stages: list[Path] = []
    try:
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            is_cut_off = os.path.ismount(path) or not os.access(path.parent, os.W_OK)
            beside = path if is_cut_off and path.is_dir() else path.parent
            stages.append(Path(tempfile.mkdtemp(prefix=STAGE_PREFIX, dir=beside)))
            for part in ("new", "old"):
                (stages[-1] / part).mkdir()
        drafts = [stage / "new" / path.name for stage, path in zip(stages, paths, strict=True)]
        yield drafts
        # Something may have appeared there in the meantime.
        check_targets(targets, overwrite=overwrite, replaceable=replaceable)
        with ExitStack() as undo:
            for draft, path, stage in zip(drafts, paths, stages, strict=True):
                _swap(draft, path, stage / "old", undo, is_alone=len(paths) == 1)
            undo.pop_all()
    except BaseException:
        # An old output that couldn't be put back is the only copy.
        stages = [stage for stage in stages if not any(stage.glob("old/*"))]
        raise
    finally:
        for stage in stages:
            shutil.rmtree(stage, ignore_errors=True)


def _swap(draft: Path, path: Path, old: Path, undo: ExitStack, *, is_alone: bool) -> None:
    if path.is_dir():
        # It is filled in place, so that it keeps its mode, and a shell that is in it stays there.
        for item in [x for x in path.iterdir() if not x.name.startswith(STAGE_PREFIX)]:
            _move(item, old / item.name, undo)
        for item in list(draft.iterdir()):
            _move(item, path / item.name, undo)
        return
    if path.exists():
        shutil.copymode(path, draft)  # A private file stays private.
        if is_alone:
            draft.replace(path)
            return
        _move(path, old / path.name, undo)
    _move(draft, path, undo)


def _move(origin: Path, place: Path, undo: ExitStack) -> None:
    undo.callback(_move_back, place, origin)  # First, as Ctrl-C may come at any time.
    origin.replace(place)


def _move_back(moved: Path, origin: Path) -> None:
    if moved.exists() and not origin.exists():
        moved.replace(origin)
