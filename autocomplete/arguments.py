"""Declaring an operation's arguments once, for its method, its route and its command.

A declaration is a dataclass. `takes` makes its fields the parameters of a method,
`web.models.model_of` the fields of a request's body, and `cli.common.options_of` the options of
a command. The last two take the fields that are annotated with an `Argument`.
"""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar, get_args

P = ParamSpec("P")
S = TypeVar("S")
D = TypeVar("D")
R = TypeVar("R")


@dataclass(frozen=True)
class Argument:
    """What the command line and the HTTP API need to know about a field."""

    help: str
    metavar: str | None = None
    """What stands for its value in a command's help."""
    default_in_words: str | None = None
    other_flag: str | None = None
    """A second name for its option."""
    is_repeatable: bool = False
    """Whether its option may be given several times. The values are then joined with commas."""
    sent_as: Any = None
    """Its type in a request, if that is narrower than its type in Python."""
    bounds: tuple[int, int] | None = None
    for_back_ends: str = ""
    """What only a trusted back end may send, as the end of a sentence."""


class Declared(NamedTuple):
    """One field of a declaration. Its default is `dataclasses.MISSING` if it is required."""

    name: str
    type: Any
    default: Any
    argument: Argument


def declared(declaration: Any) -> Iterator[Declared]:
    """Yield the fields of the dataclass that are annotated with an `Argument`."""
    for field in fields(declaration):
        match get_args(field.type):
            case (kind, Argument() as argument):
                yield Declared(field.name, kind, field.default, argument)


def takes(
    declaration: Callable[P, D],
) -> Callable[[Callable[[S, D], R]], Callable[Concatenate[S, P], R]]:
    """Give a method the declaration's parameters. Its body gets them as one instance of that."""

    def decorate(method: Callable[[S, D], Any]) -> Any:
        def call(self: S, /, *args: P.args, **kwargs: P.kwargs) -> Any:
            return method(self, declaration(*args, **kwargs))

        async def call_and_await(self: S, /, *args: P.args, **kwargs: P.kwargs) -> Any:
            return await call(self, *args, **kwargs)

        own = inspect.signature(method)
        parameters = own.parameters["self"], *inspect.signature(declaration).parameters.values()
        public: Any = wraps(method)(call_and_await if inspect.iscoroutinefunction(method) else call)
        public.__signature__ = own.replace(parameters=parameters)
        return public

    return decorate
