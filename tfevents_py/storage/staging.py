"""Write outputs beside their targets, and move them into place only when all are complete."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tfevents_py.errors import InputError, OutputExistsError
from tfevents_py.storage.files import MARK, STAGE_PREFIX, Location, is_url, location_text


def is_data_file(path: Path) -> bool:
    """Tell whether a path is a regular file, and not a log."""
    return path.is_file() and not path.name.startswith(f"events.out.{MARK}")


def holds_only_logs(path: Path) -> bool:
    """Tell whether a path is a directory with nothing but event files in and below it."""
    return path.is_dir() and all(
        not item.is_symlink() and (item.is_dir() or item.name.startswith(f"events.out.{MARK}"))
        for item in path.rglob("*")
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
    existing = {
        path: os.fspath(name) for path, name in zip(paths, targets, strict=True) if path.exists()
    }
    if existing and not overwrite:
        raise OutputExistsError(
            f"{next(iter(existing.values()))!r} already exists, pass overwrite=True (--overwrite) "
            "to replace it."
        )
    for source in inputs if existing else ():
        real = Path(os.path.realpath(location_text(source)))
        if clash := existing.keys() & {real, *real.parents}:
            raise InputError(
                f"Won't replace {existing[clash.pop()]!r}: it holds the input "
                f"{os.fspath(source)!r}. Choose another output."
            )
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
    with ExitStack() as cleanup:
        drafts = []
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            stage = Path(tempfile.mkdtemp(prefix=STAGE_PREFIX, dir=path.parent))
            cleanup.callback(shutil.rmtree, stage, ignore_errors=True)
            (stage / "new").mkdir()
            drafts.append(stage / "new" / path.name)
        yield drafts
        # Something may have appeared there in the meantime.
        check_targets(targets, overwrite=overwrite, replaceable=replaceable)
        with ExitStack() as undo:
            for draft, path in zip(drafts, paths, strict=True):
                # A directory can't be replaced in one step, and one of several must be restorable.
                if path.is_dir() or (path.exists() and len(paths) > 1):
                    old = path.replace(draft.parent.with_name("old"))
                    undo.callback(old.replace, path)
                undo.callback(draft.replace(path).replace, draft)
            undo.pop_all()
