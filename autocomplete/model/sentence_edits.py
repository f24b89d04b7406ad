"""Several changes to one sentence that are to be saved together, and the checks on them."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from autocomplete.errors import ConflictError, InvalidInputError
from autocomplete.model.details import Pin, check_pin_times, clean_data, clean_tags
from autocomplete.model.stored_sentence import StoredSentence
from autocomplete.model.text import check_count
from autocomplete.model.validation import describe_unknown

PinValue = bool | Mapping[str, Any]
"""False for no pin, True for one without times, or a mapping with its `start` and `end`."""

_EXPECTABLE = ("seeded", "data", "pin")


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
        if expected.get("seeded", sentence.seeded) != sentence.seeded != self.new_count:
            found.append("count")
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
