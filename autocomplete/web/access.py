"""What a caller may do.

No refusal depends on whether a closed collection exists, so a caller cannot learn its name.
"""

from functools import cached_property
from typing import TYPE_CHECKING, Literal

from autocomplete import lookups
from autocomplete.core.settings import answers_without_a_token, unknown_collection
from autocomplete.errors import DatabaseUnavailableError, UnknownCollectionError
from autocomplete.features.visitors.addresses import visitor_name
from autocomplete.log import log
from autocomplete.runtime import Runtime
from autocomplete.settings import OUTSIDERS_RATE_LIMIT, WebSettings
from autocomplete.web import origins, proxies
from autocomplete.web.callers import ANONYMOUS, Caller, Callers, Environ, Loaders, Right
from autocomplete.web.cors import CorsPolicy
from autocomplete.web.replies import HttpError

if TYPE_CHECKING:
    from autocomplete.web.limiter import RateLimiter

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
        self._known_to_be_unpublished: set[str] = set()
        self._has_seen_hidden_visitors = False

    @cached_property
    def _limiter(self) -> "RateLimiter":
        from autocomplete.web.limiter import RateLimiter  # Its library is slow to import.

        return RateLimiter(self._settings.commit_rate_limit or OUTSIDERS_RATE_LIMIT)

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
        is_closed = not (self._settings.public_commits or caller.has_token)
        if guard == "commit" and "commit" not in caller.rights and is_closed:
            self.require_trusted(caller, "With public_commits off, a commit")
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

    def require_known_bearer(self, environ: Environ) -> None:
        """Refuse with 403, or a back end with a stale token would count as one visitor."""
        if (caller := self.callers.by_bearer(environ)).has_unknown_bearer:
            self.require_trusted(caller, "A commit with a bearer token")

    def authorise(self, environ: Environ, caller: Caller, right: Right, collection: str) -> Caller:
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
            self._require_open(environ, collection, to_commit=right == "commit")
        except UnknownCollectionError:
            self.require_valid_token(caller)
            if caller.names(collection):
                raise _lacks(right) from None
            raise
        return caller.as_anonymous()

    def may_read_section(self, environ: Environ, caller: Caller, collection: str) -> bool:
        """Return True if the caller may get suggestions from one of several collections.

        A request that the host has bound to a tenant reaches others only through its token.
        """
        if caller.tenant and not caller.names(collection):
            return False
        try:
            self.authorise(environ, caller, "suggest", collection)
        except UnknownCollectionError:
            return False
        return True

    def _require_open(self, environ: Environ, name: str, *, to_commit: bool) -> None:
        """Raise the same UnknownCollectionError for a closed collection as for a missing one."""
        runtime = self._runtime
        if self.is_known_open(environ, name):
            return
        try:
            private = runtime.registry.private_setting(name, runtime.timeout, up_to_date=to_commit)
        except DatabaseUnavailableError as error:
            if to_commit:
                runtime.commit_queue.note_failure(error)
            raise
        is_outsider = not origins.is_from_this_machine(environ)
        if answers_without_a_token(name, private, to_outsider=is_outsider):
            return
        if private is None and name not in self._known_to_be_unpublished:
            self._known_to_be_unpublished.add(name)
            log.warning(
                'An outsider asked for "%s", which is not published, and was told that it does '
                'not exist. To publish it, run "autocomplete collections set %s private=false".',
                name,
                name,
            )
        raise unknown_collection(name)

    def is_known_open(self, environ: Environ, name: str) -> bool:
        """Return True if the collection is loaded, and answers this request without a token."""
        registry = self._runtime.registry
        return registry.is_known_public(name) or (
            registry.is_known_not_private(name) and origins.is_from_this_machine(environ)
        )

    def suggesting_may_block(self, environ: Environ, caller: Caller, collection: str) -> bool:
        """Return True if `authorise`, or the look-up after it, may have to read the database."""
        registry = self._runtime.registry
        if caller.may("suggest", collection) or self.is_known_open(environ, collection):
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

    def note_hidden_visitors(self, environ: Environ) -> None:
        """Say once that the commits from a proxy or a back end all count as one visitor's."""
        if not self._has_seen_hidden_visitors:
            self._has_seen_hidden_visitors = True
            log.warning(
                "All commits from %s count as one visitor's, so the guard suggests none of them. "
                "If that is your proxy, have it set the header X-Forwarded-For to the client's "
                "address. If it is your back end, have it send the commit_token, and name the "
                "visitor.",
                self.address(environ),
            )

    def count_commit(self, visitor: str, tenant: str | None, *, by_default: bool) -> None:
        """Count a commit towards the visitor's rate limit, and refuse with 429 past that.

        `by_default` says whether they have a limit even while `commit_rate_limit` is unset. An id
        that a tenant has chosen is limited separately from the same id of another tenant.
        """
        if by_default or self._settings.commit_rate_limit:
            self._limiter.count(f"{tenant}\0{visitor}" if tenant else visitor_name(visitor))
