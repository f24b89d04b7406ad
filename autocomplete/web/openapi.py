"""/openapi.json, built from the routes and the models that validate them."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from flask import request
from pydantic import TypeAdapter

from autocomplete.web import models
from autocomplete.web.parsing import FORMS
from autocomplete.web.replies import CODES, JSON
from autocomplete.web.site import Route, Site

_REFERENCE = "#/components/schemas/{model}"
_SECURITY: dict[str | None, list[dict[str, list[str]]]] = {
    "admin": [{"admin_token": []}],
    "batch": [{"commit_token": []}],
    "commit": [{}, {"commit_token": []}],
    None: [],
}
_ERRORS: dict[str | None, list[int]] = {
    "admin": [401, 503],
    "batch": [403, 503],
    "commit": [403, 429, 503],
    None: [],
}
_COLLECTION = {
    "name": "collection",
    "in": "query",
    "description": "Instead of the one in the body.",
    "schema": {"type": "string", "examples": ["default"]},
}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A repeat with the same key within 24 hours counts nothing.",
    "schema": {"type": "string", "minLength": 1, "maxLength": 256},
}


def with_description(routes: Sequence[Route]) -> list[Route]:
    """The routes, and one that describes them all."""
    described = cache(lambda: _document(everything))

    def handler(site: Site, _: None) -> models.Document:
        base = site.as_sent(request).script_root + request.path.removesuffix("/openapi.json")
        return {**described(), "servers": [{"url": base or "/"}]}

    own = Route("GET", "/openapi.json", "This description", handler, None, models.Document)
    everything = [*routes, own]
    return everything


def _document(routes: Sequence[Route]) -> models.Document:
    schemas: dict[str, Any] = {}

    def schema(type_: Any) -> dict[str, Any]:
        made = TypeAdapter(type_).json_schema(ref_template=_REFERENCE)
        schemas.update(made.pop("$defs", {}))
        return made

    schemas["Error"] = schema(models.Error)
    error = {JSON: {"schema": {"$ref": _REFERENCE.format(model="Error")}}}
    paths: dict[str, Any] = {}
    for route in routes:
        content = {kind: {"schema": schema(type_)} for kind, type_ in route.outputs.items()}
        operation: dict[str, Any] = {"summary": route.summary, "security": _SECURITY[route.guard]}
        statuses = _ERRORS[route.guard] + ([400, 404] if route.input else [])
        if route.input and route.method == "GET":
            operation["parameters"] = _parameters(schema(route.input))
        elif route.input:
            statuses += [409, 413, 415]
            kinds = [JSON, *FORMS] if route.guard == "commit" else [JSON]
            body = {kind: {"schema": schema(route.input)} for kind in kinds}
            operation["requestBody"] = {"required": True, "content": body}
            keyed = [] if route.guard == "admin" else [_IDEMPOTENCY_KEY]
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
            "securitySchemes": {"admin_token": bearer, "commit_token": bearer},
        },
    }


def _parameters(query: dict[str, Any]) -> list[dict[str, Any]]:
    parameters = []
    for name, field in query["properties"].items():
        if "anyOf" in field:  # A query has no null: the parameter is left out instead.
            del field["default"]
            field = field.pop("anyOf")[0] | field
        required = name in query.get("required", ())
        parameters.append({"name": name, "in": "query", "required": required, "schema": field})
    return parameters
