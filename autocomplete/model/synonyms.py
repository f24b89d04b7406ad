"""Synonyms: checking the groups that an admin gives, and finding their members in a text.

The members of a group are words or phrases that find each other.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from autocomplete.errors import InvalidInputError
from autocomplete.model.text import FOLDED, Matching
from autocomplete.model.words import typed_words

MAX_GROUPS = 20_000
MAX_MEMBERS = 50
MAX_WORDS = 8
ARROW = "=>"
"""A member that makes a group one-way: those before it find those after it, but not the reverse."""

Groups = list[list[str]]


def clean_group(group: Iterable[str]) -> list[str]:
    """Return a group with its members cleaned, or raise InvalidInputError."""
    if isinstance(group, str) or not isinstance(group, Iterable):
        raise InvalidInputError('A group is a list of texts, such as ["sofa", "couch"].')
    members = list(map(FOLDED.clean, islice(group, MAX_MEMBERS + 1)))
    if len(members) > MAX_MEMBERS:
        raise InvalidInputError(f"A group holds at most {MAX_MEMBERS} synonyms. Split it.")
    typed, found = _sides(members)
    if not (typed and found) or ARROW in found:
        raise InvalidInputError(f'Give synonyms, with at most one "{ARROW}" between them.')
    if not all(1 <= len(typed_words(FOLDED.fold(text))) <= MAX_WORDS for text in typed + found):
        raise InvalidInputError(f"A synonym has 1 to {MAX_WORDS} words. Change or remove it.")
    if len(members) < 2:
        raise InvalidInputError("A group needs two texts. Separate them with a comma.")
    return members


def _sides(group: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the members of a group that may be typed, and the members that those find."""
    if ARROW not in group:
        return list(group), list(group)
    at = group.index(ARROW)
    return list(group[:at]), list(group[at + 1 :])


def clean_groups(groups: Iterable[Iterable[str]]) -> Groups:
    """Return the groups cleaned, or raise InvalidInputError with the bad group's number."""
    if not isinstance(groups, Iterable):
        raise InvalidInputError("Give a list of groups of synonyms, or the path of a file.")
    clean = []
    for number, group in enumerate(groups, 1):
        if number > MAX_GROUPS:
            raise InvalidInputError(f"The limit is {MAX_GROUPS:,} groups of synonyms. Give fewer.")
        try:
            clean.append(clean_group(group))
        except InvalidInputError as error:
            raise InvalidInputError(f"Group {number}: {error}") from None
    return clean


class Substitution(NamedTuple):
    """A folded synonym that may take the place of the typed `words[first:after]`."""

    first: int
    after: int
    synonym: str
    """The synonym in its folded form."""


class Thesaurus:
    """A collection's synonyms, arranged for finding them in what is typed.

    Two groups that share a member stay apart, so a synonym of a synonym is not found.
    """

    def __init__(self, matching: Matching, groups: Iterable[Sequence[str]]) -> None:
        # The key is a member's words joined, so "t shirt", "t-shirt" and "tshirt" are the same.
        self._groups: dict[str, list[list[str]]] = {}
        for group in groups:
            typed, found = _sides([matching.fold(text) for text in group])
            for member in typed:
                self._groups.setdefault("".join(typed_words(member)), []).append(found)

    def __bool__(self) -> bool:
        return bool(self._groups)

    def substitutions(self, words: Sequence[str]) -> Iterator[Substitution]:
        """Yield the substitutions for the words, from left to right and longest phrase first."""
        for first in range(len(words)):
            for after in range(min(first + MAX_WORDS, len(words)), first, -1):
                typed = "".join(words[first:after])
                for members in self._groups.get(typed, ()):
                    for member in members:
                        if "".join(typed_words(member)) != typed:
                            yield Substitution(first, after, member)
