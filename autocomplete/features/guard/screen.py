"""Hiding the sensitive texts. The rule of three visitors is one of the core's thresholds."""

from collections.abc import Iterable
from typing import Self

from autocomplete.core import scans
from autocomplete.core.entries import FeedRow
from autocomplete.core.rules import Rules, Screen
from autocomplete.core.settings import CollectionSettings
from autocomplete.db.transaction import Transaction
from autocomplete.features.guard.sensitive import is_sensitive


def withholds(settings: CollectionSettings, text: str, is_vouched_for: bool = False) -> bool:
    """Return True if the guard keeps the text from everybody, because it is sensitive."""
    return settings.is_guarded and not is_vouched_for and is_sensitive(text)


class GuardScreen(Screen):
    """Hides a sensitive text, unless an admin has approved or pinned it."""

    reason = "guard"

    def __init__(self, rules: Rules) -> None:
        self.is_on = rules.settings.is_guarded

    def hides(self, text: str, is_vouched_for: bool) -> bool:
        return not is_vouched_for and is_sensitive(text)

    def to_judge_again(self, tx: Transaction, name: str, earlier: Self) -> Iterable[list[FeedRow]]:
        return scans.sensitive(tx, name) if self.is_on != earlier.is_on else ()
