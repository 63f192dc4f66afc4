"""Functions to which users can add their own types."""

import inspect
from collections.abc import Callable, Mapping
from functools import singledispatch, update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


class Extensible(Generic[P, R]):
    """`functools.singledispatch`, except that the first argument may be given by name, as in R."""

    def __init__(self, function: Callable[P, R]) -> None:
        self._dispatcher: Any = singledispatch(function)
        self._builtin = function
        self._first = next(iter(inspect.signature(function).parameters))
        self.register: Callable[..., Any] = self._dispatcher.register
        self.registry: Mapping[type, Any] = self._dispatcher.registry
        update_wrapper(self, function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        first = [kwargs.pop(self._first)] if not args and self._first in kwargs else []
        result: R = self._dispatcher(*first, *args, **kwargs)
        return result

    def __reduce__(self) -> str:
        return self._builtin.__qualname__  # Pickled by name, as a function is.

    def is_extended_for(self, kind: type) -> bool:
        """Tell whether a user's function handles this type."""
        return len(self.registry) > 1 and self._dispatcher.dispatch(kind) is not self._builtin
