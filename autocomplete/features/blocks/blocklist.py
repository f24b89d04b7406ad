"""Deciding whether a text is blocked, in time that does not grow with the number of blocks."""

from collections.abc import Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

import regex

from autocomplete.core.rules import ANYTHING, MAX_REQUIRED_SUBSTRINGS
from autocomplete.core.text import FOLDED, Matching, accents_of, fold_any, tidy_any
from autocomplete.features.blocks import disguises
from autocomplete.features.blocks.disguises import Token
from autocomplete.features.matching.languages import Languages, english_verb_forms
from autocomplete.features.matching.vocabulary import SMALL_WORDS
from autocomplete.features.matching.words import UNSPACED
from autocomplete.results import Block

T = TypeVar("T")


_MIN_LENGTH_TO_INFLECT = 3  # "hi" must not hide "his".

# In scripts without spaces each character is a word, so a block matches as a substring.
_WORD = rf"[{UNSPACED}]|[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]+"
_WORDS = regex.compile(_WORD, regex.V1)
_WORDS_AND_SIGNS = regex.compile(rf"{_WORD}|\S", regex.V1)


class _Hit(NamedTuple, Generic[T]):
    """A phrase that was found, with its value and its offsets in the folded text."""

    value: T
    start: int
    end: int


class _TokenSequences(Generic[T]):
    """A set of token sequences, each with a value, that can be found anywhere in a text."""

    def __init__(self, tokenizer: regex.Pattern[str]) -> None:
        self._tokenizer = tokenizer
        self._values: dict[tuple[str, ...], list[T]] = {}
        self._lengths: dict[str, set[int]] = {}  # The sequences' lengths, by first token.

    def add(self, tokens: list[str], value: T) -> None:
        self._values.setdefault(tuple(tokens), []).append(value)
        self._lengths.setdefault(tokens[0], set()).add(len(tokens))

    def in_text(self, folded: str) -> list[_Hit[T]]:
        """Return every occurrence of a sequence in a folded text."""
        first_tokens = self._lengths.keys()
        # Looking for a few first tokens is far quicker than splitting the text.
        if len(first_tokens) <= MAX_REQUIRED_SUBSTRINGS and not any(
            map(folded.__contains__, first_tokens)
        ):
            return []
        if first_tokens.isdisjoint(self._tokenizer.findall(folded)):
            return []
        return self.among(
            [Token(each[0], *each.span()) for each in self._tokenizer.finditer(folded)]
        )

    def among(self, tokens: list[Token]) -> list[_Hit[T]]:
        """Return every occurrence of a sequence in a text that is already split into tokens."""
        texts = [token.text for token in tokens]
        return [
            _Hit(value, tokens[at].start, tokens[at + length - 1].end)
            for at, text in enumerate(texts)
            for length in self._lengths.get(text, ())
            if at + length <= len(texts)
            for value in self._values.get(tuple(texts[at : at + length]), ())
        ]


class _Phrases(Generic[T]):
    """A set of phrases, each with a value, that are found as whole words in a text.

    A phrase of plain words ignores the punctuation between them, so `bad word` is in `bad-word`. A
    phrase with signs needs them, so `c++` is not in `vitamin c`.
    """

    def __init__(self) -> None:
        self.plain = _TokenSequences[T](_WORDS)
        self._with_signs = _TokenSequences[T](_WORDS_AND_SIGNS)

    def add(self, text: str, value: T, languages: Languages | None) -> None:
        """Add a phrase. If languages are given, also add its other forms."""
        folded = fold_any(text)
        tokens = _WORDS_AND_SIGNS.findall(folded)
        if tokens != _WORDS.findall(folded):
            self._with_signs.add(tokens, value)
        elif tokens:
            for form in _forms(tokens, languages) if languages else [tokens]:
                self.plain.add(form, value)

    def in_text(self, folded: str) -> list[_Hit[T]]:
        return self.plain.in_text(folded) + self._with_signs.in_text(folded)


