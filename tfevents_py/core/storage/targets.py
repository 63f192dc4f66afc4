"""Decide whether an output may be written."""

import os
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from pathlib import Path

from tfevents_py.core.storage.files import FILE_PREFIX, STAGE_PREFIX, file_identity
from tfevents_py.core.storage.locations import Location, is_url, local_path, location_text
from tfevents_py.errors import InputError, OutputExistsError


def is_data_file(path: Path) -> bool:
    """Tell whether a path is a regular file, and not a log."""
    return path.is_file() and not path.name.startswith(FILE_PREFIX)


def contents(directory: Path) -> list[Path]:
    """Return all that lies in and below a directory, but for outputs still being written."""
    own = [item for item in directory.iterdir() if not item.name.startswith(STAGE_PREFIX)]
    return own + [item for top in own if not top.is_symlink() for item in top.rglob("*")]


def holds_only_logs(path: Path, beside: Container[str] = ()) -> bool:
    """Tell whether a directory has nothing in and below it but event files, and those `beside`."""
    return path.is_dir() and all(
        not item.is_symlink()
        and (
            item.is_dir()
            or item.name.startswith(FILE_PREFIX)
            or item.relative_to(path).as_posix() in beside
        )
        for item in contents(path)
    )


def check_targets(
    targets: Sequence[Location],
    *,
    overwrite: bool,
    replaceable: Callable[[Path], bool] = is_data_file,
    inputs: Iterable[Location] = (),
    outside: Iterable[Location] = (),
) -> list[Path]:
    """Return the targets with links resolved, if every one may be written.

    None may be or hold one of the `inputs`. A target that will hold logs must also lie `outside`
    the logdirs that it was made from, where readers would add it to them.
    """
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
    if existing:
        _check_inputs(existing, inputs)
    for source in outside:
        _check_outside(names, source)
    if existing and not overwrite:
        raise OutputExistsError(
            f"{next(iter(existing.values()))!r} already exists, pass overwrite=True (--overwrite) "
            "to replace it."
        )
    for path, name in existing.items():
        if not replaceable(path):
            raise InputError(
                f"Received the overwrite flag but the content of {name!r} does not look like it "
                "was written by this program. Remove it yourself, or choose another output."
            )
    return paths


def checked_suffix(target: Location, allowed: Collection[str]) -> str:
    """Return an output's suffix in small letters, if it is one of those allowed."""
    if (suffix := Path(target).suffix.lower()) not in allowed:
        raise InputError(f"The output {str(target)!r} must end in one of {', '.join(allowed)}.")
    return suffix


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


def _check_outside(names: dict[Path, str], source: Location) -> None:
    root = local_path(source)
    for tree in _trees(Path(root), set()) if root else ():
        for name in (name for path, name in names.items() if path.is_relative_to(tree)):
            raise InputError(
                f"The target {name!r} lies inside the source {os.fspath(source)!r}, which would "
                "then hold everything twice. Choose a directory outside it."
            )


def _trees(root: Path, seen: set[Path]) -> Iterator[Path]:
    """Yield a real directory, and those that its links lead to, even if they don't exist yet."""
    seen.add(root)
    yield root
    for directory, folders, files in os.walk(root):
        for link in filter(os.path.islink, (os.path.join(directory, x) for x in folders + files)):
            tree = Path(os.path.realpath(link))
            # Readers don't follow a link that leads back up.
            if not any(other.is_relative_to(tree) for other in seen):
                yield from _trees(tree, seen)
