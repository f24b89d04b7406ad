"""The two busy routes, past Flask's dispatch, which costs several look-ups. Neither ever blocks."""

from functools import lru_cache
from time import perf_counter
from wsgiref.types import WSGIEnvironment

from flask import Flask

from autocomplete.errors import AutocompleteError
from autocomplete.web import dispatch, proxies, public, suggesting
from autocomplete.web.callers import Environ
from autocomplete.web.models import SuggestQuery
from autocomplete.web.pacing import Pacer
from autocomplete.web.parsing import collection_in, decoded, parse_query, validated
from autocomplete.web.replies import Reply
from autocomplete.web.site import Site

_LONGEST_KEPT = 200


@lru_cache(maxsize=256)
def _options(query: str) -> SuggestQuery:
    """All of a query but its `q`, which is the same for each key that a search box sends."""
    return validated(SuggestQuery, parse_query(f"q=&{query}", public.SUGGEST.fields))


class Shortcuts:
    """Each gives None for a request that has to go the long way."""

    def __init__(self, site: Site, app: Flask) -> None:
        self._site, self._app = site, app
        self._is_public = site.inside.is_known_public
        self._pacer = Pacer()

    def suggest(self, environ: Environ) -> Reply | None:
        if environ.get("PATH_INFO") != "/suggest" or environ["REQUEST_METHOD"] != "GET":
            return None
        began, query = perf_counter(), environ.get("QUERY_STRING", "")
        self._pacer.suggestions += 1
        typed, _, rest = query.partition("&")
        if typed.startswith("q=") and len(rest) <= _LONGEST_KEPT:
            try:
                options = _options(rest)
                # Then nothing depends on who is calling.
                if options.term is None and self._is_public(options.collection):
                    answer = suggesting.rendered(self._site, decoded("q", typed[2:]), options)
                    return dispatch.finished(self._site, public.SUGGEST, environ, answer, began)
            except AutocompleteError:
                pass  # The way below words the error.
        access = self._site.access
        if access.would_wait(access.callers.by_bearer(environ), "suggest", collection_in(query)):
            return None
        return dispatch.respond(self._site, public.SUGGEST, environ)

    async def commit(self, environ: WSGIEnvironment) -> Reply | None:
        """Its body must have arrived."""
        hops = self._site.settings.trusted_proxies
        environ = proxies.as_sent(environ, hops) if hops else environ
        with self._app.request_context(environ):
            return await dispatch.respond_on_a_loop(self._site, public.COMMIT, environ, self._pacer)
