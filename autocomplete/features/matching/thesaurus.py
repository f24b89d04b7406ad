"""Finding a collection's synonyms in what is typed."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from autocomplete.core.text import Matching
from autocomplete.features.matching.analysis import Analyser
from autocomplete.features.matching.corrections import CHARACTERS_PER_EDIT, edits_allowed
from autocomplete.features.matching.near_terms import NearTerms
from autocomplete.features.matching.synonyms import sides
from autocomplete.features.matching.words import is_unspaced, typed_words

_MIN_HALF_TYPED = 3
_MAX_MEMBERS_GUESSED = 8


class Substitution(NamedTuple):
    """A folded text that may take the place of the typed `words[first:after]`."""

    first: int
    after: int
    synonym: str
    is_whole: bool = True
    """False if the text still ends as it was typed, because the synonym stood inside it."""


class Thesaurus:
    """A collection's synonyms, arranged for finding them in the words of a normalised text.

    A member is filed under its words joined, so `t shirt`, `t-shirt` and `tshirt` are the same. Two
    groups that share a member stay apart, so a synonym of a synonym is not found.
    """

    def __init__(
        self, matching: Matching, analyser: Analyser, groups: Iterable[Sequence[str]]
    ) -> None:
        self._analyser = analyser
        self._groups: dict[str, list[list[str]]] = {}
        self._members_by_stem: dict[str, list[str]] = {}
        for group in groups:
            typed, found = sides([matching.fold(text) for text in group])
            for words in filter(None, map(self._words, typed)):
                self._groups.setdefault(member := "".join(words), []).append(found)
                for stem in self._stems("".join(words[:-1]), words[-1]):
                    self._members_by_stem.setdefault(stem, []).append(member)
        self._members = sorted(self._groups)
        self._near = NearTerms.make([m for m in self._members if len(m) >= CHARACTERS_PER_EDIT])
        self._initials = {stem[0] for stem in self._members_by_stem}  # These rule most words out.

    def _words(self, folded: str) -> list[str]:
        return typed_words(self._analyser.normalise(folded))

    def _stems(self, head: str, last: str) -> list[str]:
        """Return a phrase joined, with each stem of its last word. Only that word is inflected."""
        languages = self._analyser.languages
        return [
            head + each
            for each in (*languages.stems(last), *languages.irregular_singulars(last), last)
        ]

    def substitutions(self, words: Sequence[str]) -> Iterator[Substitution]:
        """Yield a substitution for each member that is typed in full, in any inflection."""
        for first, word in enumerate(words):
            head = ""
            for after in range(first + 1, len(words) + 1) if word[0] in self._initials else ():
                for stem in self._stems(head, words[after - 1]):
                    for member in self._members_by_stem.get(stem, ()):
                        yield from self._instead_of(member, first, after)
                head += words[after - 1]
                if not self._begins_a_member(head):
                    break
            if not word.isascii() and is_unspaced(word):
                yield from self._inside(word, first)

    def _inside(self, word: str, at: int) -> Iterator[Substitution]:
        """Yield the substitutions for members within a run of a script that has no spaces."""
        for start in range(len(word)):
            for end in range(start + 1, len(word) + 1):
                if not self._begins_a_member(member := word[start:end]):
                    break
                for each in self._instead_of(member, at, at + 1) if member != word else ():
                    text = word[:start] + each.synonym + word[end:]
                    yield Substitution(at, at + 1, text, is_whole=end == len(word))

    def for_half_typed(self, words: Sequence[str]) -> Iterator[Substitution]:
        """Yield a substitution for each member of which the last words are the start."""
        typed = ""
        for first in reversed(range(len(words))):
            typed = words[first] + typed
            if len(typed) >= _MIN_HALF_TYPED and self._begins_a_member(typed):
                at = bisect_left(self._members, typed)
                for member in self._members[at : at + _MAX_MEMBERS_GUESSED]:
                    if member.startswith(typed):
                        yield from self._instead_of(member, first, len(words))

    def for_mistyped(self, words: Sequence[str]) -> Iterator[Substitution]:
        """Yield a substitution for each member that is one edit from a word, or from a pair."""
        for first in range(len(words)):
            for after in range(first + 1, min(first + 2, len(words)) + 1):
                typed = "".join(words[first:after])
                if len(typed) > CHARACTERS_PER_EDIT and edits_allowed(typed):
                    for member in sorted(self._near.of(typed, is_prefix=False)):
                        yield from self._instead_of(member, first, after)

    def _begins_a_member(self, text: str) -> bool:
        at = bisect_left(self._members, text)
        return at < len(self._members) and self._members[at].startswith(text)

    def _instead_of(self, member: str, first: int, after: int) -> Iterator[Substitution]:
        """Yield the member's synonyms as substitutions for those typed words."""
        for synonyms in self._groups.get(member, ()):
            for synonym in synonyms:
                if "".join(self._words(synonym)) != member:
                    yield Substitution(first, after, synonym)
