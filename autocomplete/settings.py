"""A process's settings. `setting_sources` says where they are read from.

Each setting is declared once, here. After a change, run `.venv/bin/python -m docs.tools.reference`
for the manual's tables. The settings of a collection are stored in the database instead; see
`core.settings`.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
)

from autocomplete.core.declarations import process_setting
from autocomplete.core.validation import NAME_PATTERN, describe, split_list
from autocomplete.errors import InvalidInputError


class _UnnamedDatabase(str):
    """The default URL, as a type that tells it from the same URL when somebody has named it."""


DEFAULT_URL: str = _UnnamedDatabase("sqlite:///autocomplete.db")
OUTSIDERS_RATE_LIMIT = "300/minute"

_MIN_SECRET_LENGTH = 32
_Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")]
_EMPTY_IS_NONE = BeforeValidator(lambda value: value or None)
_Secret = Annotated[SecretStr | None, _EMPTY_IS_NONE]
_Optional = Annotated[str | None, _EMPTY_IS_NONE]


def reveal(secret: SecretStr | None) -> str | None:
    """Return the text of a secret, or None if it is not set."""
    return secret.get_secret_value() if secret else None


class _StrictModel(BaseModel):
    """Settings that cannot be changed, and that refuse unknown names and infinite numbers."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class HistorySettings(_StrictModel):
    """The keyword arguments of `Autocomplete`."""

    auto_migrate: bool = process_setting(
        True, "If true, opening a new or older database upgrades it."
    )
    collections: Annotated[list[_Name] | None, BeforeValidator(split_list)] = process_setting(
        None,
        "The collections that this process loads and serves; see [many "
        "collections](../concepts/caches.md#many-collections).",
        default_in_words="all",
    )
    commit_timeout: float = process_setting(5, "Seconds before a write fails.", gt=0, le=3600)
    max_waiting_commits: int = process_setting(
        256, "How many commits may wait in one process. More are refused at once.", ge=1, le=10_000
    )
    max_queued_commits: int = process_setting(
        10_000,
        "How many commits [`commit_later`](../concepts/guarantees.md#queued-commits) may hold in "
        "one process. More are dropped.",
        ge=1,
        le=1_000_000,
    )
    max_stale_seconds: float = process_setting(
        1,
        "The longest that another process's change takes to be suggested here; see "
        "[polling](../concepts/caches.md#polling).",
        ge=0.05,
        le=300,
    )
    feed_retention: float = process_setting(
        600,
        "Seconds for which a deletion is kept on record for other processes. A worker that falls "
        "further behind rebuilds its cache, so keep this above your start-up time.",
        ge=1,
        le=30 * 86_400,
    )
    visitor_secret: _Secret = process_setting(
        None,
        "A secret that is mixed into visitors' hashes. Give the same to every process, commands "
        "too.",
    )
    new_collections_from: Annotated[_Name | None, _EMPTY_IS_NONE] = process_setting(
        None,
        "The collection whose settings and rules a [new name](../guides/tenants.md) gets.",
    )
    cache_dir: Annotated[Path | None, _EMPTY_IS_NONE] = process_setting(
        None,
        "The folder of the [cache files](../concepts/caches.md#cache-files). In a config file, it "
        "is relative to that file.",
        default_in_words="by the database",
    )


