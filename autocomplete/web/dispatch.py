"""The one way in which a request is answered.

Every route goes through `respond`: Flask's views call it, and so does the fast path. It checks the
caller, parses the input, checks the collection, runs the handler, turns errors into replies, and
adds the CORS headers and the metrics. So no handler can forget any of those.
"""

from dataclasses import replace
from functools import partial
from time import perf_counter, time
from typing import Any

from flask import request
from pydantic_core import to_json, to_jsonable_python

from autocomplete.core.settings import EVERY
from autocomplete.errors import AutocompleteError
from autocomplete.features.plans.following import Planner
from autocomplete.runtime import Runtime
from autocomplete.web.callers import ANONYMOUS, Caller, Environ
from autocomplete.web.models import Planned
from autocomplete.web.parsing import parse_body, parse_query, validated
from autocomplete.web.replies import Reply, error_reply, reply
from autocomplete.web.site import Route, Site


class WouldBlockError(Exception):
    """The request needs the database, and was not allowed to wait. Nothing has been done."""


def respond(site: Site, route: Route, environ: Environ, *, may_block: bool = True) -> Reply:
    """Return the reply to a request for this route.

    A POST needs Flask's request context, for its body. A GET needs only the WSGI environ. Without
    `may_block`, a request for suggestions that are not in memory raises WouldBlockError.
    """
    began, caller = perf_counter(), ANONYMOUS
    try:
        site.runtime.resume()
        if environ["REQUEST_METHOD"] == "OPTIONS":
            answer = reply(b"", "text/plain")
            answer.headers.append(("Allow", f"{route.method}, OPTIONS"))
        else:
            # The caller is checked first, so that no large body is read from an anonymous one.
            caller = site.access.admit(environ, route.guard)
            result = _run_handler(site, route, environ, caller, may_block)
            answer = result if isinstance(result, Reply) else reply(to_json(result))
    except AutocompleteError as error:
        answer = error_reply(error, to_admin=caller.is_operator, is_read=route.method == "GET")
    if route.guard not in ("admin", "metrics"):
        answer.headers.extend(site.access.cors.headers(environ))
    if site.metrics:
        site.metrics.observe(route.path, answer.status, perf_counter() - began)
    return answer


def _parse_input(route: Route, environ: Environ) -> Any:
    """Return the route's validated query or body, or None if it takes no input."""
    if route.input is None:
        return None
    if route.method == "GET":
        return validated(route.input, parse_query(environ.get("QUERY_STRING", ""), route.fields))
    return parse_body(request, route.input, route.max_body, forms=route.guard == "commit")


def _run_handler(
    site: Site, route: Route, environ: Environ, caller: Caller, may_block: bool
) -> object:
    """Check that the caller may use the collection that the input names, and call the handler."""
    if (given := _parse_input(route, environ)) is not None:
        assert route.guard != "open"
        if caller.tenant:
            given.collection = caller.tenant
        if route.guard == "commit" and not given.lenient:
            site.access.require_valid_token(caller)
            site.access.require_known_bearer(environ)
        if route.guard == "suggest":
            _catch_up_after_a_thaw(site.runtime, may_block)
        sections = route.sections(given) if route.sections else ()
        for name in () if may_block else sections or [given.collection]:
            if site.access.suggesting_may_block(environ, caller, name):
                raise WouldBlockError
        if sections:
            closed = {n for n in sections if not site.access.may_read_section(environ, caller, n)}
            caller = replace(caller, closed_sections=frozenset(closed))
        elif not (route.takes_every_collection and given.collection == EVERY):
            caller = site.access.authorise(environ, caller, route.guard, given.collection)
    if route.guard in ("admin", "trusted"):
        with caller.acting():
            if isinstance(given, Planned) and (given.dry_run or given.plan):
                return _run_by_plan(site, route, given, caller)
            return route.handler(site, given, caller)
    return route.handler(site, given, caller)


def _catch_up_after_a_thaw(runtime: Runtime, may_block: bool) -> None:
    """Wait before access is checked, since a collection may have become private meanwhile."""
    if time() > runtime.pace.quiet_until and runtime.is_thawing():
        if not may_block:
            raise WouldBlockError
        runtime.pace.wait_for_poll()


def _run_by_plan(site: Site, route: Route, given: Any, caller: Caller) -> object:
    """Answer a dry run with its plan, or make the change if the plan that it names still holds."""
    names = caller.collections if given.collection == EVERY else [given.collection]
    dry_run = partial(route.handler, site, given.model_copy(update={"dry_run": True}), caller)
    planner = Planner(site.runtime.database, names, dry_run)
    if given.dry_run:
        answer, plan = planner.plan()
        return to_jsonable_python(answer) | {"plan": plan}
    with planner.following(given.plan):
        return route.handler(site, given, caller)
