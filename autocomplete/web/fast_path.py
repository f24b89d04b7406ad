"""The fast path for `GET /suggest`, which skips Flask's dispatch: that costs several look-ups."""

from functools import lru_cache
from time import perf_counter

from autocomplete.errors import AutocompleteError
from autocomplete.web import dispatch, public, suggesting
from autocomplete.web.callers import Environ
from autocomplete.web.models import SuggestQuery
from autocomplete.web.parsing import collection_in, decoded, parse_query, validated
from autocomplete.web.replies import Reply
from autocomplete.web.site import Site

_LONGEST_KEPT = 200


@lru_cache(maxsize=256)
def _options(query: str) -> SuggestQuery:
    """All of a query but its `q`, which is the same for each key that a search box sends."""
    return validated(SuggestQuery, parse_query(f"q=&{query}", public.SUGGEST.fields))


class FastPath:
    """Answers requests for suggestions from memory, so it never blocks."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._is_public = site.inside.is_known_public

    def suggest(self, environ: Environ) -> Reply | None:
        """Return the answer, or None for another route or a request that needs the database."""
        if environ.get("PATH_INFO") != "/suggest" or environ["REQUEST_METHOD"] != "GET":
            return None
        began, query = perf_counter(), environ.get("QUERY_STRING", "")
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
