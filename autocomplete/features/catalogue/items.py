"""The items of a catalogue, and the checks on those that a caller hands over.

An item is stored as a sentence whose key is its id. The catalogue's own count is the seeded one,
and picks are the learned one.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple
from uuid import UUID

from autocomplete.core.text import Matching, check_count, tidy_any
from autocomplete.core.validation import clean_data, clean_tags, describe_unknown
from autocomplete.errors import InvalidInputError

MAX_ID_LENGTH = 255
MAX_KEYWORDS = 200
MAX_KEYWORD_LENGTH = 100

ItemId = str | int | UUID
"""What a caller may give as an id. It is stored, and comes back, as a text."""

Items = Iterable[Mapping[str, Any]]
"""What a caller may give as items."""

FIELDS = ("id", "text", "count", "keywords", "tags", "data", "hidden")


class Item(NamedTuple):
    """One checked item. Two that are equal would be stored alike."""

    id: str
    text: str
    times: int = 1
    keywords: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    """They are sorted, because their order means nothing."""
    data: str = ""
    hidden: bool = False
    """Whether it is kept with its picks, but is not suggested."""
    exported: str | None = None
    """The picks and the pin that our own export gives it, as the JSON of `rows.Exported`."""

    def with_tags(self, tags: tuple[str, ...]) -> "Item":
        """Return the item with these clean tags beside its own."""
        return self._replace(tags=tuple(sorted(clean_tags({*self.tags, *tags})))) if tags else self

    def as_mapping(self) -> dict[str, Any]:
        """Return the item as `clean_item` takes it, without its empty fields."""
        data = json.loads(self.data) if self.data else None
        values = *self[:3], list(self.keywords), list(self.tags), data, self.hidden
        return {name: value for name, value in zip(FIELDS, values, strict=True) if value}


NumberedItem = tuple[int, Item]
"""An item with its place in a list, or its line in a file, by which an error names it."""


def clean_id(given: ItemId) -> str:
    """Return an id as it is stored, or raise InvalidInputError. Letter case matters."""
    text = str(given).strip() if isinstance(given, ItemId) and type(given) is not bool else ""
    if not (0 < len(text) <= MAX_ID_LENGTH and text.isprintable()):
        raise InvalidInputError(
            f"An id is a whole number, or a text of 1 to {MAX_ID_LENGTH} printable characters. "
            "Change it."
        )
    return text


def clean_keywords(given: str | Iterable[str | int] | None) -> tuple[str, ...]:
    """Return the distinct keywords in a list, or in a text with commas between them.

    Empty ones are left out, and so is None. Raises InvalidInputError beyond the limits.
    """
    listed = given.split(",") if isinstance(given, str) else given or ()
    if not isinstance(listed, Iterable):
        raise InvalidInputError("Give the keywords as a list of texts.")
    keywords: dict[str, None] = {}
    for each in listed:
        if not isinstance(each, str | int | None):
            raise InvalidInputError("Give the keywords as a list of texts.")
        if each is not None and (keyword := tidy_any(str(each))):
            keywords[keyword] = None
            if len(keywords) > MAX_KEYWORDS or len(keyword) > MAX_KEYWORD_LENGTH:
                raise InvalidInputError(
                    f"An item has at most {MAX_KEYWORDS} keywords, each of up to "
                    f"{MAX_KEYWORD_LENGTH} characters. Give fewer, or shorter ones."
                )
    return tuple(keywords)


def clean_item(given: Mapping[str, Any], matching: Matching) -> Item:
    """Return the item for a mapping of its fields, or raise InvalidInputError."""
    if not isinstance(given, Mapping):
        raise InvalidInputError('Give a mapping, such as {"id": "D-1", "text": "Oak desk"}.')
    for name in given:
        if name not in FIELDS:
            raise InvalidInputError(describe_unknown(str(name), FIELDS, "key"))
    for name in ("id", "text"):
        if given.get(name) in (None, ""):
            raise InvalidInputError(f"The {name} is missing. Give every item one.")
    if given.get("hidden") not in (None, True, False):
        raise InvalidInputError('"hidden" must be true or false.')
    count = given.get("count")
    return Item(
        clean_id(given["id"]),
        matching.clean(given["text"]),
        # A sentence exists only while it has a count, so an item that has never sold counts 1.
        1 if count is None else max(check_count(count, minimum=0), 1),
        clean_keywords(given.get("keywords")),
        tuple(sorted(clean_tags(given.get("tags")))),
        clean_data(data) if (data := given.get("data")) is not None else "",
        bool(given.get("hidden")),
    )


def clean_items(items: Items, matching: Matching) -> Iterator[NumberedItem]:
    """Yield the items that a program gives, checked and numbered from 1.

    Raises InvalidInputError, with the item's number, on reaching one that is invalid.
    """
    if isinstance(items, Mapping | str) or not isinstance(items, Iterable):
        raise InvalidInputError("Give the items as a list of mappings, even if there is only one.")
    for number, given in enumerate(items, 1):
        try:
            item = clean_item(given, matching)
        except InvalidInputError as error:
            raise InvalidInputError(f"Item {number}: {error}") from None
        yield number, item


def clean_ids(ids: ItemId | Iterable[ItemId]) -> list[str]:
    """Return the distinct clean ids. A single text is one id, and not a list of characters."""
    listed = [ids] if isinstance(ids, str) or not isinstance(ids, Iterable) else ids
    return list(dict.fromkeys(map(clean_id, listed)))
