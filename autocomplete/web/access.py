"""Who is calling, and what they may do: tokens, origins, visitors and the rate limit."""

import hmac
from collections.abc import Mapping
from typing import Any

from pydantic import SecretStr

from autocomplete.model.visitors import visitor_name
from autocomplete.settings import WebSettings
from autocomplete.web import proxies
from autocomplete.web.replies import Headers, Refusal

Environ = Mapping[str, Any]


def _bearer(environ: Environ) -> bytes | None:
    scheme, _, given = str(environ.get("HTTP_AUTHORIZATION", "")).partition(" ")
    return given.strip().encode(errors="backslashreplace") if scheme.lower() == "bearer" else None


def _bears(environ: Environ, token: SecretStr | None) -> bool:
    given = _bearer(environ)
    if token is None or given is None:
        return False
    return hmac.compare_digest(given, token.get_secret_value().encode())


class Access:
    def __init__(self, settings: WebSettings) -> None:
        self._settings = settings
        self._origins = frozenset(settings.cors_origins)
        self._limiter = None
        if settings.commit_rate_limit:
            from autocomplete.web.limiter import RateLimiter  # Its library is slow to import.

            self._limiter = RateLimiter(settings.commit_rate_limit)

    def require_admin(self, environ: Environ) -> None:
        if not _bears(environ, self._settings.admin_token):
            raise Refusal(
                401,
                'Send the admin_token as "Authorization: Bearer TOKEN".',
                ("WWW-Authenticate", "Bearer"),
            )

    def is_trusted(self, environ: Environ) -> bool:
        return _bears(environ, self._settings.commit_token)

    def require_trusted(self, environ: Environ, what: str) -> None:
        if not self.is_trusted(environ):
            unset = "" if self._settings.commit_token else "set commit_token on the server, and "
            raise Refusal(
                403,
                f'{what} needs the commit_token: {unset}send it as "Authorization: Bearer TOKEN".',
            )

    def require_may_commit(self, environ: Environ) -> None:
        if not self._settings.public_commits:
            self.require_trusted(environ, "With public_commits off, a commit")
        elif self._settings.commit_token and _bearer(environ) is not None:
            # Otherwise a back end with a stale token would count, unnoticed, as one visitor.
            self.require_trusted(environ, "A commit with a bearer token")
        origin = environ.get("HTTP_ORIGIN")
        if origin is not None and not self._allows(origin) and not self._is_own(environ, origin):
            raise Refusal(403, "This origin may not commit. Add it to the cors_origins setting.")

    def _allows(self, origin: str) -> bool:
        return origin in self._origins or "*" in self._origins

    def _is_own(self, environ: Environ, origin: str) -> bool:
        # A proxy may have rewritten Host, but the browser knows.
        if site := environ.get("HTTP_SEC_FETCH_SITE"):
            return bool(site == "same-origin")
        return origin.partition("://")[2].lower() == str(environ.get("HTTP_HOST")).lower()

    def cors_headers(self, environ: Environ) -> Headers:
        if not self._origins:
            return []
        headers = [("Vary", "Origin")]
        if (origin := environ.get("HTTP_ORIGIN")) and self._allows(origin):
            headers += [
                ("Access-Control-Allow-Origin", origin if origin in self._origins else "*"),
                ("Access-Control-Expose-Headers", "Retry-After"),
            ]
            if environ["REQUEST_METHOD"] == "OPTIONS":
                headers += [
                    ("Access-Control-Allow-Methods", "GET, POST"),
                    ("Access-Control-Allow-Headers", "*, Authorization, Content-Type"),
                    ("Access-Control-Max-Age", "3600"),
                ]
        return headers

    def address(self, environ: Environ) -> str:
        return proxies.client_address(environ, self._settings.trusted_proxies)

    def count_commit(self, visitor: str) -> None:
        if self._limiter:
            self._limiter.count(visitor_name(visitor))
