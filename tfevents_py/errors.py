"""Every error and warning of the package, under one base each."""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import sys
import warnings
from collections.abc import Iterable
from contextvars import ContextVar
from types import ModuleType
from typing import TYPE_CHECKING, Literal, TypeAlias, TypeVar

if TYPE_CHECKING:
    from tfevents_py.records import Damage

# What a reader does about bytes that it has to skip.
OnDamage: TypeAlias = Literal["warn", "raise", "ignore"]
Word = TypeVar("Word", bound=str)


class TfeventsError(Exception):
    """Base of every error that this package raises."""


class InputError(TfeventsError, ValueError):
    """An argument can't be used as given."""


class IncompatibleTypeError(InputError, TypeError):
    """A value has a type that never converts to the one needed."""


class IncompatibleSizeError(InputError):
    """Vectors that belong together differ in size."""


class LossyCastError(InputError):
    """A conversion would change a value, as turning 2.5 into a whole number would.

    Attributes:
        arg: The name of the argument.
        positions: Which of its items would change, counted from 0.
    """

    def __init__(self, message: str, arg: str = "", positions: tuple[int, ...] = ()) -> None:
        super().__init__(message)
        self.arg, self.positions = arg, positions


class SelectionError(InputError, LookupError):
    """A selection of runs, tags or hparams matches nothing."""


class LogdirNotFoundError(TfeventsError, FileNotFoundError):
    """There is nothing to read at a path."""


class OutputExistsError(TfeventsError, FileExistsError):
    """An output is there already, and replacing it wasn't asked for."""


class WriteError(TfeventsError, OSError):
    """The system refused a write. `filename` and `errno` say where and why."""


class StoreError(TfeventsError, OSError):
    """An object store can't be reached, or refused a request."""


class DamageError(TfeventsError, ValueError):
    """A log holds bytes that can't be read. `damage` lists the stretches, where known."""

    def __init__(self, message: str, damage: tuple[Damage, ...] = ()) -> None:
        super().__init__(message)
        self.damage = damage


class MissingExtraError(TfeventsError, ImportError):
    """A feature needs a library that comes with an optional extra."""


class TfeventsWarning(UserWarning):
    """Base of every warning that this package gives."""


class DamageWarning(TfeventsWarning):
    """Part of a file was skipped. `damage` lists the stretches."""

    def __init__(self, message: str, damage: tuple[Damage, ...] = ()) -> None:
        super().__init__(message)
        self.damage = damage


class ResumeWarning(TfeventsWarning):
    """Points that a restart superseded were left out."""


# Where a set is put here, `warn` adds each message to it, and gives none twice.
TOLD: ContextVar[set[str] | None] = ContextVar("told", default=None)


def warn(warning: str | TfeventsWarning) -> None:
    """Give a warning that points at the user's line, however deep the call is."""
    if (told := TOLD.get()) is not None:
        if str(warning) in told:
            return
        told.add(str(warning))
    # Decorators and cached properties put frames of their own between ours.
    ours = os.path.dirname(__file__) + os.sep, contextlib.__file__, functools.__file__
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(ours):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, TfeventsWarning, stacklevel=level)


def first_few(names: Iterable[str], most: int) -> str:
    """List some names for a message.

    >>> first_few("abc", 2)
    'a, b, ...'
    """
    given = list(names)
    return ", ".join(given[:most]) + ", ..." * (len(given) > most)


def check_choice(given: object, choices: tuple[Word, ...], arg: str) -> Word:
    """Return `given` if it is one of `choices`."""
    if not isinstance(given, str) or given not in choices:
        raise InputError(f"`{arg}` must be one of {', '.join(map(repr, choices))}, not {given!r}.")
    return choices[choices.index(given)]


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs {module.partition('.')[0]}, which comes with the `{extra}` extra. "
            f"In your clone of tfevents-py, run: pip install '.[{extra}]'"
        ) from error
