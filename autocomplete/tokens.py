"""Signed tokens that let a browser or a tenant reach some collections."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import jwt

from autocomplete.errors import InvalidInputError
from autocomplete.model.settings import check_name
from autocomplete.model.text import check_label, listed

SCOPES = ("suggest", "commit", "admin", "metrics")

_ALGORITHM = "HS256"


class Claims(NamedTuple):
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
    """A JWT to send as a bearer token. `secret` is the server's `token_secret`.

    `scope` is any of suggest, commit, admin and metrics, with spaces between them.
    """
    if not secret or not isinstance(secret, str):
        raise InvalidInputError("A token needs a secret. Give the server's token_secret.")
    if not isinstance(scope, str) or not scope.split() or not set(scope.split()) <= set(SCOPES):
        raise InvalidInputError(f"The scopes are {', '.join(SCOPES)}. Put spaces between them.")
    claims = {
        "collections": [check_name(name) for name in listed(collections)],
        "scope": " ".join(scope.split()),
        "exp": int(time.time() + expires_in),
    }
    if user is not None:
        claims["sub"] = check_label(str(user), "user")
    return jwt.encode(claims, secret, _ALGORITHM)


def read_token(token: str, secrets: Sequence[str]) -> Claims:
    """Raises InvalidInputError unless one of the secrets has signed it, and it holds now."""
    for secret in secrets:
        try:
            # "iat" grants nothing, and a minting host whose clock is ahead would fail its check.
            claims = jwt.decode(
                token, secret, [_ALGORITHM], {"require": ["exp"], "verify_iat": False}
            )
        except jwt.InvalidSignatureError:
            continue
        except jwt.ExpiredSignatureError:
            raise InvalidInputError("The token has expired. Get a new one.") from None
        except jwt.MissingRequiredClaimError:
            raise InvalidInputError('The token lacks the claim "exp". Add it.') from None
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError, RecursionError):
            raise InvalidInputError(
                f'The token is no valid {_ALGORITHM} JWT. Its "sub" must be a string, "exp" a '
                'number and "nbf" past, and it may have no "aud".'
            ) from None
        names, scope, user = claims.get("collections"), claims.get("scope"), claims.get("sub")
        if not isinstance(names, list) or not isinstance(scope, str):
            raise InvalidInputError('The token needs "collections", a list, and "scope", a string.')
        return Claims(
            frozenset(map(check_name, names)),
            frozenset(scope.split()).intersection(SCOPES),
            user if user is None else check_label(user, "token's sub"),
            int(claims["exp"]),
        )
    raise InvalidInputError("The token's signature is wrong. Sign it with the token_secret.")
