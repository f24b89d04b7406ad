"""The search event that a commit reports, and the checks that need no collection."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

from autocomplete.core.commits.arguments import MAX_PICKED, Search
from autocomplete.core.text import EXACT, check_characters, check_count, check_label
from autocomplete.core.validation import (
    MAX_TAGS_ON_A_COMMIT,
    check_results,
    clean_tags,
    describe_unknown,
)
from autocomplete.errors import InvalidInputError

MAX_BATCH = 1000

CommitInput = str | tuple[str, int] | tuple[str, int, str | None] | Mapping[str, Any]
"""The forms in which a caller may give one commit of a batch."""


class SearchEvent(NamedTuple):
    """One checked commit: a text that was searched for, and what is known about that search."""

    text: str
    times: int = 1
    visitor: str | None = None
    tags: tuple[str, ...] = ()
    results: int | None = None
    """How many results the search returned, if the caller says."""
    typed: str | None = None
    """What was in the search field before a suggestion was picked or the text was submitted."""
    picked: int | None = None
    """The place of the suggestion that was picked, from 1."""
    unanswered: bool = False
    """Whether nothing was suggested for what was typed."""
    at: float | None = None
    """The time of the search, if it is replayed from a log. None means now."""
    is_by_user: bool = False
    """Whether the visitor is a signed-in user, and so is known to be one person."""
    is_pick: bool = False
    """Whether this is the pick of an item, whose id is then in `text`."""
    is_own: bool = False
    """Whether it is the owner's own although it has a visitor, as one from this machine is."""

    def extras(self) -> dict[str, Any]:
        """Return the optional fields that have been given, by name, for the features to read."""
        if (given := self[_REQUIRED:]) == _BLANK:
            return {}
        named = zip(self._fields[_REQUIRED:], given, _BLANK, strict=True)
        return {name: value for name, value, blank in named if value != blank}


_REQUIRED = SearchEvent._fields.index("visitor")
_BLANK = SearchEvent("")[_REQUIRED:]


def checked_event(search: Search) -> SearchEvent:
    """Return the event for a commit's arguments, or raise InvalidInputError.

    The text is not cleaned yet, because that depends on the collection's matching. A user, if one
    is given, takes the place of the visitor.
    """
    check_characters(search.text)
    visitor, user, typed, picked = search.visitor, search.user, search.typed, search.picked
    if typed is not None:
        EXACT.clean_prefix(typed)
    if picked is not None and (type(picked) is not int or not 1 <= picked <= MAX_PICKED):
        raise InvalidInputError(f"picked is the suggestion's place, from 1 to {MAX_PICKED}.")
    if visitor is not None:
        check_label(visitor, "visitor")
    return SearchEvent(
        search.text,
        check_count(search.count),
        visitor if user is None else check_label(user, "user"),
        clean_tags(search.tags, MAX_TAGS_ON_A_COMMIT),
        check_results(search.results),
        typed,
        picked,
        is_by_user=user is not None,
    )


_KEYS = [field.name for field in fields(Search)]
_POSITIONS = ("text", "count", "visitor")


def search_in_batch(item: CommitInput, common: dict[str, Any]) -> Search:
    """Return one search of a batch, filled in with the arguments that the whole batch has.

    One that names a visitor of its own does not inherit the batch's user. Raises InvalidInputError
    for an unknown key or shape.
    """
    if isinstance(item, str):
        return Search(item, **common)
    if not isinstance(item, Mapping):
        parts = item if isinstance(item, tuple | list) else [item]
        if not 1 <= len(parts) <= len(_POSITIONS):
            raise InvalidInputError("Give a text, and optionally a count and a visitor.")
        item = dict(zip(_POSITIONS, parts, strict=False))
    for key in item:
        if key not in _KEYS:
            raise InvalidInputError(describe_unknown(str(key), _KEYS, "key"))
    own = {key: value for key, value in item.items() if value is not None}
    inherited = common | {"user": None} if "visitor" in own else common
    required: dict[str, Any] = {"text": item.get("text"), "count": item.get("count", 1)}
    return Search(**inherited | own | required)


class CommitRequest(NamedTuple):
    """Searches in one collection that are to be counted together, or not at all."""

    collection: str
    events: Sequence[SearchEvent]
    idempotency_key: str | None = None
    is_trusted: bool = True
    """False for the public, who may only use tags that exist, and whom a collection may refuse."""
    is_lenient: bool = False
    """True if it is to be counted without the tags that it may not add, and not be refused."""
    lacks_a_token: bool = False
    """True for a caller whose token does not name the collection. The transaction checks it again,
    because the replica may not yet know that the collection has become private."""
    is_from_outsider: bool = False
    """True if such a caller is not on this machine either, and so needs a public collection."""
