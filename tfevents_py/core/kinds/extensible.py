"""Functions to which users can add their own types."""

import inspect
from collections.abc import Callable, Mapping
from functools import singledispatch, wraps
from typing import Any, ParamSpec, Protocol, TypeVar, cast, overload

P = ParamSpec("P")
R_co = TypeVar("R_co", covariant=True)
F = TypeVar("F", bound=Callable[..., Any])


class Extensible(Protocol[P, R_co]):
    """What a type checker sees of an `extensible` function."""

    registry: Mapping[type, Callable[..., Any]]  # The function itself is in it, for `object`.

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...

    @overload
    def register(self, cls: type[Any], func: None = None) -> Callable[[F], F]: ...
    @overload
    def register(self, cls: type[Any], func: F) -> F: ...
    @overload
    def register(self, cls: F, func: None = None) -> F: ...

    def is_extended_for(self, kind: type) -> bool:
        """Tell whether a user's function handles this type."""


def _extensible(function: Callable[P, R_co]) -> Extensible[P, R_co]:
    """Do as `singledispatch` does, but let the first argument be given by name, as in R."""
    dispatcher: Any = singledispatch(function)
    registry = dispatcher.registry
    first_name = next(iter(inspect.signature(function).parameters))

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> Any:
        if len(registry) == 1:
            return function(*args, **kwargs)
        first = [kwargs.pop(first_name)] if not args and first_name in kwargs else []
        return dispatcher(*first, *args, **kwargs)

    def is_extended_for(kind: type) -> bool:
        return len(registry) > 1 and dispatcher.dispatch(kind) is not function

    vars(call).update(
        register=dispatcher.register, registry=registry, is_extended_for=is_extended_for
    )
    return cast("Extensible[P, R_co]", call)


# Jedi, which many editors use, can't follow a ParamSpec, and would show `(*args, **kwargs)`. It
# can't follow this either, and then shows the function's own signature. Type checkers follow both.
extensible = staticmethod(_extensible).__wrapped__
