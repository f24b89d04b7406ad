"""Cleaning and folding: which texts are the same sentence, and which prefixes match them.

A sentence has three forms. Its *text* is what is shown, its *key* says which texts are the same
sentence, and its *folded* form is what prefixes are compared with. Keys are stored, so their rule
is fixed, down to its Unicode version; folded forms exist only in caches.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from typing import Literal, Protocol

import regex

from autocomplete.core import unicode14
from autocomplete.errors import InvalidInputError

Span = tuple[int, int]


MAX_LENGTH = 256
MAX_COUNT = 2**53 - 1  # The largest integer that JavaScript reads exactly.
# One character can fold to eighteen, and the work of the kinds of match other than `prefix` grows
# with the square of a text's length. These limits on a folded text are beyond what people type.
MAX_LOOSE_LENGTH = 512
MAX_LOOSE_WORDS = 64

MatchingName = Literal["folded", "exact"]

# Cleaning can shorten a text, so the limit applies afterwards. This one only bounds the work.
_MAX_RAW_LENGTH = 8 * MAX_LENGTH
_FORBIDDEN = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff]")
_INVISIBLE = re.compile("[\u200b\u00ad\ufeff]")
_WHITESPACE = re.compile(r"\s+")
_ACCENT = re.compile("[\u0300-\u036fłøđ]")


def check_characters(text: str, what: str = "text") -> None:
    """Raise InvalidInputError for a text that no collection accepts, whatever its matching.

    `what` is the word by which the message refers to the text.
    """
    if not isinstance(text, str):
        raise InvalidInputError(f"The {what} must be a string, not {type(text).__name__}.")
    if len(text) > _MAX_RAW_LENGTH:
        raise _too_long(text, what)
    if found := _FORBIDDEN.search(text):
        kind = "lone surrogate" if found[0] >= "\ud800" else "control character"
        raise InvalidInputError(f"The {what} holds the {kind} U+{ord(found[0]):04X}. Remove it.")


def check_count(count: int, minimum: int = 1) -> int:
    """Return the count if it is an integer within the limits, or raise InvalidInputError."""
    if type(count) is not int or not minimum <= count <= MAX_COUNT:
        raise InvalidInputError(f"A count must be an integer from {minimum} to {MAX_COUNT}.")
    return count


def as_list(texts: str | Iterable[str]) -> list[str]:
    """Return the texts as a list. A single string is one text, and not a list of characters."""
    return [texts] if isinstance(texts, str) else list(texts)


def is_blank(text: str) -> bool:
    """Return True if the text holds only whitespace and invisible formatting characters."""
    return not text[:1].isalnum() and all(c.isspace() or unicode14.is_format(c) for c in text)


def allows_loose_matching(folded: str) -> bool:
    """Return True if a text is short enough for the kinds of match other than `prefix`."""
    # A word and its space take at least two characters, so few texts need their words counted.
    return len(folded) <= 2 * MAX_LOOSE_WORDS or (
        len(folded) <= MAX_LOOSE_LENGTH and len(folded.split()) <= MAX_LOOSE_WORDS
    )


def _too_long(text: str, what: str) -> InvalidInputError:
    return InvalidInputError(
        f"The {what} has {len(text)} characters; the limit is {MAX_LENGTH}. Shorten it."
    )


def _check_size(text: str) -> str:
    """Return the text if it is neither empty nor too long, or raise InvalidInputError."""
    if not text:
        raise InvalidInputError("The text is empty. Give at least one visible character.")
    if len(text) > MAX_LENGTH:
        raise _too_long(text, "text")
    return text


class Matching(Protocol):
    """A collection's text rules, which say what is one sentence and what a prefix matches.

    There are two of them, FOLDED and EXACT, and a collection keeps the one that it was made with.
    """

    name: MatchingName

    def __hash__(self) -> int:
        """Each of the two is its own identity, so it may be the key of a cache."""

    def clean(self, text: str) -> str:
        """Return the text as it is stored, or raise InvalidInputError. It is never cut short."""

    def key(self, text: str) -> str:
        """Return the key of a clean text. Texts with equal keys are one sentence."""

    def fold(self, text: str) -> str:
        """Return the folded form of a clean text. Texts with equal keys fold alike."""

    def clean_prefix(self, typed: str) -> str:
        """Return a prefix cleaned like a text, but it may be empty and keeps a trailing space."""

    def fold_prefix(self, typed: str) -> str:
        """Return the folded form of a prefix as it was typed, or raise InvalidInputError."""

    def fold_unchecked(self, prefix: str) -> str:
        """Fold a prefix that was made from a clean one, and may have grown past the limit."""

    def locate(self, text: str, folded: str, offset: int) -> int:
        """Return the offset in a clean text that corresponds to an offset in its folded form."""


class _Exact:
    """The matching under which a text is its own key and its own folded form."""

    name: MatchingName = "exact"

    def clean(self, text: str) -> str:
        check_characters(text)
        return _check_size(text)

    def key(self, text: str) -> str:
        return text

    fold = key

    def fold_unchecked(self, prefix: str) -> str:
        return prefix

    def clean_prefix(self, typed: str) -> str:
        check_characters(typed, "prefix")
        if len(typed) > MAX_LENGTH:
            raise _too_long(typed, "prefix")
        return typed

    fold_prefix = clean_prefix

    def locate(self, text: str, folded: str, offset: int) -> int:
        return offset


class _Folded:
    """The default matching, which forgives differences that people do not mean.

    Cleaning tidies the whitespace, and a key ignores case. The folded form also ignores accents,
    character widths and the other variants that `_fold_character` removes.
    """

    name: MatchingName = "folded"

    def clean(self, text: str) -> str:
        text = _tidy(text, "text").strip(" ")
        return _check_size("" if not text.isascii() and is_blank(text) else text)

    def key(self, text: str) -> str:
        return unicode14.casefold(text)

    def fold(self, text: str) -> str:
        return text.lower() if text.isascii() else _fold(text).rstrip(" ")

    def clean_prefix(self, typed: str) -> str:
        typed = _tidy(typed, "prefix").lstrip(" ")
        if len(typed) > MAX_LENGTH:
            raise _too_long(typed, "prefix")
        return typed

    def fold_prefix(self, typed: str) -> str:
        # The usual prefix needs no cleaning, and this is a tenth of a look-up.
        plain = type(typed) is str and len(typed) <= MAX_LENGTH and typed.isascii()
        if not (plain and typed.isprintable() and "  " not in typed and typed[:1] != " "):
            typed = self.clean_prefix(typed)
        return typed.lower() if typed.isascii() else _fold(typed)

    def fold_unchecked(self, prefix: str) -> str:
        return _fold(unicode14.compose(prefix))

    def locate(self, text: str, folded: str, offset: int) -> int:
        # Where nothing shrinks and the length stays, nothing grows either.
        if text == folded or (len(text) == len(folded) and not _SHRINKING.search(text)):
            return offset
        if not offset or text[: offset + 1].isascii():
            return offset
        # Most characters fold one to one, so try the offset itself before searching.
        following = text[offset : offset + 1]
        if len(_fold(text[:offset])) == offset and (following.isascii() or following.isalpha()):
            return min(offset, len(text)) + (following in ("ﾞ", "ﾟ"))
        widths = [0, *accumulate(map(len, map(_FOLDS.__getitem__, map(ord, text))))]
        if widths[-1] == len(folded):  # No character folds together with its neighbour.
            return bisect_right(widths, widths[min(bisect_left(widths, offset), len(text))]) - 1

        def width(end: int) -> int:
            return len(_fold(text[:end]))

        ends = range(len(text) + 1)
        end = min(bisect_left(ends, offset, key=width), len(text))
        # Marks that fold to nothing belong to the letter before them.
        return bisect_right(ends, width(end), lo=end, key=width) - 1


FOLDED: Matching = _Folded()
EXACT: Matching = _Exact()
MATCHINGS: dict[str, Matching] = {"folded": FOLDED, "exact": EXACT}


def check_label(value: str, what: str) -> str:
    """Return an id, such as a visitor's, unchanged, or raise InvalidInputError naming `what`."""
    try:
        return EXACT.clean(value)
    except InvalidInputError:
        raise InvalidInputError(
            f"The {what} must be a string of 1 to 256 characters, without control characters."
        ) from None


