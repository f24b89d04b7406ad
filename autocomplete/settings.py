"""A process's settings. Flags beat variables, which beat the TOML file, which beats defaults."""

import os
import re
import tomllib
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

from autocomplete.errors import InvalidInputError
from autocomplete.log import log
from autocomplete.model.settings import NAME_PATTERN, CollectionSettings
from autocomplete.model.validation import describe, describe_unknown, split_list

DEFAULT_URL = "sqlite:///autocomplete.db"

_LEAST_SECRET = 32
_PREFIX = "AUTOCOMPLETE_"
_SECRETS = (
    "database_url",
    "admin_token",
    "commit_token",
    "token_secret",
    "previous_token_secret",
    "visitor_secret",
)
# What Kubernetes sets for a service called "autocomplete" or "autocomplete-...".
_SERVICE_LINK = re.compile(
    r"(\w+_)?(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?)=.*"
    r"|(\w+_)?PORT=(tcp|udp|sctp)://.*"
)
_Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")]
_Secret = Annotated[SecretStr | None, BeforeValidator(lambda value: value or None)]
_Optional = Annotated[str | None, BeforeValidator(lambda value: value or None)]


def reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class HistorySettings(_Model):
    """The keyword arguments of `Autocomplete`."""

    auto_migrate: bool = True
    collections: Annotated[list[_Name] | None, BeforeValidator(split_list)] = None
    commit_timeout: float = Field(5, gt=0, le=3600)
    max_waiting_commits: int = Field(256, ge=1, le=10_000)
    feed_retention: float = Field(600, ge=1, le=30 * 86_400)
    visitor_secret: _Secret = None
    new_collections_from: Annotated[_Name | None, BeforeValidator(lambda v: v or None)] = None
    cache_dir: Annotated[Path | None, BeforeValidator(lambda value: value or None)] = None


class WebSettings(_Model):
    """The keyword arguments of `create_blueprint`."""

    admin_token: _Secret = None
    commit_token: _Secret = None
    token_secret: _Secret = None
    previous_token_secret: _Secret = None
    public_commits: bool = True
    commit_rate_limit: _Optional = None
    trusted_proxies: int = Field(0, ge=0)
    cors_origins: Annotated[list[str], BeforeValidator(split_list)] = []
    home_page: bool = True
    search_url: _Optional = None
    suggest_max_age: int = Field(0, ge=0, le=86_400)

    @field_validator("admin_token", "commit_token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        if token and not re.fullmatch("[!-~]+", token.get_secret_value()):
            raise ValueError("use only visible ASCII characters, without spaces")
        return token

    @field_validator("token_secret", "previous_token_secret")
    @classmethod
    def _cannot_be_guessed(cls, secret: SecretStr | None) -> SecretStr | None:
        """Whoever holds one token can try secrets against it, unseen and at any rate."""
        if secret and len(secret) < _LEAST_SECRET:
            raise ValueError(f'use at least {_LEAST_SECRET} characters: "openssl rand -hex 32"')
        return secret

    @property
    def token_secrets(self) -> list[str]:
        both = (self.token_secret, self.previous_token_secret)
        return [secret.get_secret_value() for secret in both if secret]

    @property
    def has_admins(self) -> bool:
        return bool(self.admin_token or self.token_secrets)

    @field_validator("commit_rate_limit")
    @classmethod
    def _is_a_rate(cls, rate: str | None) -> str | None:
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
        origins = [origin.lower().rstrip("/") for origin in origins]
        if not all(re.fullmatch(r"\*|[a-z][a-z+-]*://[\w.:\[\]-]+", each) for each in origins):
            raise ValueError('write each like "https://shop.example", without a path')
        return [re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", each) for each in origins]

    @field_validator("search_url")
    @classmethod
    def _has_a_place_for_the_search(cls, url: str | None) -> str | None:
        if url and not re.fullmatch(r"https?://\S*\{searchTerms\}\S*", url):
            raise ValueError('write it like "https://shop.example/search?q={searchTerms}"')
        return url


class Settings(HistorySettings, WebSettings):
    database_url: str = Field(DEFAULT_URL, repr=False)
    seeds_dir: Path = Path("seeds")
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=1, le=65_535)
    workers: int = Field(1, ge=1, le=256)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["text", "json"] = "text"

    def part(self, model: type[BaseModel]) -> dict[str, Any]:
        return {name: getattr(self, name) for name in model.model_fields}


M = TypeVar("M", bound=BaseModel)


def validate(model: type[M], values: Mapping[str, Any]) -> M:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InvalidInputError(describe(error, model.model_fields, "setting")) from None


def load_settings(config: str | Path | None = None, **flags: Any) -> Settings:
    """Flags that are None count as not given."""
    variables = {
        name.removeprefix(_PREFIX).lower(): value
        for name, value in os.environ.items()
        if name.startswith(_PREFIX) and not _SERVICE_LINK.fullmatch(f"{name}={value}")
    }
    config = config or variables.get("config")
    variables.pop("config", None)
    for name in _SECRETS:
        if path := variables.pop(f"{name}_file", None):
            variables[name] = _read_secret(name, Path(path), variables.get(name))
    for name in variables.keys() - Settings.model_fields.keys():
        known = [_PREFIX + each.upper() for each in Settings.model_fields]
        known += [f"{_PREFIX}{each.upper()}_FILE" for each in _SECRETS]
        raise InvalidInputError(
            _misplaced(name) or describe_unknown(_PREFIX + name.upper(), known, "variable")
        )
    given = {name: value for name, value in flags.items() if value is not None}
    return validate(Settings, (_read_file(Path(config)) if config else {}) | variables | given)


def _read_secret(name: str, path: Path, also_given: str | None) -> str:
    variable = _PREFIX + name.upper()
    if also_given:
        raise InvalidInputError(f"Both {variable} and {variable}_FILE are set. Unset one.")
    try:
        secret = path.read_text(encoding="utf-8-sig").rstrip("\r\n")
    except (OSError, UnicodeError) as error:
        # Without the path: it may be the secret itself, put there by mistake.
        cause = getattr(error, "strerror", "It is not UTF-8")
        raise InvalidInputError(
            f"Cannot read the file that {variable}_FILE names: {cause}. Check its path and mode."
        ) from None
    if not secret:
        raise InvalidInputError(f"The file that {variable}_FILE names is empty. Fill it in.")
    return secret


def warn_if_meant_for_another(database: object) -> None:
    """Hosting platforms set DATABASE_URL, and often wipe local files at each start."""
    path = Path(DEFAULT_URL.removeprefix("sqlite:///"))
    if database == DEFAULT_URL and os.environ.get("DATABASE_URL") and not path.exists():
        log.warning(
            "DATABASE_URL is set, but is not read: the history goes to the new SQLite file %s. "
            "To use that database instead, give it as database_url or AUTOCOMPLETE_DATABASE_URL.",
            path.absolute(),
        )


def _misplaced(name: str) -> str | None:
    if name not in CollectionSettings.model_fields:
        return None
    return (
        f'"{name}" belongs to a collection and lives in the database. '
        f'Run "autocomplete collections set default {name}=...".'
    )


def _read_file(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InvalidInputError(f"Cannot read the config file {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InvalidInputError(f"The config file {path} is not UTF-8 TOML: {error}.") from None
    for name in values.keys() - Settings.model_fields.keys():
        problem = _misplaced(name) or describe_unknown(name, Settings.model_fields, "setting")
        raise InvalidInputError(f"{path}: {problem}")
    for name in ("seeds_dir", "cache_dir"):
        if isinstance(values.get(name), str) and values[name]:
            values[name] = path.parent / values[name]
    return values
