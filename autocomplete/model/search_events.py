"""What a commit says, and checking it."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from autocomplete.errors import InvalidInputError
from autocomplete.model.details import MAX_TAGS_ON_A_COMMIT, check_results, clean_tags
from autocomplete.model.text import EXACT, check_characters, check_count, check_label
from autocomplete.model.validation import describe_unknown

MAX_BATCH = 1000
MAX_PICKED = 100

Given = str | tuple[str, int] | tuple[str, int, str | None] | Mapping[str, Any]


class SearchEvent(NamedTuple):
    text: str
    times: int = 1
    visitor: str | None = None
    tags: tuple[str, ...] = ()
    results: int | None = None
    typed: str | None = None
    picked: int | None = None
    unanswered: bool = False
    """Nothing was suggested for what was typed."""
    at: float | None = None
    """When it happened, if it is replayed."""
    is_by_user: bool = False
    """The visitor has signed in, so is one person."""

    @property
    def is_reported(self) -> bool:
        return self.typed is not None or self.picked is not None


def checked_event(
    text: str,
    count: int = 1,
    visitor: str | None = None,
    *,
    user: str | None = None,
    tags: str | Iterable[str] | None = None,
    results: int | None = None,
    typed: str | None = None,
    picked: int | None = None,
) -> SearchEvent:
    """As far as that goes without the collection's own rules."""
    check_characters(text)
    if typed is not None:
        EXACT.clean_prefix(typed)
    if picked is not None and (type(picked) is not int or not 1 <= picked <= MAX_PICKED):
        raise InvalidInputError(f"picked is the suggestion's place, from 1 to {MAX_PICKED}.")
    if visitor is not None:
        check_label(visitor, "visitor")
    return SearchEvent(
        text,
        check_count(count),
        visitor if user is None else check_label(user, "user"),
        clean_tags(tags, MAX_TAGS_ON_A_COMMIT),
        check_results(results),
        typed,
        picked,
        is_by_user=user is not None,
    )


_KEYS = ("text", "count", "visitor", "user", "tags", "results", "typed", "picked")
_POSITIONS = _KEYS[:3]


def fields_of(item: Given) -> dict[str, Any]:
    """Of an item of a batch, for `checked_event`. Those that are None are left out."""
    if not isinstance(item, Mapping):
        parts = item if isinstance(item, tuple | list) else [item]
        if not 1 <= len(parts) <= len(_POSITIONS):
            raise InvalidInputError("Give a text, and optionally a count and a visitor.")
        item = dict(zip(_POSITIONS, parts, strict=False))
    for key in item:
        if key not in _KEYS:
            raise InvalidInputError(describe_unknown(str(key), _KEYS, "key"))
    required = {"text": item.get("text"), "count": item.get("count", 1)}
    return {key: value for key, value in item.items() if value is not None} | required


def with_defaults(own: dict[str, Any], common: dict[str, Any]) -> dict[str, Any]:
    """An item of a batch that names a visitor of its own is not the batch's user's."""
    return common | ({"user": None} if "visitor" in own else {}) | own
