"""Identifying a caller, by their bearer token or by the host app's loaders."""

import hmac
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

from pydantic import SecretStr

from autocomplete.actors import acting
from autocomplete.core.text import check_label
from autocomplete.errors import InvalidInputError
from autocomplete.settings import WebSettings

Environ = Mapping[str, Any]
Loader = Callable[[], str | int | None]
Right = Literal["suggest", "commit", "trusted", "admin", "metrics"]
"""A token's scopes, and the right to be believed about visitors, counts, results and new tags."""

_TOKENS_KEPT = 4096


@dataclass(frozen=True, slots=True)
class Caller:
    """Who has sent a request, and what they may do."""

    rights: frozenset[str] = frozenset()
    collections: frozenset[str] | None = frozenset()
    """The collections in which those rights hold. None stands for all of them."""
    user: str | None = None
    has_token: bool = False
    """Whether they sent a valid signed token."""
    fault: str | None = None
    """What is wrong with the signed token that was sent."""
    has_unknown_bearer: bool = False
    """Whether they sent a bearer token that is neither one of ours nor a signed one."""
    tenant: str | None = None
    """The collection that the host has bound the request to."""
    sees_public: bool = True
    """False if the host's collection loader has given the request no collection at all."""
    host_user: str | None = None
    """The user that the host's user loader named."""
    closed_sections: frozenset[str] = frozenset()
    """Those of the request's `sections` that they may not read, or that do not exist."""

    def names(self, collection: str) -> bool:
        """Return True if the caller's rights extend to this collection."""
        return self.collections is None or collection in self.collections

    def may(self, right: Right, collection: str) -> bool:
        return right in self.rights and self.names(collection)

    def as_anonymous(self) -> "Caller":
        """Return the caller without their token, for a collection that it does not name."""
        return (
            Caller(user=self.host_user, host_user=self.host_user) if self.host_user else ANONYMOUS
        )

    def acting(self) -> AbstractContextManager[None]:
        """Attribute the changes within a `with` block to this caller, in the audit trail."""
        if self.has_token:
            return acting("token", self.user or "a token without a user")
        if self.is_operator:
            return acting("admin_token", "admin token")
        return acting("commit_token", "commit token")

    @property
    def speaks_for_the_owner(self) -> bool:
        """Whether their token is the `admin_token`, or makes them a trusted back end."""
        return "trusted" in self.rights or self.is_operator

    @property
    def is_operator(self) -> bool:
        """Whether they sent the `admin_token`, as opposed to the admin token of one tenant."""
        return "admin" in self.rights and self.collections is None


ANONYMOUS = Caller()


@dataclass
class Loaders:
    """The functions by which a host app says who a request's user and tenant are."""

    user: Loader | None = None
    collection: Loader | None = None


def _equals(given: str, token: SecretStr | None) -> bool:
    """Compare a bearer token with one of ours, in constant time."""
    sent = given.encode(errors="backslashreplace")
    return token is not None and hmac.compare_digest(sent, token.get_secret_value().encode())


class Callers:
    """Identifies callers. It remembers recent signed tokens, since checking one is slow."""

    def __init__(self, settings: WebSettings, loaders: Loaders | None = None) -> None:
        self._settings, self._loaders = settings, loaders
        self._secrets = settings.token_secrets
        self._as_the_public = {"suggest", "commit"} if settings.public_commits else {"suggest"}
        self._remembered = lru_cache(_TOKENS_KEPT)(self._read)

    def by_bearer(self, environ: Environ) -> Caller:
        """Return the caller that the request's `Authorization` header shows. It never raises."""
        if not (header := environ.get("HTTP_AUTHORIZATION")):
            return ANONYMOUS
        scheme, _, given = header.partition(" ")
        if scheme.lower() != "bearer":
            return ANONYMOUS
        settings, given = self._settings, given.strip()
        rights: set[str] = set()
        if _equals(given, settings.admin_token):
            rights |= {"admin", "metrics", *self._as_the_public}
        if _equals(given, settings.commit_token):
            rights |= {"suggest", "commit", "trusted"}
        if rights:
            return Caller(frozenset(rights), None)
        if not self._secrets or given.count(".") != 2:
            return Caller(has_unknown_bearer=bool(self._secrets or settings.commit_token))
        try:
            caller, expires_at = self._remembered(given)
            return caller if time.time() < expires_at else self._read(given)[0]
        except InvalidInputError as error:
            return Caller(fault=str(error))

    def _read(self, token: str) -> tuple[Caller, float]:
        """Check a signed token, and return its caller and the time at which it expires."""
        from autocomplete.features.tenants.tokens import read_token

        claims = read_token(token, self._secrets)
        rights = set(claims.scopes)
        if "admin" in rights:
            rights |= {"suggest", "trusted"} if "commit" in rights else {"suggest"}
        caller = Caller(frozenset(rights), claims.collections, claims.user, has_token=True)
        return caller, claims.expires_at

    def apply_host_loaders(self, caller: Caller) -> Caller:
        """Add what the host's loaders say: the signed-in user, and the request's collection."""
        if (loaders := self._loaders) is None:
            return caller
        caller = self.with_host_user(caller)
        if loaders.collection is None:
            return caller
        if (tenant := loaders.collection()) is None:
            return replace(caller, sees_public=False)
        name = str(tenant)
        if not caller.names(name):
            rights, only = frozenset(self._as_the_public), frozenset([name])
            caller = Caller(rights, only, caller.host_user, host_user=caller.host_user)
        return replace(caller, tenant=name)

    def with_host_user(self, caller: Caller) -> Caller:
        """Add the signed-in user that the host's loader names. A token's own user comes first."""
        if not (self._loaders and self._loaders.user) or (user := self._loaders.user()) is None:
            return caller
        host_user = check_label(str(user), "user")
        return replace(caller, user=caller.user or host_user, host_user=host_user)
