"""The analyser, which turns a text into the terms by which it is found.

Each word is a term. Small rules add further terms at the same position: a stem, a number's digits,
a word's other script. Most rules apply to sentences and to what is typed alike, so that both arrive
at the same term. The rest apply to sentences alone, and so cost a look-up nothing.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from autocomplete.core.entries import Entry
from autocomplete.core.text import Matching
from autocomplete.features.matching import codes, number_rules, scripts, word_parts
from autocomplete.features.matching.languages import Languages
from autocomplete.features.matching.number_rules import Phrase
from autocomplete.features.matching.words import UNSPACED, spans_of, words_of

MAX_POSITIONS = 255
"""Later words are not filed. Only keywords, or a script without spaces, can make so many."""

KEYWORDS_FROM = 32
"""An item's keywords are filed from this position on, so a posting tells them from its title."""

IDENTIFIER = "="
"""A keyword that may identify its item is also filed whole, under a term that starts with this."""

WordRule = Callable[[str], Iterable[str]]
"""A rule that gives the further terms of one word."""

_CACHED_WORDS = 4096
_DIGIT = re.compile(r"\d")
_LIKE_A_CODE = re.compile(r"(?:[^\W\d]{0,4}[- ./_])*\S*\d.*|[A-Z]+(?:[-./_][A-Z]+)+")
_SEPARATORS = re.compile(r"[^\w+#]|_")
_MIN_IDENTIFIER = 3
_UNSPACED_LETTERS = regex.compile(rf"[[{UNSPACED}]--\p{{Han}}]{{4,}}", regex.V1)


class Token(NamedTuple):
    """A term that stands for the words from `first` up to, but not including, `after`."""

    term: str
    first: int
    after: int
    keeps_start: bool = False
    """Whether the start of those words gives the start of the term, so it may be half typed."""


class AnalysedSentence(NamedTuple):
    """A sentence with all the terms by which it is found."""

    normalised: str
    """The folded text after `Analyser.normalise`."""
    words: list[str]
    """The words of the text, followed by those of an item's keywords."""
    shown_words: int
    """How many of the words are in the text."""
    terms: list[tuple[str, ...]]
    """For each word, the terms that start there. The first is the word itself."""
    phrases: list[Token]
    """Those of the terms that came from the whole text, and may cover several words."""


class SplitSentence(NamedTuple):
    """A sentence after the rules that read whole texts. Its fields are as in `AnalysedSentence`."""

    normalised: str
    words: list[str]
    shown_words: int
    phrases: list[Token]


