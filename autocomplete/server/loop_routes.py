"""The two busy routes, as a worker runs them on its event loop instead of on a thread."""

from wsgiref.types import WSGIEnvironment

from flask import Flask

from autocomplete.server.pacing import Pacer
from autocomplete.web import dispatch, proxies, public
from autocomplete.web.callers import Environ
from autocomplete.web.fast_path import FastPath
from autocomplete.web.replies import Reply
from autocomplete.web.site import Site


class LoopRoutes:
    """Answers `GET /suggest` and `POST /commit` where that cannot block the event loop.

    The routes' rules are all in `web`. Each method returns None, and has changed nothing, for a
    request that would have to query the database; that request must then run on a thread.
    """

    def __init__(self, site: Site, app: Flask) -> None:
        self._site, self._app = site, app
        self._suggest = FastPath(site).suggest
        self._pacer = Pacer()

    def suggest(self, environ: Environ) -> Reply | None:
        """Answer the request if it is for suggestions that are in memory."""
        if answer := self._suggest(environ):
            self._pacer.suggestions += 1
        return answer

    async def commit(self, environ: WSGIEnvironment) -> Reply | None:
        """Answer a `POST /commit` whose whole body has arrived, once the commit is written."""
        hops = self._site.settings.trusted_proxies
        environ = proxies.as_sent(environ, hops) if hops else environ
        with self._app.request_context(environ):
            return await dispatch.respond_on_a_loop(
                self._site, public.COMMIT, environ, self._pacer.wait_for_other_commits
            )
