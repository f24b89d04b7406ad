"""The reference of the routes, from their declarations and the schemas of their models."""

import json
from collections.abc import Iterator
from dataclasses import is_dataclass
from typing import Any

from pydantic import TypeAdapter

from autocomplete import results
from autocomplete.settings import WebSettings, validate
from autocomplete.web.access import Guard
from autocomplete.web.app import routes
from autocomplete.web.site import Route
from docs.tools.markdown import names, table

_Schema = dict[str, Any]

_EVERYTHING_ON = {"admin_token": "on", "search_url": "https://shop.example/?q={searchTerms}"}
_SECTIONS: dict[str, list[Guard]] = {
    "For browsers and back ends": ["suggest", "commit"],
    "For trusted back ends": ["trusted"],
    "For admins": ["admin", "metrics"],
    "Pages and health checks": ["open"],
}


def page() -> Iterator[str]:
    yield "# Routes"
    yield (
        "[HTTP](http.md) explains who may call which route, and the errors. A GET takes its fields "
        "in the query string, and a POST takes them as a JSON object. A route under `/admin` does "
        "what the [Python method](python.md#autocomplete) of the same name does. A running server "
        "describes its routes at `/openapi.json`."
    )
    objects: dict[str, _Schema] = {}
    declared = routes(validate(WebSettings, _EVERYTHING_ON), at_root=True)
    for title, guards in _SECTIONS.items():
        yield f"## {title}"
        for route in declared:
            # The files under /autocomplete/ are only the parts of the pages.
            if route.guard in guards and not route.path.startswith("/autocomplete/"):
                yield from _described(route, objects)
    yield "## Objects"
    for name, schema in sorted(objects.items()):
        if _link(name).endswith(f"(#{name.lower()})"):
            yield from (f"### {name}", schema["description"], *_fields(schema))


def _described(route: Route, objects: dict[str, _Schema]) -> Iterator[str]:
    """Yield a route's section, and add the objects that it refers to to `objects`."""

    def schema_of(type_: Any) -> _Schema:
        schema = TypeAdapter(type_).json_schema()
        objects.update(schema.pop("$defs", {}))
        return schema

    yield f"### {route.method} {route.path}"
    answer = ""
    if "properties" in (output := schema_of(route.output)):
        objects[output["title"]] = output
        answer = f" The answer is the object {_link(output['title'])}."
    yield f"{route.summary}.{answer}"
    if route.input:
        yield from _fields(schema_of(route.input), is_input=True)


def _fields(schema: _Schema, *, is_input: bool = False) -> Iterator[str]:
    """Yield the table of an object's fields.

    An input's fields that have no description are the options of a Python method, and are only
    named.
    """
    rows, options = [], []
    for name, field in schema["properties"].items():
        parts = [field, *field.get("anyOf", ())]
        meaning = next((part["description"] for part in parts if "description" in part), "")
        if is_input and not meaning:
            options.append(name)
            continue
        if is_input and name in schema.get("required", ()):
            meaning += " It is required."
        elif is_input and field.get("default") and not isinstance(field["default"], dict):
            meaning += f" Default: `{json.dumps(field['default'])}`."
        rows.append([f"`{name}`", _type(field), meaning.replace("*", "\\*")])
    yield table(["Field", "Type", "Meaning"], rows)
    if options:
        yield f"It also takes these options of [`import`](commands.md#import): {names(options)}."


def _type(schema: _Schema) -> str:
    """Return a JSON schema's type in words."""
    if "$ref" in schema:
        return _link(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return " or ".join(_type(each) for each in schema["anyOf"] if each.get("type") != "null")
    if "enum" in schema:
        return names(schema["enum"])
    if schema["type"] == "array":
        return f"list of {_type(schema['items'])}"
    if schema.get("maximum", float("inf")) <= 10_000:
        return f"{schema['minimum']} to {schema['maximum']:,}"
    return str(schema["type"])


def _link(name: str) -> str:
    """Return a link to the section that describes an object, which may be on another page."""
    if name == "CollectionSettings":
        return "[settings](settings.md#collection-settings)"
    other_page = "results.md" if is_dataclass(getattr(results, name, None)) else ""
    return f"[{name}]({other_page}#{name.lower()})"
