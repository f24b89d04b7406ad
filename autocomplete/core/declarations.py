"""The means to declare a setting once, so that everything else about it can be derived.

A setting is a field of a pydantic model. Its annotation gives its type, and `collection_setting` or
`process_setting` gives the rest. These derive from the declaration:

- the list of settings in `autocomplete collections set --help`;
- the setting's schema in /openapi.json, from which the console builds its form;
- the cache key, and the other answers to "what does a change of this setting touch?";
- docs/reference/settings.md, which `.venv/bin/python -m docs.tools.reference` writes.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Flag, StrEnum, auto
from typing import Any

from pydantic import BaseModel, Field

_MARKDOWN_LINK = re.compile(r"\[([^\]]+)\]\([^)]+\)")


class Effect(Flag):
    """What must happen when a collection setting changes. Combine several with `|`."""

    NONE = 0
    """Nothing is built from the setting. The code that uses it reads it afresh each time."""
    REBUILD = auto()
    """An index is built by the setting's value, so any other value needs a new segment."""
    MATCHERS = auto()
    """The setting says which matchers a segment holds. One that holds too many can still serve."""
    THRESHOLD = auto()
    """The setting changes what is visible, by the counts that a sentence needs.

    A change voids the stored totals, and makes replicas judge again the sentences that are below
    the old or the new threshold. The rule itself goes into `rules.unmet_threshold`, and into
    its twin in SQL.
    """
    BLOCKING = auto()
    """The setting changes what is visible, by which sentences a block hides."""
    LOOKUP = auto()
    """Any value but the default changes how a look-up answers, which rules out the plain one."""


SEGMENT_EFFECTS = Effect.REBUILD | Effect.MATCHERS | Effect.THRESHOLD | Effect.BLOCKING
"""A setting with any of these decides what a segment holds, so it is part of the cache key."""


class Group(StrEnum):
    """The cards of the console's Settings view, in the order in which they are shown."""

    SUGGESTING = "Suggesting"
    ABUSE = "Guarding against abuse"
    PRIVACY = "Privacy"
    KEEPING = "Keeping"


@dataclass(frozen=True)
class Control:
    """How the console presents a collection setting to a moderator, who is no programmer.

    The kind of control and its limits are not stated here, because the setting's type gives them.
    """

    group: Group
    label: str
    hint: str = ""
    """The line under the control. If it is empty, the setting's help text is shown."""
    position: int = 100
    """The place within the group. By default a control comes after the numbered ones."""
    options: Mapping[str, str] = field(default_factory=dict)
    """A label for each value, if the setting offers a choice."""


@dataclass(frozen=True)
class Declaration:
    """All that is declared about a setting, apart from its type, limits and default.

    It is kept as the field's `json_schema_extra`, where `declarations_of` finds it again.
    """

    help: str
    """Markdown, with links that are relative to docs/reference/settings.md."""
    effects: Effect = Effect.NONE
    control: Control | None = None
    default_in_words: str | None = None
    """What the manual shows as the default, where the value itself would mislead."""

    @property
    def plain_help(self) -> str:
        """The help text without links and backticks, for a terminal or a JSON schema."""
        return _MARKDOWN_LINK.sub(r"\1", self.help).replace("`", "")

    def __call__(self, schema: dict[str, Any]) -> None:
        """Add a collection setting's effects and control to its JSON schema. Pydantic calls it."""
        if self.control is None:
            return
        schema["x-effects"] = [str(effect.name).lower() for effect in self.effects]
        schema["x-console"] = {
            "group": self.control.group.value,
            "group_position": list(Group).index(self.control.group),
            "position": self.control.position,
            "label": self.control.label,
            "hint": self.control.hint or self.plain_help,
            "options": dict(self.control.options),
        }


def collection_setting(
    default: object, help: str, *, effects: Effect, control: Control, **limits: Any
) -> Any:
    """Return the field that declares a setting of `CollectionSettings`.

    `effects` has no default, because a forgotten effect would let a worker serve a stale cache
    file. `limits` are further arguments for pydantic's `Field`, such as `ge` and `le`.
    """
    return _field(default, Declaration(help, effects, control), limits)


def process_setting(
    default: object, help: str, *, default_in_words: str | None = None, **limits: Any
) -> Any:
    """Return the field that declares a setting of a process.

    It has no effects and no control, since it cannot change while the process runs. `limits` are
    further arguments for pydantic's `Field`.
    """
    return _field(default, Declaration(help, default_in_words=default_in_words), limits)


def _field(default: Any, declaration: Declaration, limits: dict[str, Any]) -> Any:
    description = declaration.plain_help
    return Field(default, description=description, json_schema_extra=declaration, **limits)


def declarations_of(model: type[BaseModel]) -> dict[str, Declaration]:
    """Return the declarations of the model's settings by name, in the order of its fields."""
    return {
        name: info.json_schema_extra
        for name, info in model.model_fields.items()
        if isinstance(info.json_schema_extra, Declaration)
    }


def default_as_text(model: type[BaseModel], name: str) -> str:
    """Return a setting's default as help and the manual show it, such as `none` or `prefix`."""
    default = model.model_fields[name].default
    if default is None or default == []:
        return "none"
    if isinstance(default, bool):
        return str(default).lower()
    if isinstance(default, list):
        return ",".join(map(str, default))
    return str(default)
