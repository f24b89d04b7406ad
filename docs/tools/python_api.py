"""The reference of the Python API, from its signatures and docstrings."""

import re
import textwrap
from collections.abc import Iterator
from functools import cache
from inspect import Parameter, signature
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import griffe

import autocomplete
from autocomplete import seeding
from docs.tools.markdown import code, table

_WIDTH = 76
_IN_ORDER = ["Autocomplete", "FlaskAutocomplete", "create_app", "create_blueprint", "make_token"]
_INTERNAL = {"Autocomplete.runtime", "Autocomplete.runtime_at_rest"}


def package_page() -> Iterator[str]:
    yield "# Python API"
    yield (
        "You can import all names on this page from `autocomplete`. Together with "
        "[the results](results.md) and [`autocomplete.seeding`](seeding.md), they are the public "
        "API, which keeps working in every later release. All other modules are internal."
    )
    package = _package()
    others = [name for name in autocomplete.__all__ if name not in _IN_ORDER]
    for name in _IN_ORDER + sorted(others, key=lambda name: name.endswith("Error")):
        if name not in package["results"].classes:
            yield from _described(package[name])


def results_page() -> Iterator[str]:
    module = _package()["results"]
    yield "# Results"
    yield _prose(module)
    for each in module.classes.values():
        if not each.is_alias:
            yield from (f"## {each.name}", _prose(each), _fields(each))
    yield "## Choices"
    yield table(
        ["Type", "Values", "Meaning"],
        (
            [f"`{each.name}`", f"`{each.value.slice}`", _prose(each)]
            for each in module.attributes.values()
            if not each.is_alias
        ),
    )


def seeding_page() -> Iterator[str]:
    module = _package()["seeding"]
    yield "# Functions for migrations"
    yield _prose(module)
    for each in sorted((module[name] for name in seeding.__all__), key=lambda each: each.lineno):
        yield from _described(each)


@cache
def _package() -> Any:
    return griffe.load("autocomplete", search_paths=[Path(autocomplete.__file__).parent.parent])


def _described(each: Any, heading: str = "##") -> Iterator[str]:
    """Yield the section of a function, an attribute or a class with its public members."""
    yield f"{heading} {each.name}"
    if each.is_function:
        yield _signature(each.name, each)
    if not each.is_class:
        yield _prose(each)
        return
    constructor = each.all_members.get("__init__")
    if constructor:
        yield _signature(each.name, constructor)
    yield _prose(each)
    if constructor and constructor.docstring:
        yield _prose(constructor)
    for name, member in each.all_members.items():
        if not name.startswith("_") and f"{each.name}.{name}" not in _INTERNAL:
            yield from _described(member, "###")


def _signature(name: str, function: Any) -> str:
    """Return the parameters with their defaults, and the type of the result."""
    parameters: list[str] = []
    stars = {Parameter.VAR_POSITIONAL: "*", Parameter.VAR_KEYWORD: "**"}
    for each in signature(resolve_name(function.canonical_path)).parameters.values():
        if each.kind is Parameter.KEYWORD_ONLY and "*" not in parameters:
            parameters.append("*")
        if each.kind in stars:
            parameters.append(stars[each.kind] + each.name)
        elif each.name != "self":
            parameters.append(each.name + _default(each.default))
    result = "" if str(function.returns) in ("None", "L") else f" -> {function.returns}"
    line = f"{name}({', '.join(parameters)}){result}"
    return code("py", textwrap.fill(line, _WIDTH, subsequent_indent="    "))


def _default(default: object) -> str:
    """Return a parameter's default as it follows the name."""
    if default is Parameter.empty:
        return ""
    return "=..." if callable(default) else f"={default!r}"


def _fields(result: Any) -> str:
    return table(
        ["Field", "Type", "Meaning"],
        (
            [f"`{name}`", f"`{each.annotation}`".replace(" | ", "` or `"), _prose(each)]
            for name, each in result.attributes.items()
        ),
    )


def _prose(each: Any) -> str:
    """Return the docstring as Markdown, with its examples fenced and its pages linked."""
    if not each.docstring:
        raise ValueError(f"{each.path} is public, and so needs a docstring.")
    text = re.sub(r"docs/(\w+/(\w+)\.md)", r"[\2](../\1)", each.docstring.value)
    example = r"(?m)(?<=\n\n)    .*(?:\n+    .*)*"
    return re.sub(example, lambda found: code("py", textwrap.dedent(found[0])), text)
