"""What a change of settings does besides the obvious, so that an admin is asked first."""

from math import inf

from autocomplete.core import lifecycle
from autocomplete.core.settings import GUARD_VISITORS, CollectionSettings, is_public
from autocomplete.db.transaction import Transaction

KEEPING = {  # The settings that limit what is kept, with what a lower value does.
    "retention_days": "learned sentences that nobody has used for so many days are deleted",
    "max_sentences": "learned sentences beyond that number are deleted, the least used first",
    "visitor_days": "the records of who searched are erased sooner",
    "user_history": "fewer recent searches are kept, and the others are erased",
    "audit_days": "the entries of the audit trail are erased sooner",
}


def of_settings(
    tx: Transaction, name: str, old: CollectionSettings, new: CollectionSettings
) -> dict[str, str]:
    """Return a warning for each setting that deletes data, lowers a threshold or publishes."""
    found = {
        setting: f"From now on, {effect}."
        for setting, effect in KEEPING.items()
        if _limit(new, setting) < _limit(old, setting)
    }
    if new.min_count < old.min_count:
        found["min_count"] = "A sentence will need fewer searches to be suggested."
    if new.min_visitors != old.min_visitors and people_needed(new) < people_needed(old):
        found["min_visitors"] = "A sentence will need fewer people to be suggested."
    if old.guard and not new.guard and not new.is_catalogue:
        found["guard"] = "What visitors type will be suggested to everybody, even personal data."
    if is_public(name, new.private) and not is_public(name, old.private):
        found["private"] = "Anybody will be able to read this collection's suggestions."
    if catalogue := lifecycle.catalogue_to_publish(tx, name, old, new):
        setting = "private" if old.phrases_from == new.phrases_from else "phrases_from"
        found[setting] = f"{found.get(setting, '')} {of_publishing(catalogue)}".lstrip()
    return found


def of_publishing(catalogue: str) -> str:
    return f'The catalogue "{catalogue}" becomes public, since it supplies the phrases.'


def _limit(settings: CollectionSettings, name: str) -> float:
    value: float | None = getattr(settings, name)
    return inf if value is None else value


def people_needed(settings: CollectionSettings) -> int:
    """Return how many different visitors must have searched for a sentence before it is shown."""
    return settings.min_visitors or (GUARD_VISITORS if settings.is_guarded else 1)