def tidy_any(text: str) -> str:
    """Return the text as `FOLDED.clean` would, but accept an empty or blank result."""
    return _tidy(text, "text").strip(" ")


def fold_any(text: str) -> str:
    """Fold a text that may not be clean, such as a sentence of an `exact` collection."""
    return FOLDED.fold(tidy_any(text))


def accents_of(text: str) -> list[str]:
    """Return the text's accents in order. Folding drops them, but they may make another word."""
    return [] if text.isascii() else _ACCENT.findall(unicodedata.normalize("NFD", text.lower()))


def is_aligned(text: str, folded: str) -> bool:
    """Return True if each offset in the folded form is the same in the text.

    It is false as well if an offset could cut a grapheme in two.
    """
    if text.isascii() or len(text) != len(folded):
        return text.isascii()
    return not (_UNCOMMON.search(text) and _IRREGULAR.search(text))


def highlight(matching: Matching, text: str, folded: str, start: int, end: int) -> tuple[int, int]:
    """Return the span of the whole graphemes in a clean text that hold `folded[start:end]`."""
    if start == end:
        return 0, 0
    first = matching.locate(text, folded, start) if start else 0
    if first and len(matching.fold_unchecked(text[:first])) > start:
        first -= 1  # It starts within a character that folds to several.
    after = matching.locate(text, folded, end)
    if first and _may_join(text[first - 1 : first + 1]):
        first, _ = _grapheme_at(text, first)
    if _may_join(text[after - 1 : after + 1]):
        _, after = _grapheme_at(text, after - 1)
    return first, after


