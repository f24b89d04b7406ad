"""Where the settings of `create_app`, the extension and the commands come from.

Arguments and flags beat environment variables, which beat the TOML file, which beats the defaults.
"""

import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from autocomplete.core.settings import CollectionSettings
from autocomplete.core.validation import describe, describe_unknown
from autocomplete.errors import InvalidInputError
from autocomplete.settings import Settings

_PREFIX = "AUTOCOMPLETE_"
_SECRETS = (
    "database_url",
    "admin_token",
    "commit_token",
    "token_secret",
    "previous_token_secret",
    "visitor_secret",
)
"""The settings that may also be read from a file, which a variable ending in _FILE names."""
_VARIABLES = [
    _PREFIX + name.upper()
    for name in ("config", *Settings.model_fields, *(f"{each}_file" for each in _SECRETS))
]
# Kubernetes sets these variables for a service called "autocomplete" or "autocomplete-...". They
# share our prefix, but are not misspelt settings.
_SERVICE_LINK = re.compile(
    r"(\w+_)?(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?)=.*"
    r"|(\w+_)?PORT=(tcp|udp|sctp)://.*"
)


class _Variables(EnvSettingsSource):
    """The environment, with the secrets in the files that it names. It refuses unknown names."""

    def __call__(self) -> dict[str, Any]:
        values = super().__call__()
        for variable, value in os.environ.items():
            name = variable.removeprefix(_PREFIX).lower()
            if not variable.startswith(_PREFIX):
                continue
            if _SERVICE_LINK.fullmatch(f"{variable}={value}"):
                values.pop(name, None)
            elif variable not in _VARIABLES:
                unknown = describe_unknown(variable, _VARIABLES, "variable")
                raise InvalidInputError(_describe_if_collection_setting(name) or unknown)
            elif value and (secret := name.removesuffix("_file")) != name:
                values[secret] = _read_secret(secret, Path(value), values.get(secret))
        return values


class _SourcedSettings(Settings, BaseSettings):
    """The settings that the sources give together. The argument `config` names the TOML file."""

    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, enable_decoding=False, validate_default=False
    )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        given = init_settings()
        config = given.pop("config", None) or os.environ.get(f"{_PREFIX}CONFIG")
        in_file = _read_file(Path(config)) if config else {}
        return InitSettingsSource(cls, given), _Variables(cls), InitSettingsSource(cls, in_file)


def load_settings(config: str | Path | None = None, **given: Any) -> Settings:
    """Return the settings that the arguments, the environment and the config file give together.

    An argument that is None counts as not given. Raises InvalidInputError for an unknown name, an
    invalid value or a file that cannot be read.
    """
    values = {name: value for name, value in given.items() if value is not None}
    try:
        return _SourcedSettings(config=config, **values)  # type: ignore[call-arg]
    except ValidationError as error:
        raise InvalidInputError(describe(error, Settings.model_fields, "setting")) from None


def _read_secret(name: str, path: Path, also_given: str | None) -> str:
    """Return the secret in a file. `also_given` is the plain variable, which must be unset."""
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


def refuse_process_settings(names: Iterable[str]) -> None:
    """Raise InvalidInputError if one of a collection's intended settings is a process setting."""
    for name in names:
        if name in Settings.model_fields and name not in CollectionSettings.model_fields:
            raise InvalidInputError(
                f'"{name}" belongs to a process, and not to a collection. Put it into the file '
                f"that --config names, or into the variable {_PREFIX}{name.upper()}."
            )


def _describe_if_collection_setting(name: str) -> str | None:
    """Return advice on where to set this name if it is a collection's setting, or else None."""
    if name not in CollectionSettings.model_fields:
        return None
    return (
        f'"{name}" belongs to a collection and lives in the database. '
        f'Run "autocomplete collections set default {name}=...".'
    )


def _read_file(path: Path) -> dict[str, Any]:
    """Return the values in a TOML config file, with its folders made relative to that file."""
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InvalidInputError(f"Cannot read the config file {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InvalidInputError(f"The config file {path} is not UTF-8 TOML: {error}.") from None
    for name in values.keys() - Settings.model_fields.keys():
        problem = _describe_if_collection_setting(name) or describe_unknown(
            name, Settings.model_fields, "setting"
        )
        raise InvalidInputError(f"{path}: {problem}")
    for name in ("seeds_dir", "cache_dir"):
        if isinstance(values.get(name), str) and values[name]:
            values[name] = path.parent / values[name]
    return values
