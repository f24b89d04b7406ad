"""Which other sites' pages may call."""

from collections.abc import Iterable

from autocomplete.web.callers import Environ
from autocomplete.web.replies import Headers, HttpError


class CorsPolicy:
    def __init__(self, listed: Iterable[str]) -> None:
        self._listed = frozenset(listed)

    def require_may_write(self, environ: Environ, *, by_cookie: bool) -> None:
        """A browser sends a host's cookie from any site, so "*" does not cover its users."""
        origin = environ.get("HTTP_ORIGIN")
        if origin is None or origin in self._listed or _is_own(environ, origin):
            return
        if by_cookie or "*" not in self._listed:
            raise HttpError(403, "This origin may not commit. Add it to the cors_origins setting.")

    def headers(self, environ: Environ) -> Headers:
        if not self._listed:
            return []
        headers = [("Vary", "Origin")]
        origin = environ.get("HTTP_ORIGIN")
        if origin and (origin in self._listed or "*" in self._listed):
            headers += [
                ("Access-Control-Allow-Origin", origin if origin in self._listed else "*"),
                ("Access-Control-Expose-Headers", "Retry-After"),
            ]
            if environ["REQUEST_METHOD"] == "OPTIONS":
                headers += [
                    ("Access-Control-Allow-Methods", "GET, POST"),
                    ("Access-Control-Allow-Headers", "*, Authorization, Content-Type"),
                    ("Access-Control-Max-Age", "3600"),
                ]
        return headers


def _is_own(environ: Environ, origin: str) -> bool:
    # A proxy may have rewritten Host, but the browser knows.
    if site := environ.get("HTTP_SEC_FETCH_SITE"):
        return bool(site == "same-origin")
    return origin.partition("://")[2].lower() == str(environ.get("HTTP_HOST")).lower()
