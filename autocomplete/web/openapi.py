"""The document at /openapi.json, which is built from the routes and their models."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from flask import request
from pydantic import TypeAdapter
from pydantic.alias_generators import to_camel
from pydantic.json_schema import GenerateJsonSchema

from autocomplete.web import models
from autocomplete.web.access import Guard
from autocomplete.web.parsing import FORMS
from autocomplete.web.replies import CODES, JSON
from autocomplete.web.site import Route, Site

_REFERENCE = "#/components/schemas/{model}"
_TOKENS: dict[Guard, list[str | None]] = {
    "open": [],
    "suggest": [None, "token", "commit_token", "admin_token"],
    "commit": [None, "token", "commit_token"],
    "trusted": ["commit_token", "token"],
    "admin": ["admin_token", "token"],
    "metrics": ["admin_token", "token"],
}
_ERRORS = [401, 403, 503]
_COLLECTION = {
    "name": "collection",
    "in": "query",
    "description": "The collection may be named here instead of in the body.",
    "schema": {"type": "string", "examples": ["default"]},
}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A repeat with the same key within 24 hours counts nothing.",
    "schema": {"type": "string", "minLength": 1, "maxLength": 256},
}


class _WithoutDefaults(GenerateJsonSchema):
    """Moves defaults to `x-default`, as client generators take a default to mean "required"."""

    def default_schema(self, schema: Any) -> dict[str, Any]:
        made = super().default_schema(schema)
        if (default := made.pop("default", None)) is not None and "$ref" not in made:
            made["x-default"] = default
        return made


def with_description(routes: Sequence[Route]) -> list[Route]:
    """Return the routes, with one more that serves the description of them all."""
    described = cache(lambda: _document(everything))

    def handler(site: Site, *_: object) -> models.Document:
        base = site.as_sent(request).script_root + request.path.removesuffix("/openapi.json")
        return {**described(), "servers": [{"url": base or "/"}]}

    own = Route(
        "GET",
        "/openapi.json",
        "open",
        "Get the OpenAPI description of these routes",
        handler,
        None,
        models.Document,
    )
    everything = [*routes, own]
    return everything


def _document(routes: Sequence[Route]) -> models.Document:
    """Return the OpenAPI document for these routes, without its list of servers."""
    schemas: dict[str, Any] = {}

    def schema(type_: Any, by: type[GenerateJsonSchema] = _WithoutDefaults) -> dict[str, Any]:
        made = TypeAdapter(type_).json_schema(ref_template=_REFERENCE, schema_generator=by)
        schemas.update(made.pop("$defs", {}))
        return made

    schemas["Error"] = schema(models.Error)
    schemas["Sections"] = schema(models.Sections)
    error = {JSON: {"schema": {"$ref": _REFERENCE.format(model="Error")}}}
    paths: dict[str, Any] = {}
    for route in routes:
        content = {kind: {"schema": schema(type_)} for kind, type_ in route.outputs.items()}
        if route.input and issubclass(route.input, models.Planned):
            content[JSON]["schema"]["properties"] |= schema(models.Plan)["properties"]
        operation: dict[str, Any] = {
            "operationId": to_camel(route.name.replace("-", "_")),
            "summary": route.summary,
            "security": [{token: []} if token else {} for token in _TOKENS[route.guard]],
        }
        statuses = [] if route.guard == "open" else list(_ERRORS)
        statuses += [400, 404] * bool(route.input) + [429] * (route.guard == "commit")
        if route.input and route.method == "GET":
            operation["parameters"] = _parameters(schema(route.input, GenerateJsonSchema))
        elif route.input:
            statuses += [409, 413, 415]
            kinds = [JSON, *FORMS] if route.guard == "commit" else [JSON]
            body = {kind: {"schema": schema(route.input)} for kind in kinds}
            operation["requestBody"] = {"required": True, "content": body}
            keyed = [_IDEMPOTENCY_KEY] if route.path.startswith(("/commit", "/pick")) else []
            operation["parameters"] = [_COLLECTION, *keyed]
        operation["responses"] = {"200": {"description": "Done", "content": content}} | {
            str(status): {"description": CODES[status], "content": error}
            for status in sorted(statuses)
        }
        paths[route.path] = {route.method.lower(): operation}
    bearer = {"type": "http", "scheme": "bearer"}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Autocomplete", "version": version("searchbox-autocomplete")},
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {
                "admin_token": bearer,
                "commit_token": bearer,
                "token": bearer | {"bearerFormat": "JWT"},
            },
        },
    }


def _parameters(query: dict[str, Any]) -> list[dict[str, Any]]:
    """Turn the JSON schema of a query into OpenAPI's list of parameters."""
    parameters = []
    for name, field in query["properties"].items():
        if "anyOf" in field:  # A query has no null: the parameter is left out instead.
            del field["default"]
            field = field.pop("anyOf")[0] | field
        required = name in query.get("required", ())
        parameters.append({"name": name, "in": "query", "required": required, "schema": field})
    return parameters
