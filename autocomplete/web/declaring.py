"""Declaring the usual admin route, which passes its input to one method of the Python API."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from autocomplete.history import Autocomplete
from autocomplete.web import models
from autocomplete.web.callers import Caller
from autocomplete.web.parsing import MAX_BULK_BODY
from autocomplete.web.site import Route, Site

_Call = Callable[[Autocomplete, Any], Any]


def admin_query(name: str, summary: str, query: type[BaseModel], output: Any, call: _Call) -> Route:
    """Return the route `GET /admin/NAME`, which answers with what `call` returns for its query."""

    def handler(site: Site, given: Any, _: Caller) -> object:
        return call(site.history, given)

    return Route("GET", f"/admin/{name}", "admin", summary, handler, query, output)


def admin_edit(
    name: str, summary: str, body: type[BaseModel], call: _Call, output: Any = models.Changed
) -> Route:
    """Return the route `POST /admin/NAME`, which passes its body to `call`.

    Unless `output` is given, it answers with the number of things that `call` has changed.
    """

    def handler(site: Site, given: Any, _: Caller) -> object:
        result = call(site.history, given)
        if output is not models.Changed:
            return result
        return models.Changed(changed=int(result) if isinstance(result, int) else 1)

    path = f"/admin/{name}"
    return Route("POST", path, "admin", summary, handler, body, output, max_body=MAX_BULK_BODY)