@lru_cache(maxsize=4096)
def _may_join(neighbours: str) -> bool:
    """Return True if these neighbouring characters may belong to one grapheme."""
    return _JOINING.search(neighbours) is not None


def _grapheme_at(text: str, at: int) -> tuple[int, int]:
    """Return the span of the grapheme that includes the character at this offset."""
    start = at
    while start and _may_join(text[start - 1 : start + 1]):
        start -= 1
    while (found := _GRAPHEME.match(text, start)) and found.end() <= at:
        start = found.end()
    return found.span() if found else (at, at)


def _tidy(text: str, what: str) -> str:
    """Return the text checked and composed, with single spaces and no invisible characters."""
    # isprintable() is false for controls, surrogates, invisibles and every space but U+0020.
    if type(text) is not str or len(text) > MAX_LENGTH or not text.isprintable() or "  " in text:
        check_characters(text, what)
        text = _WHITESPACE.sub(" ", _INVISIBLE.sub("", text))
    return unicode14.compose(text)


def _fold(text: str) -> str:
    """Return the folded form of a tidy text. A trailing space stays, as a prefix needs it."""
    folded = text.translate(_FOLDS)
    if "\u3099" in folded or "\u309a" in folded:
        # Half-width kana carry their voicing mark as a character of its own.
        folded = unicodedata.normalize("NFC", folded)
    if "  " in folded:
        folded = _WHITESPACE.sub(" ", folded)
    return folded.lstrip(" ")


def _pairs(table: str) -> dict[str, str]:
    """Return a mapping from the first character of each item in the table to the item's rest."""
    return {item[0]: item[1:] for item in table.split()}


