"""The fast path for `GET /suggest`.

Flask's routing and request objects cost several times as much as a look-up, so this route may skip
them. It has no rules of its own: it calls the same `dispatch.respond` as Flask's view does.
"""

from autocomplete.web import dispatch, public
from autocomplete.web.callers import Environ
from autocomplete.web.replies import Reply
from autocomplete.web.site import Site


def try_suggest(site: Site, environ: Environ) -> Reply | None:
    """Answer a request for suggestions from memory. It never blocks, so an event loop may call it.

    Returns None, having done nothing, for another route or a request that needs the database.
    """
    if environ.get("PATH_INFO") != "/suggest" or environ["REQUEST_METHOD"] != "GET":
        return None
    try:
        return dispatch.respond(site, public.SUGGEST, environ, may_block=False)
    except dispatch.WouldBlockError:
        return None
