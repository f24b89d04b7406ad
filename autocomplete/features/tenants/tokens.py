"""Signed tokens that let a browser or a tenant reach some collections.

A token is a JWT signed with HS256, so a host in any language can mint one with the shared secret.
The service stores nothing about tokens: each is valid until it expires or its secret is replaced.
"""

import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import jwt

from autocomplete.core.settings import check_name
from autocomplete.core.text import as_list, check_label
from autocomplete.errors import InvalidInputError

SCOPES = ("suggest", "commit", "admin", "metrics")

_ALGORITHM = "HS256"
_CLOCK_SKEW = 30
"""How many seconds the minting host's clock may be ahead of ours, for the claim "nbf"."""
_MILLISECONDS_FROM = 10**12
"""An "exp" from here on is taken to be in milliseconds by mistake. As seconds this value is in the
year 33658, and as milliseconds it is in 2001.
"""


class Claims(NamedTuple):
    """What a valid token grants, to whom, and until when."""

    collections: frozenset[str]
    scopes: frozenset[str]
    user: str | None
    expires_at: float


def make_token(
    secret: str,
    collections: str | Iterable[str],
    *,
    user: str | int | None = None,
    scope: str = "suggest commit",
    expires_in: float = 3600,
) -> str:
    """Return a JWT to send as a bearer token. `secret` is the server's `token_secret`.

    `collections` is the name or names that the token reaches, and `user` is the id of the signed-in
    user whom it is for. `scope` is any of suggest, commit, admin and metrics, with spaces between
    them. `expires_in` is the token's lifetime in seconds.

        token = make_token(secret, "shop", user=42, expires_in=600)

    Raises InvalidInputError if the secret is empty, or a name, scope, user or lifetime is invalid.
    """
    if not secret or not isinstance(secret, str):
        raise InvalidInputError("A token needs a secret. Give the server's token_secret.")
    if not isinstance(scope, str) or not scope.split() or not set(scope.split()) <= set(SCOPES):
        raise InvalidInputError(f"The scopes are {', '.join(SCOPES)}. Put spaces between them.")
    now = time.time()
    if not abs(expires_in) < _MILLISECONDS_FROM - now:  # Written so that NaN fails too.
        raise InvalidInputError(
            "expires_in is out of range. Give the token's lifetime in seconds, such as 3600."
        )
    claims = {
        "collections": [check_name(name) for name in as_list(collections)],
        "scope": " ".join(scope.split()),
        "exp": int(now + expires_in),
    }
    if user is not None:
        claims["sub"] = check_label(str(user), "user")
    return jwt.encode(claims, secret, _ALGORITHM)


def read_token(token: str, secrets: Sequence[str]) -> Claims:
    """Return a token's claims.

    Raises InvalidInputError unless one of the secrets has signed it, and it is valid now.
    """
    # "iat" grants nothing, and a minting host whose clock is ahead would fail its check.
    options: Any = {"require": ["exp"], "verify_iat": False}
    for secret in secrets:
        try:
            claims = jwt.decode(token, secret, [_ALGORITHM], options, leeway=_CLOCK_SKEW)
        except jwt.InvalidSignatureError:
            continue
        except jwt.ExpiredSignatureError:
            raise _expired() from None
        except jwt.MissingRequiredClaimError:
            raise InvalidInputError('The token lacks the claim "exp". Add it.') from None
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError, RecursionError):
            raise InvalidInputError(
                f'The token is not a valid {_ALGORITHM} JWT. Its "sub" must be a string, "exp" a '
                'number and "nbf" a past time in seconds, and it may have no "aud".'
            ) from None
        expires_at = _checked_expiry(int(claims["exp"]))
        names, scope, user = claims.get("collections"), claims.get("scope"), claims.get("sub")
        if not isinstance(names, list) or not isinstance(scope, str):
            raise InvalidInputError('The token needs "collections", a list, and "scope", a string.')
        return Claims(
            frozenset(map(check_name, names)),
            frozenset(scope.split()).intersection(SCOPES),
            user if user is None else check_label(user, "token's sub"),
            expires_at,
        )
    raise InvalidInputError("The token's signature is wrong. Sign it with the token_secret.")


def _checked_expiry(expires_at: int) -> int:
    """Return the claim "exp" if it is a future time in seconds, or raise InvalidInputError."""
    if expires_at >= _MILLISECONDS_FROM:
        raise InvalidInputError(
            'The token\'s "exp" looks like milliseconds, so it would never expire. Give seconds '
            "since 1970; in JavaScript, Math.floor(Date.now() / 1000) + 3600."
        )
    if expires_at <= time.time():  # PyJWT's leeway is meant for "nbf", but also extends "exp".
        raise _expired()
    return expires_at


def _expired() -> InvalidInputError:
    return InvalidInputError("The token has expired. Get a new one.")
