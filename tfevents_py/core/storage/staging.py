"""Write outputs beside their targets, and move them into place only when all are complete."""

import os
import shutil
import tempfile
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tfevents_py.core.storage.files import (
    FILE_PREFIX,
    STAGE_PREFIX,
    Location,
    file_identity,
    is_url,
    local_path,
    location_text,
)
from tfevents_py.errors import InputError, OutputExistsError


def is_data_file(path: Path) -> bool:
    """Tell whether a path is a regular file, and not a log."""
    return path.is_file() and not path.name.startswith(FILE_PREFIX)


def holds_only_logs(path: Path, beside: Container[str] = ()) -> bool:
    """Tell whether a directory has nothing in and below it but event files, and those `beside`."""
    return path.is_dir() and all(
        not item.is_symlink()
        and (
            item.is_dir()
            or item.name.startswith(FILE_PREFIX)
            or item.relative_to(path).as_posix() in beside
        )
        for item in path.rglob("*")
    )


def check_outside(target: Location, source: Location) -> None:
    """Refuse to put logs inside the logs that they were made from, where readers would add them."""
    inner, outer = local_path(target), local_path(source)
    if inner and outer and Path(inner).is_relative_to(outer):
        raise InputError(
            f"The target {os.fspath(target)!r} lies inside the source {os.fspath(source)!r}, which "
            "would then hold everything twice. Choose a directory outside it."
        )


def check_targets(
    targets: Sequence[Location],
    *,
    overwrite: bool,
    replaceable: Callable[[Path], bool] = is_data_file,
    inputs: Iterable[Location] = (),
) -> list[Path]:
    """Return the targets with links resolved, if every one may be written."""
    for target in targets:
        if is_url(location_text(target, "output")):
            raise InputError("An output must be a local path. Write it here, then upload it.")
    paths = [Path(os.path.realpath(location_text(target))) for target in targets]
    given = [os.fspath(target) for target in targets]
    names = dict(zip(paths, given, strict=True))
    if len(names) < len(paths) or any(names.keys() & set(path.parents) for path in paths):
        raise InputError(
            f"Links make some of the outputs {given} overlap. Remove the links, or "
            "choose another output."
        )
    existing = {path: name for path, name in names.items() if path.exists()}
    if existing and not overwrite:
        raise OutputExistsError(
            f"{next(iter(existing.values()))!r} already exists, pass overwrite=True (--overwrite) "
            "to replace it."
        )
    if existing:
        _check_inputs(existing, inputs)
    for path, name in existing.items():
        if not replaceable(path):
            raise InputError(
                f"Received the overwrite flag but the content of {name!r} does not look like it "
                "was written by this program. Remove it yourself, or choose another output."
            )
    return paths


@contextmanager
def staged(
    targets: Sequence[Location],
    *,
    overwrite: bool,
    replaceable: Callable[[Path], bool] = is_data_file,
    inputs: Iterable[Location] = (),
) -> Iterator[list[Path]]:
    """Yield a path of the same name for each target, where the caller makes a file or directory.

    If the block ends well they replace the targets. Otherwise every target is as it was.
    """
    paths = check_targets(targets, overwrite=overwrite, replaceable=replaceable, inputs=inputs)
    stages: list[Path] = []
    try:
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            stages.append(Path(tempfile.mkdtemp(prefix=STAGE_PREFIX, dir=path.parent)))
            (stages[-1] / "new").mkdir()
        drafts = [stage / "new" / path.name for stage, path in zip(stages, paths, strict=True)]
        yield drafts
        # Something may have appeared there in the meantime.
        check_targets(targets, overwrite=overwrite, replaceable=replaceable)
        _swap(drafts, paths, [stage / "old" for stage in stages])
    except BaseException:
        # An old output that couldn't be put back is the only copy.
        stages = [stage for stage in stages if not (stage / "old").exists()]
        raise
    finally:
        for stage in stages:
            shutil.rmtree(stage, ignore_errors=True)


def _check_inputs(existing: dict[Path, str], inputs: Iterable[Location]) -> None:
    """Compare files, not names, which a file system that ignores case spells in many ways."""
    names = {file_identity(path, path.stat()): name for path, name in existing.items()}
    checked: set[Path] = set()
    for source in filter(None, map(local_path, inputs)):
        for path in {Path(source), *Path(source).parents} - checked:
            checked.add(path)
            if path.exists() and (name := names.get(file_identity(path, path.stat()))):
                raise InputError(
                    f"Won't replace {name!r}: it holds the input {source!r}. Choose another output."
                )


def _swap(drafts: list[Path], paths: list[Path], olds: list[Path]) -> None:
    """Move every draft into place, or none. Each undo comes first, as Ctrl-C may come any time."""
    with ExitStack() as undo:
        for draft, path, old in zip(drafts, paths, olds, strict=True):
            if path.is_file() and draft.is_file():
                shutil.copymode(path, draft)  # A private file stays private.
            # A directory can't be replaced in one step, and one of several must be restorable.
            if path.is_dir() or (path.exists() and len(paths) > 1):
                undo.callback(_move_back, old, path)
                path.replace(old)
            if not path.exists():
                undo.callback(_move_back, path, draft)
            draft.replace(path)
        undo.pop_all()


def _move_back(moved: Path, origin: Path) -> None:
    if moved.exists() and not origin.exists():
        moved.replace(origin)