def _forms(words: list[str], languages: Languages) -> list[list[str]]:
    """Return a phrase with its other forms: inflected, and written as one word.

    A small word and one other often make an innocent word together, as in `therapist`.
    """
    forms = [words]
    for at, word in enumerate(words):
        if len(word) >= _MIN_LENGTH_TO_INFLECT and word.isalpha():
            plurals = languages.plurals(word) if at == len(words) - 1 else ()
            inflected = [*plurals, *english_verb_forms(word)]
            forms += ([*words[:at], each, *words[at + 1 :]] for each in inflected)
    small_words = languages.small_words | SMALL_WORDS["en"]
    if len(words) > 2 or (len(words) == 2 and small_words.isdisjoint(words)):
        forms += [["".join(form)] for form in forms]
    return forms


class Blocklist:
    """A collection's blocks and allowed phrases, arranged for checking texts quickly.

    An exact block hides the one sentence with its key. Any other block hides each sentence that
    contains its words, except where they lie within an allowed phrase.
    """

    def __init__(
        self,
        matching: Matching,
        blocks: Iterable[Block] = (),
        allowed: Iterable[str] = (),
        variants: Languages | None = None,
    ) -> None:
        """Index the lists. `variants` is the collection's languages if `block_variants` is on."""
        self.blocks = frozenset(blocks)
        self.allowed = frozenset(allowed)
        self._matching, self.variants = matching, variants
        self._exact: dict[str, Block] = {}
        self._blocked, self._allowed = _Phrases[Block](), _Phrases[str]()
        for block in self.blocks:
            if block.exact:
                self._exact[matching.key(block.text)] = block
            else:
                self._blocked.add(block.text, block, variants)
        for text in self.allowed:
            self._allowed.add(text, text, variants)

    def with_blocks(self, blocks: Iterable[Block]) -> "Blocklist":
        """Return a blocklist like this one, but with these blocks in place of its own."""
        return Blocklist(self._matching, blocks, self.allowed, self.variants)

    def find(self, text: str) -> Block | None:
        """Return a block that hides the text, or None if there is none."""
        if not self.blocks:
            return None
        if block := self._exact.get(self._matching.key(text)):
            return block
        folded = fold_any(text)
        hits = self._blocked.in_text(folded)
        if self.variants and disguises.may_be_disguised(folded):
            for tokens in disguises.readings(folded):
                hits += self._blocked.plain.among(tokens)
        allowed = list(self._allowed_phrases_in(text, folded)) if hits and self.allowed else []
        for hit in hits:
            if not any(each.start <= hit.start and hit.end <= each.end for each in allowed):
                return hit.value
        return None

    def _allowed_phrases_in(self, text: str, folded: str) -> Iterator[_Hit[str]]:
        """Yield the occurrences of allowed phrases in the text.

        Accents must match here, or allowing `cono` would undo the block `coño`.
        """
        text = tidy_any(text)
        for hit in self._allowed.in_text(folded):
            start, end = (FOLDED.locate(text, folded, at) for at in (hit.start, hit.end))
            if accents_of(text[start:end]) == accents_of(hit.value):
                yield hit

    def required_substrings(self, beyond: "Blocklist | None" = None) -> set[str]:
        """Return substrings by which to find the sentences that this list hides.

        Every sentence that this list hides, and `beyond` does not, has one of them in its folded
        form. So after a change of blocks, only those sentences need checking. The result includes
        ANYTHING if no substring can narrow the search.
        """
        if not self.blocks:
            return set()
        other = beyond or Blocklist(self._matching)
        added = self.blocks - other.blocks
        parts = {self._required_substring(block) for block in added}
        parts |= {
            self._required_substring(Block(text, False)) for text in other.allowed - self.allowed
        }
        no_longer_allowed = other.allowed - self.allowed
        hides_more_phrases = any(not block.exact for block in added) or no_longer_allowed
        if self.variants and (hides_more_phrases or self.variants is not other.variants):
            parts.add(ANYTHING)
        elif other.variants and other.allowed and self.variants is not other.variants:
            parts.add(ANYTHING)  # Allowed words have plurals too.
        return parts

    def _required_substring(self, block: Block) -> str:
        """Return a substring of the folded form of every sentence that the block matches."""
        if block.exact:
            return self._matching.fold(block.text)
        if self._matching is not FOLDED:
            return ANYTHING
        return str(max(_WORDS_AND_SIGNS.findall(fold_any(block.text)), key=len, default=ANYTHING))
