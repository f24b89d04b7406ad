"""The arguments of a commit, as its methods, its routes and its command take them."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from autocomplete.arguments import Argument
from autocomplete.core.text import MAX_COUNT, MAX_LENGTH

MAX_PICKED = 100


@dataclass(slots=True)
class Search:
    """What a caller says about one search. Nothing has been checked yet."""

    text: Annotated[str, Argument(f"The text, of at most {MAX_LENGTH} characters.")]
    _: KW_ONLY
    count: Annotated[
        int,
        Argument("Count it this many times.", bounds=(1, MAX_COUNT), for_back_ends="more than 1"),
    ] = 1
    visitor: Annotated[
        str | None, Argument("Count it for this address or id.", "ID", for_back_ends="it")
    ] = None
    user: Annotated[
        str | None,
        Argument("Count it for this signed-in user.", "ID", for_back_ends="another than its own"),
    ] = None
    tags: Annotated[
        str | Iterable[str] | None,
        Argument(
            "Also count it under these tags.",
            "TAGS",
            other_flag="--tag",
            is_repeatable=True,
            sent_as=list[str] | str | None,
            for_back_ends="new ones",
        ),
    ] = None
    results: Annotated[
        int | None,
        Argument(
            "Say how many results the search returned.", bounds=(0, MAX_COUNT), for_back_ends="it"
        ),
    ] = None
    typed: Annotated[
        str | None, Argument("Say what the visitor had typed into the field.", "TEXT")
    ] = None
    picked: Annotated[
        int | None,
        Argument("Say which suggestion was picked, counting from 1.", bounds=(1, MAX_PICKED)),
    ] = None


@dataclass(slots=True)
class Commit(Search):
    """A search, with where and how it is to be counted."""

    collection: str = "default"
    _: KW_ONLY
    idempotency_key: Annotated[
        str | None, Argument("A repeat with this key counts nothing.", "KEY")
    ] = None