class Analyser:
    """The rules of one collection's matching and languages. Any thread may use it.

    Get an instance from `analyser`, which shares it and its cache of words.
    """

    def __init__(self, matching: Matching, languages: Languages) -> None:
        self._matching, self.languages = matching, languages
        spoken = set(languages.codes)
        self._chinese = scripts.chinese() if "zh" in spoken else None
        self._form_rules: list[WordRule] = [
            languages.stems,
            languages.irregular_singulars,
            languages.digits_for,
            number_rules.without_leading_zeros,
            number_rules.without_trailing_zeros,
        ]
        by_language = {
            "sr": scripts.serbian_in_latin,
            "ar": scripts.without_arabic_article,
            "he": scripts.without_hebrew_article,
        }
        self._spelling_rules: list[WordRule] = [
            number_rules.other_spellings,
            codes.with_plus_as_a_word,
            *(rule for code, rule in by_language.items() if code in spoken),
        ]
        self._sentence_rules: list[WordRule] = [word_parts.numbers_in_name, codes.without_plus]
        self.splits_compounds = not spoken.isdisjoint(word_parts.COMPOUNDING_LANGUAGES)
        if self.splits_compounds:
            self._sentence_rules.append(word_parts.compound_endings)
        if self._chinese:
            self._sentence_rules.append(self._chinese.pinyin)
        self._cached_terms_of = lru_cache(_CACHED_WORDS)(self.terms_of)
        self._split_keyword = lru_cache(_CACHED_WORDS)(self._split_unfolded)

    def normalise(self, folded: str) -> str:
        """Replace the characters that have a more usual form. No character moves."""
        if self._chinese:
            folded = self._chinese.simplified(folded)
        return number_rules.normalise_numbers(folded) if _DIGIT.search(folded) else folded

    def spellings(self, word: str) -> list[str]:
        """Return the word's other spellings. Half of a word gives half of each."""
        return _applied(self._spelling_rules, word)

    def forms(self, word: str) -> list[str]:
        """Return the terms that a whole word shares with its other forms, such as its stem."""
        forms = _applied(self._form_rules, word)
        for spelling in self.spellings(word):
            forms += _applied(self._form_rules, spelling)
        return forms

    def terms_of(self, word: str) -> tuple[str, ...]:
        """Return all the terms under which a sentence's word is filed, itself first."""
        further = self.forms(word) + _applied(self._spelling_rules + self._sentence_rules, word)
        return tuple(dict.fromkeys([word, *further])) if further else (word,)

    def split(self, entry: Entry) -> SplitSentence:
        """Return a sentence's words and tokens. Those of its keywords follow those of its text."""
        normalised, words, tokens = self._split_text(entry.text, entry.folded)
        shown_words = len(words)
        room = MAX_POSITIONS - max(KEYWORDS_FROM - shown_words, 0)
        for keyword in entry.keywords.splitlines():
            _, more, own = self._split_keyword(keyword)
            if (start := len(words)) + len(more) <= room:
                words += more
                tokens += [
                    Token(t.term, start + t.first, start + t.after, t.keeps_start) for t in own
                ]
        return SplitSentence(normalised, words, shown_words, tokens)

    def identifier(self, folded: str) -> str:
        """Return the term for a keyword as a whole, in which spacing and punctuation are lost."""
        return IDENTIFIER + _SEPARATORS.sub("", codes.in_latin(self.normalise(folded)))

    def identifiers(self, entry: Entry) -> dict[str, str]:
        """Return that term for each folded keyword that looks like a code, and is no department."""
        keywords = filter(_LIKE_A_CODE.fullmatch, entry.keywords.splitlines())
        return {
            folded: term
            for folded in map(self._matching.fold, keywords)
            if len(term := self.identifier(folded)) > _MIN_IDENTIFIER
            and not number_rules.is_quantity(folded)
            and folded not in entry.tags.split(",")
        }

    def _split_unfolded(self, shown: str) -> tuple[str, list[str], list[Token]]:
        return self._split_text(shown, self._matching.fold(shown))

    def _split_text(self, shown: str, folded: str) -> tuple[str, list[str], list[Token]]:
        """Return a text's normalised form, its words, and the tokens that come from all of it."""
        normalised = self.normalise(folded)
        words = words_of(normalised)[:MAX_POSITIONS]
        tokens = self.shared_tokens(shown, normalised, words)
        if found := [*self._sentence_phrases(shown, folded, normalised)]:
            tokens += _tokens(found, normalised, words)
        return normalised, words, tokens

    def analyse(self, entry: Entry) -> AnalysedSentence:
        """Return the sentence with the terms at each of its positions."""
        normalised, words, shown_words, phrases = self.split(entry)
        terms = list(map(self._cached_terms_of, words))
        for token in phrases:
            terms[token.first] += (token.term,)
        return AnalysedSentence(normalised, words, shown_words, terms, phrases)

    def shared_tokens(self, shown: str, normalised: str, words: list[str]) -> list[Token]:
        """Apply the rules that read a whole text, and that hold for what is typed as well."""
        tokens = []
        if numerals := number_rules.roman_numerals(normalised):
            tokens += _tokens(numerals, normalised, words)
        if found := [*codes.initials(normalised), *codes.with_latin_letters(normalised)]:
            tokens += _tokens(found, normalised, words, keeps_start=True)
        if _DIGIT.search(normalised):
            rules = number_rules.quantities, number_rules.dimensions, number_rules.digit_groups
            found = [phrase for rule in rules for phrase in rule(normalised)]
            tokens += _tokens(found, normalised, words, keeps_start=True)
        if self.languages.digraphs and not shown.isascii():
            tokens += self._with_digraphs(shown, normalised, words)
        return tokens

    def _with_digraphs(self, shown: str, normalised: str, words: list[str]) -> Iterator[Token]:
        """Give `bürostuhl` the term `buerostuhl`. Folding has lost the dots, so this needs them."""
        spelled_out = self._matching.fold_unchecked(self.languages.with_digraphs(shown))
        others = words_of(self.normalise(spelled_out))
        if len(others) == len(words):
            for at, (word, other) in enumerate(zip(words, others, strict=True)):
                if other != word:
                    yield Token(other, at, at + 1, keeps_start=True)

    def _sentence_phrases(self, shown: str, folded: str, normalised: str) -> Iterator[Phrase]:
        """Apply the rules that read a whole text, and that hold for sentences alone."""
        if _DIGIT.search(normalised):
            yield from word_parts.code_endings(normalised)
        for offset in word_parts.camel_case_starts(shown):
            start = len(self._matching.fold_unchecked(shown[:offset]))
            for part in words_of(normalised[start:])[:1]:
                yield Phrase(word_parts.MARK + part, start, start + len(part))
        if not folded.isascii():
            # Each kana or Thai letter is a word, so only a term for the whole run can be corrected.
            for found in _UNSPACED_LETTERS.finditer(normalised):
                yield Phrase(found[0], *found.span())


def _applied(rules: list[WordRule], word: str) -> list[str]:
    """Return the terms that the rules give the word, apart from itself."""
    terms = []
    for rule in rules:
        for term in rule(word):
            if term != word:
                terms.append(term)
    return terms


def _tokens(
    phrases: list[Phrase], text: str, words: list[str], *, keeps_start: bool = False
) -> list[Token]:
    """Return the phrases as tokens, each for the words that it touches."""
    if not (phrases and words):
        return []
    starts, ends = zip(*spans_of(words, text), strict=True)
    tokens = (
        Token(term, bisect_right(ends, start), bisect_left(starts, end), keeps_start)
        for term, start, end in phrases
    )
    return [token for token in tokens if token.first < token.after]


@lru_cache(maxsize=64)
def analyser(matching: Matching, languages: Languages) -> Analyser:
    """Return the shared analyser for this matching and these languages."""
    return Analyser(matching, languages)
