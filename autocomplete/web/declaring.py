"""Declaring the usual admin route, which passes its input to one method of the Python API."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from autocomplete.history import Autocomplete
from autocomplete.results import Preview
from autocomplete.runtime import Runtime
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


def planned_edit(
    name: str,
    summary: str,
    body: type[models.Planned],
    call: Callable[[Autocomplete, Any], int],
    preview: Callable[[Runtime, Any], Preview],
) -> Route:
    """Return a route as `admin_edit` does, whose dry run answers with what `preview` returns."""

    def either(history: Autocomplete, given: models.Planned) -> models.Previewed:
        if given.dry_run:
            return models.Previewed(changed=0, preview=preview(history.runtime, given))
        return models.Previewed(changed=int(call(history, given)))

    return admin_edit(name, summary, body, either, models.Previewed)
