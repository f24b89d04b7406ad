"""A collection's settings in its row, such that workers of two releases can share it.

A worker stops serving a collection whose `settings` it cannot read, so that column has only those
of release 1.0. All later ones are in `added_settings`, where a worker passes over what it does not
know, and leaves it in place. If passing over a setting would do harm, `settings` gets values that
make it safe, and the real ones go beside the new setting.
"""

import json
from functools import lru_cache
from typing import Any

from autocomplete.db.transaction import to_json
from autocomplete.model.settings import CollectionSettings

_OF_RELEASE_1_0 = {
    "enabled",
    "show_counts",
    "matches",
    "min_count",
    "min_visitors",
    "max_per_visitor",
    "ignore_personal_data",
    "visitor_days",
    "retention_days",
    "max_sentences",
}
_IN_PLACE_OF_PRIVATE = {"enabled": False, "show_counts": False}
_KNOWN = CollectionSettings.model_fields.keys()


def merged(settings: str, added: str | None) -> dict[str, Any]:
    """What differs from the defaults, known to this code or not."""
    return {**json.loads(settings), **json.loads(added or "{}")}


@lru_cache(maxsize=256)
def parsed(settings: str, added: str | None) -> CollectionSettings:
    known = {name: value for name, value in json.loads(added or "{}").items() if name in _KNOWN}
    return CollectionSettings.model_validate(json.loads(settings) | known)


def columns(new: CollectionSettings, earlier_added: str | None, number: int) -> dict[str, Any]:
    """For the collection's row, as of the change with this number."""
    values = new.model_dump(exclude_defaults=True)
    old = {name: value for name, value in values.items() if name in _OF_RELEASE_1_0}
    added = {name: value for name, value in values.items() if name not in old}
    added |= {k: v for k, v in json.loads(earlier_added or "{}").items() if k not in _KNOWN}
    if new.private:
        old |= _IN_PLACE_OF_PRIVATE
        added |= {name: getattr(new, name) for name in _IN_PLACE_OF_PRIVATE}
    return {
        "settings": to_json(old),
        "added_settings": to_json(added) if added else None,
        "fence": number if new.private else None,
    }
