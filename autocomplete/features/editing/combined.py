"""Several changes to one sentence that are saved together, as the console's editor does."""

import json
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from autocomplete.core.change import Change
from autocomplete.core.counts import Contribution, Tally
from autocomplete.core.ledger import apply_all
from autocomplete.core.pins import Pin, check_pin_times
from autocomplete.core.sentences import StoredSentence
from autocomplete.core.text import check_count
from autocomplete.core.validation import clean_data, clean_tags, describe_unknown
from autocomplete.errors import ConflictError, InvalidInputError
from autocomplete.features.audit.edits import recording
from autocomplete.features.editing import edits
from autocomplete.features.tags import registry
from autocomplete.features.tags.dropping import untag

PinValue = bool | Mapping[str, Any]
"""False for no pin, True for one without times, or a mapping with its `start` and `end`."""

_EXPECTABLE = ("seeded", "tags", "data", "pin")


class SentenceEdit(NamedTuple):
    """The checked arguments of `Autocomplete.edit`. What is None or empty stays as it is."""

    new_count: int | None
    add_tags: tuple[str, ...]
    remove_tags: tuple[str, ...]
    data: Mapping[str, Any]
    pin: PinValue | None
    expected: Mapping[str, Any]

    @classmethod
    def checked(
        cls,
        count: int | None,
        add_tags: str | Iterable[str] | None,
        remove_tags: str | Iterable[str] | None,
        data: dict[str, Any] | None,
        pin: PinValue | None,
        expected: Mapping[str, Any] | None,
    ) -> "SentenceEdit":
        """Return the edit, or raise InvalidInputError."""
        expected = expected or {}
        for name in expected:
            if name not in _EXPECTABLE:
                raise InvalidInputError(describe_unknown(name, _EXPECTABLE, "key of expected"))
        for each in (data, expected.get("data")):
            clean_data(each)
        for value in (False if pin is None else pin, expected.get("pin", False)):
            pin_of(value)
        count = None if count is None else check_count(count, minimum=0)
        added = clean_tags(add_tags)
        removed = tuple(tag for tag in clean_tags(remove_tags) if tag not in added)
        return cls(count, added, removed, data or {}, pin, expected)

    def data_for(self, sentence: StoredSentence) -> str:
        """Return the sentence's data with the edit's keys, of which None removes one."""
        merged = _data_of(sentence) | dict(self.data)
        removed = {key for key, value in self.data.items() if value is None}
        return clean_data({key: value for key, value in merged.items() if key not in removed})

    def require_unchanged(self, sentence: StoredSentence) -> None:
        """Raise ConflictError if a value is neither the expected one nor the one that is wanted.

        The latter lets an edit be repeated after its answer was lost.
        """
        expected, data, found = self.expected, _data_of(sentence), []
        is_as_wanted = self.new_count in (sentence.seeded, sentence.count)
        if expected.get("seeded", sentence.seeded) != sentence.seeded and not is_as_wanted:
            found.append("count")
        others = sentence.tags.keys() ^ clean_tags(expected.get("tags"), registry.MAX_TAGS)
        if "tags" in expected and others.difference(self.add_tags, self.remove_tags):
            found.append("tags")
        for key, value in (expected.get("data") or {}).items():
            if data.get(key) not in (value, self.data.get(key, value)):
                found.append(f'"{key}"')
        if "pin" in expected:
            allowed = expected["pin"], expected["pin"] if self.pin is None else self.pin
            found += [] if sentence.pin in map(pin_of, allowed) else ["pin"]
        if found:
            raise ConflictError(
                f"Somebody else has changed its {' and its '.join(found)} meanwhile, so nothing "
                "was saved. Look at the new values first."
            )


def pin_of(value: PinValue) -> Pin | None:
    """Return the pin that a value describes, or raise InvalidInputError."""
    if isinstance(value, bool):
        return Pin() if value else None
    if not isinstance(value, Mapping) or not value.keys() <= {"start", "end"}:
        raise InvalidInputError('A pin is true, false, or a mapping with "start" and "end".')
    return Pin(*check_pin_times(value.get("start"), value.get("end")))


def _data_of(sentence: StoredSentence) -> dict[str, Any]:
    return dict(json.loads(sentence.data or "{}"))


def save(change: Change, text: str, edit: SentenceEdit) -> bool | None:
    """Make the edit, and return whether the sentence still exists.

    Return None if only a chunk of its visitors' records went, so that the call must be repeated.
    """
    if edit.add_tags or edit.remove_tags:  # An item's tags come from its catalogue.
        change.collection_row.require_kind("searches")
    sentence = edits.load_one(change, text)
    if not sentence.exists:
        raise ConflictError("The sentence is not stored, or has just been deleted. Add it first.")
    edit.require_unchanged(sentence)
    data = edit.data_for(sentence)
    # All that can refuse the edit comes first, because its first changes may erase records.
    if edit.add_tags and not (sentence.count if edit.new_count is None else edit.new_count):
        raise InvalidInputError("A sentence without a count cannot have tags. Give it a count.")
    edits.require_room(change, sentence, edit.new_count, edit.remove_tags)
    registry.require(change, edit.add_tags)
    with recording(change, "edit", [sentence]):
        is_done = _change_counts(change, text, sentence, edit)
        if is_done and sentence.exists:
            sentence.data = data
            if edit.pin is not None:
                pin = pin_of(edit.pin)
                edits.set_pinned(change, text, pin is not None, *pin or ())
        change.log.edits.clear()  # One entry stands for those of the parts.
    return sentence.exists if is_done else None


def _change_counts(change: Change, text: str, sentence: StoredSentence, edit: SentenceEdit) -> bool:
    """Set the count and the tags. Return False if that needs another change to finish."""
    if not all(untag(change, [sentence.key], tag) for tag in edit.remove_tags):
        return False
    if edit.new_count is not None and edits.set_count(change, text, edit.new_count) is None:
        return False
    if new := [tag for tag in edit.add_tags if tag not in sentence.tags]:
        _add_tags(change, sentence, new)
    return True


def _add_tags(change: Change, sentence: StoredSentence, new: Sequence[str]) -> None:
    """Put the sentence under these tags with the counts that it has, and change no other count.

    A sentence that waits for a threshold therefore waits under the new tags too.
    """
    counts = sentence.seeded, sentence.learned, sentence.visitors
    tally = Tally(*counts, sentence.approved, sentence.heat)
    tally.from_visitors, tally.from_logs = sentence.from_visitors, sentence.from_logs
    added = Contribution(key=sentence.key, tags={tag: deepcopy(tally) for tag in new})
    added.first_used_at, added.last_used_at = sentence.first_used_at, sentence.last_used_at
    apply_all(change, added)