_REPLACEMENTS = _pairs(
    "łl øo đd ðd ħh ŧt ıi œoe æae ёе ѐе ѝи ‘' ’' ‚' ‛' ʼ' ´' “\" ”\" „\" ‟\" ‐- ‑-"
    " أا إا آا ٱا کك ڪك یي ىي"  # The Arabic and Persian forms of alef, kaf and yeh.
    # A Hangul keyboard builds these from two keys, so a half-typed one must match.
    " ㄳㄱㅅ ㄵㄴㅈ ㄶㄴㅎ ㄺㄹㄱ ㄻㄹㅁ ㄼㄹㅂ ㄽㄹㅅ ㄾㄹㅌ ㄿㄹㅍ ㅀㄹㅎ ㅄㅂㅅ"
    " ㅘㅗㅏ ㅙㅗㅐ ㅚㅗㅣ ㅝㅜㅓ ㅞㅜㅔ ㅟㅜㅣ ㅢㅡㅣ"
)
_KATAKANA_TO_HIRAGANA = 0x60
_REPLACEMENTS |= {
    chr(code): chr(code - _KATAKANA_TO_HIRAGANA)
    for code in [*range(0x30A1, 0x30F7), 0x30FD, 0x30FE]
}
_OPTIONAL = re.compile(
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff"  # accents
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"  # Hebrew points
    "\u0610-\u061a\u0640\u064b-\u0652\u0656-\u065e\u0670\u06d6-\u06dc\u06df-\u06e4"  # Arabic
    "\u200c-\u200f\u202a-\u202e\u2060-\u2069\u061c"  # joiners and direction marks
    "\ufe00-\ufe0f\U000e0100-\U000e01ef"  # variation selectors
    "™℠®©]"
)
_SHRINKING = re.compile(f"{_OPTIONAL.pattern[:-1]}\u3099\u309aﾞﾟ\ufcf2-\ufcf4\ufe70-\ufe7f]")
"""Matches the characters that can make a folded form shorter than its text."""
_GRAPHEME = regex.compile(r"\X")
_JOINING = regex.compile(r"[^\p{GCB=Other}\p{GCB=LV}\p{GCB=LVT}]")
_IRREGULAR = regex.compile(f"{_JOINING.pattern}|{_SHRINKING.pattern}")
# Most texts stay within these ranges, where nothing is irregular. This pattern tells that quickly.
_UNCOMMON = re.compile("[^ -~\u00c0-\u02ff\u0370-\u0482\u1e00-\u1fff\u4e00-\u9fff]")
_JAMO = re.compile("HANGUL (?:CHOSEONG|JUNGSEONG|JONGSEONG) (.+)")


def _fold_character(character: str) -> str:
    """Return what one case-folded character folds to, which may be none or several."""
    if character in _REPLACEMENTS:
        return _REPLACEMENTS[character]
    if _OPTIONAL.match(character):
        return ""
    narrow = unicodedata.normalize("NFKC", character).casefold()
    name = unicodedata.name(character, "")
    if name.startswith("HANGUL LETTER") or narrow.startswith(" "):
        return character  # NFKC turns a lone accent, such as U+00A8, into a space.
    if jamo := _JAMO.match(name):
        # One letter for both positions: a final consonant may yet start the next syllable.
        try:
            letter = unicodedata.lookup(f"HANGUL LETTER {jamo[1]}")
        except KeyError:
            return character
        return _REPLACEMENTS.get(letter, letter)
    if name.startswith(("LATIN", "GREEK", "HANGUL SYLLABLE")):
        narrow = unicodedata.normalize("NFD", narrow)
    return character if narrow == character else "".join(map(_fold_character, narrow))


class _Folds(dict[int, str]):
    """A table for `str.translate` that fills itself, up to a size that bounds its memory."""

    def __missing__(self, code: int) -> str:
        folded = "".join(map(_fold_character, chr(code).casefold()))
        if len(self) < 100_000:
            self[code] = folded
        return folded


_FOLDS = _Folds()
