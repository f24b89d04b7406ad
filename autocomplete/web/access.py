"""What a caller may do.

No refusal depends on whether a private collection exists, so a caller cannot learn its name.
"""

from typing import Literal

from autocomplete.errors import DatabaseUnavailableError, UnknownCollectionError
from autocomplete.model.settings import unknown_collection
from autocomplete.model.visitors import visitor_name
from autocomplete.replicas import lookups
from autocomplete.runtime import Runtime
from autocomplete.settings import WebSettings
from autocomplete.web import proxies
from autocomplete.web.callers import ANONYMOUS, Caller, Callers, Environ, Loaders, Right
from autocomplete.web.cors import CorsPolicy
from autocomplete.web.replies import HttpError

Guard = Right | Literal["open"]
"""The right that a route needs. An open route needs none, and shows nothing of any collection."""


def _unauthorized(message: str) -> HttpError:
    return HttpError(401, message, ("WWW-Authenticate", "Bearer"))


def _lacks(scope: str) -> HttpError:
    return HttpError(403, f'The token lacks the scope "{scope}". Get one that has it.')


class Access:
    """Checks each request in two steps: `admit` before its input is read, and `authorise` after."""

    def __init__(self, settings: WebSettings, runtime: Runtime, loaders: Loaders | None) -> None:
        self.callers = Callers(settings, loaders)
        self.cors = CorsPolicy(settings.cors_origins)
        self._settings, self._runtime = settings, runtime
        self._limiter = None
        if settings.commit_rate_limit:
            from autocomplete.web.limiter import RateLimiter  # Its library is slow to import.

            self._limiter = RateLimiter(settings.commit_rate_limit)

    def admit(self, environ: Environ, guard: Guard) -> Caller:
        """Identify the caller, and check all that does not depend on the collection.

        Raises an HttpError if their token, or the page that they call from, rules the route out.
        """
        if guard == "open":
            return ANONYMOUS
        caller = self.callers.by_bearer(environ)
        # A page that was left open until its token expired still gets public suggestions.
        # If it asks for that in its body, its searches count too, as those of the public.
        may_go_on = guard == "suggest" or (guard == "commit" and self._settings.public_commits)
        if caller.fault and not may_go_on:
            raise _unauthorized(caller.fault)
        if guard == "admin" or guard == "metrics":
            if guard in caller.rights:
                return caller
            if caller.has_token:
                raise _lacks(guard)
            raise _unauthorized('Send the admin_token as "Authorization: Bearer TOKEN".')
        if guard == "trusted":
            self.require_trusted(caller, "This route")
        if guard == "commit" and "commit" not in caller.rights:
            if not self._settings.public_commits and not caller.has_token:
                self.require_trusted(caller, "With public_commits off, a commit")
            if caller.has_unknown_bearer:
                # Otherwise a back end with a stale token would count, unnoticed, as one visitor.
                self.require_trusted(caller, "A commit with a bearer token")
        caller = self.callers.apply_host_loaders(caller)
        if environ["REQUEST_METHOD"] == "POST":
            by_cookie = bool(caller.host_user or caller.tenant)
            self.cors.require_may_write(environ, by_cookie=by_cookie)
        return caller

    @staticmethod
    def require_valid_token(caller: Caller) -> None:
        """Refuse with 401 if the caller has sent a signed token that is invalid or has expired."""
        if caller.fault:
            raise _unauthorized(caller.fault)

    def authorise(self, caller: Caller, right: Right, collection: str) -> Caller:
        """Check that the caller has the right in this collection, or that the public has it.

        Returns the caller as they count there. In a collection that their token does not name, they
        are anonymous.
        """
        if caller.may(right, collection):
            return caller
        is_for_the_public = right == "suggest" or (
            right == "commit" and self._settings.public_commits
        )
        if caller.names(collection) and right != "suggest":
            raise _lacks("admin commit" if right == "trusted" else right)
        if not is_for_the_public:
            raise HttpError(403, "The token does not name this collection. Get one that does.")
        try:
            if not caller.sees_public:
                raise unknown_collection(collection)
            self._require_public(collection, to_commit=right == "commit")
        except UnknownCollectionError:
            self.require_valid_token(caller)
            if caller.names(collection):
                raise _lacks(right) from None
            raise
        return caller.as_anonymous()

    def authorise_section(self, caller: Caller, collection: str) -> None:
        """Check that the caller may get suggestions from one of a request's several collections.

        A request that the host has bound to a tenant reaches others only through its token.
        """
        if caller.tenant and not caller.names(collection):
            raise unknown_collection(collection)
        self.authorise(caller, "suggest", collection)

    def _require_public(self, collection: str, *, to_commit: bool) -> None:
        """Raise the same UnknownCollectionError for a private collection as for a missing one."""
        runtime = self._runtime
        try:
            runtime.registry.require_public(collection, runtime.timeout, up_to_date=to_commit)
        except DatabaseUnavailableError as error:
            if to_commit:
                runtime.commit_queue.note_failure(error)
            raise

    def suggesting_may_block(self, caller: Caller, collection: str) -> bool:
        """Return True if `authorise`, or the look-up after it, may have to read the database."""
        registry = self._runtime.registry
        if caller.may("suggest", collection) or registry.is_known_public(collection):
            return lookups.may_block(registry, collection)
        return registry.may_be_unloaded(collection)

    def require_trusted(self, caller: Caller, what: str) -> None:
        """Refuse with 403 unless the caller is a trusted back end. `what` names what they sent."""
        if "trusted" not in caller.rights:
            unset = "" if self._settings.commit_token else "set commit_token on the server, and "
            raise HttpError(
                403,
                f'{what} needs the commit_token: {unset}send it as "Authorization: Bearer TOKEN".',
            )

    def address(self, environ: Environ) -> str:
        """Return the client's address, as the trusted proxies report it."""
        return proxies.client_address(environ, self._settings.trusted_proxies)

    def count_commit(self, visitor: str, tenant: str | None = None) -> None:
        """Count a commit towards the visitor's rate limit, and refuse with 429 past that.

        An id that a tenant has chosen is limited separately from the same id of another tenant.
        """
        if self._limiter:
            self._limiter.count(f"{tenant}\0{visitor}" if tenant else visitor_name(visitor))
