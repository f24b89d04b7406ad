"""What a caller may do. No refusal depends on whether a private collection exists."""

from typing import Literal

from autocomplete.errors import UnknownCollectionError
from autocomplete.inside import Inside
from autocomplete.model.settings import unknown_collection
from autocomplete.model.visitors import visitor_name
from autocomplete.settings import WebSettings
from autocomplete.web import proxies
from autocomplete.web.callers import ANONYMOUS, Caller, Callers, Environ, Loaders, Right
from autocomplete.web.cors import CorsPolicy
from autocomplete.web.replies import HttpError

Guard = Right | Literal["open"]
"""The right that a route needs. An open one shows nothing of any collection."""


def _unauthorized(message: str) -> HttpError:
    return HttpError(401, message, ("WWW-Authenticate", "Bearer"))


def _lacks(scope: str) -> HttpError:
    return HttpError(403, f'The token lacks the scope "{scope}". Get one that has it.')


class Access:
    def __init__(self, settings: WebSettings, inside: Inside, loaders: Loaders | None) -> None:
        self.callers = Callers(settings, loaders)
        self.origins = CorsPolicy(settings.cors_origins)
        self._settings, self._inside = settings, inside
        self._limiter = None
        if settings.commit_rate_limit:
            from autocomplete.web.limiter import RateLimiter  # Its library is slow to import.

            self._limiter = RateLimiter(settings.commit_rate_limit)

    def admit(self, environ: Environ, guard: Guard) -> Caller:
        """What can be checked before the body is read."""
        if guard == "open":
            return ANONYMOUS
        caller = self.callers.by_bearer(environ)
        if caller.fault and guard != "suggest":  # A page that was left open keeps its suggestions.
            raise _unauthorized(caller.fault)
        if guard == "admin" or guard == "metrics":
            if guard in caller.rights:
                return caller
            if caller.has_token:
                raise _lacks(guard)
            raise _unauthorized('Send the admin_token as "Authorization: Bearer TOKEN".')
        if guard == "vouch":
            self.require_vouching(caller, "This route")
        if guard == "commit" and "commit" not in caller.rights:
            if not self._settings.public_commits and not caller.has_token:
                self.require_vouching(caller, "With public_commits off, a commit")
            if caller.has_unknown_bearer:
                # Otherwise a back end with a stale token would count, unnoticed, as one visitor.
                self.require_vouching(caller, "A commit with a bearer token")
        caller = self.callers.apply_host_loaders(caller)
        if environ["REQUEST_METHOD"] == "POST":
            by_cookie = bool(caller.host_user or caller.tenant)
            self.origins.require_may_write(environ, by_cookie=by_cookie)
        return caller

    def authorise(self, caller: Caller, right: Right, collection: str) -> Caller:
        """Returns the caller as far as they count in this collection."""
        if caller.may(right, collection):
            return caller
        is_for_the_public = right == "suggest" or (
            right == "commit" and self._settings.public_commits
        )
        if caller.names(collection) and right != "suggest":
            raise _lacks("admin commit" if right == "vouch" else right)
        if not is_for_the_public:
            raise HttpError(403, "The token does not name this collection. Get one that does.")
        try:
            if not caller.sees_public:
                raise unknown_collection(collection)
            self._inside.require_public(collection, to_commit=right == "commit")
        except UnknownCollectionError:
            if caller.fault:
                raise _unauthorized(caller.fault) from None
            if caller.names(collection):
                raise _lacks(right) from None
            raise
        return caller.as_anonymous()

    def would_wait(self, caller: Caller, right: Right, collection: str) -> bool:
        """Whether `authorise`, or a look-up after it, may have to read the database."""
        if self._inside.is_known_public(collection):
            return False
        if caller.may(right, collection):
            return self._inside.must_load(collection)
        return right == "commit" or self._inside.may_be_unloaded(collection)

    def require_vouching(self, caller: Caller, what: str) -> None:
        if "vouch" not in caller.rights:
            unset = "" if self._settings.commit_token else "set commit_token on the server, and "
            raise HttpError(
                403,
                f'{what} needs the commit_token: {unset}send it as "Authorization: Bearer TOKEN".',
            )

    def address(self, environ: Environ) -> str:
        return proxies.client_address(environ, self._settings.trusted_proxies)

    def count_commit(self, visitor: str, tenant: str | None = None) -> None:
        """An id that a tenant has chosen is limited apart from the same id of another."""
        if self._limiter:
            self._limiter.count(f"{tenant}\0{visitor}" if tenant else visitor_name(visitor))
