"""How a collection's settings are stored in its row, so that two releases can share it.

A worker stops serving a collection whose column `settings` it cannot read, so that column has only
the settings of release 1.0. All later ones are in `added_settings`, where a worker passes over what
it does not know, and leaves it in place. So a new setting needs no change here, unless passing over
it would do harm. In that case `settings` gets values that make it safe, and the real ones go beside
the new setting, as is done for `private`.

The kind of a catalogue is in `settings` on purpose. A release that knows no catalogues then refuses
the collection, where it would otherwise let any visitor add an item.
"""

import json
from functools import lru_cache
from typing import Any

from autocomplete.core.settings import CollectionSettings, settings_from
from autocomplete.db.transaction import to_json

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
"""The settings that release 1.0 can read. This list never grows."""
_IN_PLACE_OF_PRIVATE = {"enabled": False, "show_counts": False}
"""Release 1.0 does not know `private`, so it is told to reveal nothing of such a collection."""
_KNOWN = CollectionSettings.model_fields.keys()


def merged(settings: str, added: str | None) -> dict[str, Any]:
    """Return the stored values from both columns, including those that this code does not know."""
    return {**json.loads(settings), **json.loads(added or "{}")}


@lru_cache(maxsize=256)
def parsed(settings: str, added: str | None) -> CollectionSettings:
    """Return the settings that the two columns hold, passing over unknown added ones.

    Raises pydantic's ValidationError if a value, or a name in `settings`, is unknown to this code.
    """
    known = {name: value for name, value in json.loads(added or "{}").items() if name in _KNOWN}
    return settings_from(json.loads(settings) | known)


def columns(new: CollectionSettings, earlier_added: str | None, number: int) -> dict[str, Any]:
    """Return the column values that store the new settings, as of the change with this number.

    Defaults are not stored. Unknown settings in `earlier_added` are kept. A private collection also
    gets a `fence`, which a constraint holds equal to its change number. Release 1.0 does not
    advance the fence, so it cannot write to that collection.
    """
    values = new.stored_values()
    old = {name: value for name, value in values.items() if name in {"kind", *_OF_RELEASE_1_0}}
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
