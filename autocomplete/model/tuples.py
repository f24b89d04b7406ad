"""Making named tuples by the million."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T", bound=tuple[Any, ...])


def maker(kind: type[T]) -> Callable[[Iterable[Any]], T]:
    """`kind._make` in half the time. It does not check that every field is given."""
    return partial(tuple.__new__, kind)
