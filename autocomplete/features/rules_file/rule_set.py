"""All that a rules file says about one collection, and how two such sets differ."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from autocomplete.core.pins import Pin
from autocomplete.core.rules import Rules
from autocomplete.core.settings import DEFAULTS_BY_KIND, CollectionSettings
from autocomplete.core.text import Matching
from autocomplete.features.matching.synonyms import ARROW, Groups
from autocomplete.results import Block, Rule, RuleChange


class PinRule(NamedTuple):
    """A pin, with the text of its sentence or the id of its item."""

    name: str
    pin: Pin


@dataclass(frozen=True)
class RuleSet:
    """A collection's rules and pins. The mappings go by key, so spelling makes no difference."""

    matching: Matching
    settings: CollectionSettings
    blocks: dict[tuple[str, bool], Block] = field(default_factory=dict)
    allowed: dict[str, str] = field(default_factory=dict)
    synonyms: Groups = field(default_factory=list)
    pins: dict[str, PinRule] = field(default_factory=dict)

    def rules(self) -> Rules:
        """Return the rules by which a look-up decides what is shown."""
        return Rules(
            self.matching,
            self.settings,
            blocks=list(self.blocks.values()),
            allowed=list(self.allowed.values()),
        )

    def in_place_of(self, stored: CollectionSettings) -> "RuleSet":
        """Return these rules as they apply to a collection with those settings.

        If they leave `private` out, it stays as it is, so that no oversight opens a collection.
        """
        if self.settings.private is not None:
            return self
        return replace(self, settings=self.settings.changed({"private": stored.private}))

    def blank(self) -> "RuleSet":
        """Return the rules that a new collection of the same kind and matching has."""
        return RuleSet(self.matching, DEFAULTS_BY_KIND[self.settings.kind])


def differences(collection: str, old: RuleSet, new: RuleSet) -> Iterator[RuleChange]:
    """Yield each rule that the new set adds, removes or changes."""
    before, after = _values(old), _values(new)
    for key, (name, _) in (before | after).items():
        was, now = (values[key][1] if key in values else None for values in (before, after))
        if was != now:
            yield RuleChange(collection, key[0], name, was, now)


def _values(rules: RuleSet) -> dict[tuple[Rule, object], tuple[str, Any]]:
    """Return the name and the value of each rule, by its kind and its key."""
    values: dict[tuple[Rule, object], tuple[str, Any]] = {}
    for name, value in rules.settings.model_dump().items():
        values["setting", name] = name, value
    for key, block in rules.blocks.items():
        values["exact block" if block.exact else "block", key] = block.text, True
    for word, text in rules.allowed.items():
        values["allowed", word] = text, True
    for group in rules.synonyms:
        written = ", ".join(group).replace(f", {ARROW},", f" {ARROW}")
        values["synonyms", tuple(group)] = written, True
    for sentence, (name, pin) in rules.pins.items():
        values["pin", sentence] = name, pin.described()
    return values