class WebSettings(_StrictModel):
    """The keyword arguments of `create_blueprint`."""

    admin_token: _Secret = process_setting(
        None, "The secret that admins send. Setting it switches on `/admin` and `/metrics`."
    )
    commit_token: _Secret = process_setting(
        None, "The secret by which your own back end shows that it is trusted."
    )
    token_secret: _Secret = process_setting(
        None,
        "Signs [tokens](http.md#tokens), and switches on `/admin` and `/metrics` for them. It "
        "needs at least 32 characters.",
    )
    previous_token_secret: _Secret = process_setting(
        None,
        "Works like `token_secret`, so that older tokens stay valid while you replace that secret.",
    )
    public_commits: bool = process_setting(
        True, "If false, every commit needs the `commit_token`, or a token with that scope."
    )
    commit_rate_limit: _Optional = process_setting(
        None,
        "The limit for each visitor in each worker, as in `20/minute;300/day`. A worker "
        "remembers the 100,000 latest visitors.",
        default_in_words=f"`{OUTSIDERS_RATE_LIMIT}`, for outsiders only",
    )
    trusted_proxies: Annotated[int, Field(ge=0)] | None = process_setting(
        None,
        "How many [proxies](server.md#behind-a-proxy) append to `X-Forwarded-For`.",
        default_in_words="those with a private address",
    )
    cors_origins: Annotated[list[str], BeforeValidator(split_list)] = process_setting(
        [], "The sites that may call from a browser, or `*`."
    )
    home_page: bool = process_setting(
        True, "If true, a page on which to try the search box is served at `/`."
    )
    search_url: _Optional = process_setting(
        None, "Your results page, with `{searchTerms}`. It switches on `/opensearch.xml`."
    )
    suggest_max_age: int = process_setting(
        0,
        "Seconds for which a browser or [a CDN](server.md#behind-a-cdn) may keep a public "
        "collection's suggestions.",
        ge=0,
        le=86_400,
    )

    @field_validator("admin_token", "commit_token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        """Refuse a token that could not be sent in an Authorization header."""
        if token and not re.fullmatch("[!-~]+", token.get_secret_value()):
            raise ValueError("use only visible ASCII characters, without spaces")
        return token

    @field_validator("token_secret", "previous_token_secret")
    @classmethod
    def _cannot_be_guessed(cls, secret: SecretStr | None) -> SecretStr | None:
        """Refuse a short secret, as whoever holds a token can try secrets against it offline."""
        if secret and len(secret) < _MIN_SECRET_LENGTH:
            raise ValueError(
                f'use at least {_MIN_SECRET_LENGTH} characters: "openssl rand -hex 32"'
            )
        return secret

    @property
    def token_secrets(self) -> list[str]:
        """The secrets that may have signed a valid token, with the current one first."""
        both = (self.token_secret, self.previous_token_secret)
        return [secret.get_secret_value() for secret in both if secret]

    @property
    def has_admins(self) -> bool:
        """True if some token can grant admin rights, which switches on the admin routes."""
        return bool(self.admin_token or self.token_secrets)

    @field_validator("commit_rate_limit")
    @classmethod
    def _is_a_rate(cls, rate: str | None) -> str | None:
        """Refuse a rate limit that the rate limiter could not parse."""
        if rate is None:
            return None
        import limits  # Here, since it is slow to import and few need it.

        try:
            limits.parse_many(rate)
        except ValueError:
            raise ValueError('write it like "30/minute" or "30/minute;500/day"') from None
        return rate

    @field_validator("cors_origins")
    @classmethod
    def _are_origins(cls, origins: list[str]) -> list[str]:
        """Return the origins as a browser sends them: in lower case, without a default port."""
        origins = [origin.lower().rstrip("/") for origin in origins]
        if not all(re.fullmatch(r"\*|[a-z][a-z+-]*://[\w.:\[\]-]+", each) for each in origins):
            raise ValueError('write each like "https://shop.example", without a path')
        return [re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", each) for each in origins]

    @field_validator("search_url")
    @classmethod
    def _has_a_place_for_the_search(cls, url: str | None) -> str | None:
        """Refuse a URL that is not HTTP, or lacks the placeholder for the search."""
        if url and not re.fullmatch(r"https?://\S*\{searchTerms\}\S*", url):
            raise ValueError('write it like "https://shop.example/search?q={searchTerms}"')
        return url


class Settings(HistorySettings, WebSettings):
    """All settings of a process: those of the library and the routes, and those of commands."""

    database_url: str = process_setting(
        DEFAULT_URL,
        "A SQLite file, or `postgresql://user:password@host/name`, which needs the extra "
        "`postgres`.",
        repr=False,
    )
    seeds_dir: Path = process_setting(
        Path("seeds"),
        "The folder of seed revisions. In a config file, it is relative to that file.",
    )
    host: str = process_setting("127.0.0.1", "The address on which `serve` listens.")
    port: int = process_setting(8000, "The port on which `serve` listens.", ge=1, le=65_535)
    workers: int = process_setting(1, "How many worker processes `serve` runs.", ge=1, le=256)
    log_level: Literal["debug", "info", "warning", "error"] = process_setting(
        "info", "How much `serve` logs: `debug`, `info`, `warning` or `error`."
    )
    log_format: Literal["text", "json"] = process_setting(
        "text",
        "How `serve` logs. With `json`, each line is an object with `time`, `level`, `logger`, "
        "`pid` and `message`.",
    )

    def part(self, model: type[BaseModel]) -> dict[str, Any]:
        """Return the values of the settings that `model` declares, as keyword arguments."""
        return {name: getattr(self, name) for name in model.model_fields}


M = TypeVar("M", bound=BaseModel)


def validate(model: type[M], values: Mapping[str, Any]) -> M:
    """Return the values as a model, or raise InvalidInputError for the first that is invalid."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InvalidInputError(describe(error, model.model_fields, "setting")) from None


def new_default_file(database: object) -> Path | None:
    """Return the path of the default SQLite file, if no database is named and that file is new."""
    path = Path(DEFAULT_URL.removeprefix("sqlite:///"))
    return path.absolute() if isinstance(database, _UnnamedDatabase) and not path.exists() else None


def refuse_if_meant_for_another(database: object) -> None:
    """Raise InvalidInputError if the default SQLite file would be created beside a DATABASE_URL.

    Hosting platforms set that variable, which we do not read, and often wipe local files at each
    start. The history would then be lost unnoticed.
    """
    if os.environ.get("DATABASE_URL") and new_default_file(database):
        raise InvalidInputError(
            "DATABASE_URL is set, but no database is named, and a new SQLite file may not outlast "
            "a restart here. Set database_url, or AUTOCOMPLETE_DATABASE_URL, to the database that "
            f'you mean. For the file, that is "{DEFAULT_URL}".'
        )
