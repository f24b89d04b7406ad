"""Cross-origin requests: which other sites' pages may call the routes."""

from collections.abc import Iterable

from autocomplete.web.callers import Environ
from autocomplete.web.replies import Headers, HttpError


class CorsPolicy:
    """Applies the setting `cors_origins`."""

    def __init__(self, listed: Iterable[str]) -> None:
        self._listed = frozenset(listed)

    def require_may_write(self, environ: Environ, *, by_cookie: bool) -> None:
        """Refuse with 403 a write from a page whose origin is neither our own nor listed.

        `by_cookie` says that the host has identified the caller. A browser sends the host's cookie
        from any site, so "*" does not cover such a caller.
        """
        origin = environ.get("HTTP_ORIGIN")
        if origin is None or origin in self._listed or _is_own(environ, origin):
            return
        if by_cookie or "*" not in self._listed:
            raise HttpError(403, "This origin may not commit. Add it to the cors_origins setting.")

    def headers(self, environ: Environ) -> Headers:
        """Return the CORS headers for the answer to this request."""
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
    """Return True if the request comes from a page of this very site."""
    # A proxy may have rewritten Host, but the browser knows.
    if site := environ.get("HTTP_SEC_FETCH_SITE"):
        return bool(site == "same-origin")
    return origin.partition("://")[2].lower() == str(environ.get("HTTP_HOST")).lower()
