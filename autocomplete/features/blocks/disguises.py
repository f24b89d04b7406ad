"""Reading a word through its disguise, such as `fr4k` or `f.r.a.k` for `frak`.

With `block_variants` on, the blocklist checks each reading that this module gives for a folded
text. It undoes digits and signs for letters, look-alikes from other alphabets, spaced letters, a
sign inside a word, and stretched letters.
"""

import re
from collections.abc import Iterator
from itertools import chain, product
from typing import NamedTuple

import regex


class Token(NamedTuple):
    """A word, with the offsets of the part of the folded text from which it was read."""

    text: str
    start: int
    end: int


# A sign that stands for more than one letter gives a reading for each.
_LETTERS_FOR = {
    **dict.fromkeys("4@", "a"),
    **dict.fromkeys("3€", "e"),
    **dict.fromkeys("1!|", "il"),
    **dict.fromkeys("5$", "s"),
    "0": "o",
    "7": "t",
    "8": "b",
    "9": "g",
    "*": "aeiou",
}
_LATIN_FOR = str.maketrans("авекмнорстухіјѕαβεικνορτυχ", "abekmhopctyxijsabeikvoptux")
_CYRILLIC_FOR = str.maketrans("abekmhopctyx0346", "авекмнорстухозчб")
_CYRILLIC_READING = 1
_MAX_READINGS = max(map(len, _LETTERS_FOR.values()))
_SIGNS = re.escape("".join(sign for sign in _LETTERS_FOR if not sign.isdigit()))

_SYMBOL = rf"[\p{{L}}\p{{N}}\p{{M}}{_SIGNS}]"
_ALONE = r"(?<![\p{L}\p{N}])[\p{L}\p{N}@$](?![\p{L}\p{N}])"
_BETWEEN = r"[^\p{L}\p{N}@$]{1,3}"
_WORD_WITH_SIGNS = regex.compile(f"{_SYMBOL}+")
# The first pattern needs the same separator between all letters, so it finds "bad" in "a b.a.d".
# The second accepts any separators.
_SPELLED_OUT = [
    regex.compile(rf"({_ALONE}({_BETWEEN}){_ALONE}(?:\2{_ALONE})+)|[\p{{L}}\p{{N}}\p{{M}}]+"),
    regex.compile(rf"({_ALONE}(?:{_BETWEEN}{_ALONE}){{2,}})|[\p{{L}}\p{{N}}\p{{M}}]+"),
]
_SEPARATOR = regex.compile(_BETWEEN)
# An apostrophe is no disguise: "he'll" and "who're" are other words than without it.
_INNER_SIGN = r"[^\p{L}\p{N}\p{M}\s']"
_SPLIT_BY_SIGNS = regex.compile(
    rf"[\p{{L}}\p{{N}}\p{{M}}]+(?:{_INNER_SIGN}[\p{{L}}\p{{N}}\p{{M}}]+)*"
)
_SIGN_INSIDE = regex.compile(_INNER_SIGN)
# Only a letter that stands three times marks a stretched word, or "good" would read as "god".
_STRETCHED = re.compile(r"([^\W\d])\1\1")
_REPEATED = re.compile(r"([^\W\d])\1+")
_MAX_REPEATED = 3
_SUSPICIOUS = re.compile(
    rf"[\d{_SIGNS}]|(?<![^\W_])[^\W_][\W_]{{1,3}}[^\W_](?![^\W_])|[a-z][α-ѕі-ј]|[α-ѕі-ј][a-z]"
    rf"|\w[^\w\s']\w|_|{_STRETCHED.pattern}"
)


def may_be_disguised(folded: str) -> bool:
    """Return True if the text shows any sign of a disguise. This quickly rules most texts out."""
    return _SUSPICIOUS.search(folded) is not None


def readings(folded: str) -> Iterator[list[Token]]:
    """Yield each sequence of words that the folded text may stand for."""
    choices = _MAX_READINGS if "*" in folded else 2
    for tokens in _tokenized(folded):
        # Drop repeats: most spellings are the same, as wherever a number is only a number.
        spellings = dict.fromkeys(_spellings(tuple(each.text for each in tokens), choices))
        for words in chain.from_iterable(map(_unstretched, spellings)):
            yield [Token(word, at.start, at.end) for word, at in zip(words, tokens, strict=True)]


def _spellings(typed: tuple[str, ...], choices: int) -> Iterator[tuple[str, ...]]:
    """Yield the words as typed and with letters for signs, with and without trailing signs."""
    for words in dict.fromkeys([typed, tuple(map(_without_trailing_signs, typed))]):
        yield words
        for choice in range(choices):
            yield tuple(_in_letters(word, choice) for word in words)


def _unstretched(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Yield the words, and then the stretched ones with each repeated letter once or twice."""
    yield words
    if _STRETCHED.search(" ".join(words)):
        for lengths in product((1, 2), repeat=_MAX_REPEATED):
            yield tuple(_shortened(word, lengths) for word in words)


def _shortened(word: str, lengths: tuple[int, ...]) -> str:
    """Cut a stretched word's runs of one letter to these lengths, and any further runs to one."""
    if not _STRETCHED.search(word):
        return word
    remaining = iter(lengths)
    return _REPEATED.sub(lambda run: run[1] * next(remaining, 1), word)


def _tokenized(folded: str) -> Iterator[list[Token]]:
    """Yield the ways to split the text: into words, and with what signs or spaces part joined."""
    yield [Token(found[0], *found.span()) for found in _WORD_WITH_SIGNS.finditer(folded)]
    pieces = list(_SPLIT_BY_SIGNS.finditer(folded))
    if any(_SIGN_INSIDE.search(found[0]) for found in pieces):
        yield [Token(_SIGN_INSIDE.sub("", found[0]), *found.span()) for found in pieces]
    for pattern in _SPELLED_OUT:
        found = list(pattern.finditer(folded))
        if any(each[1] for each in found):
            yield [_joined(each) for each in found]


def _joined(found: regex.Match[str]) -> Token:
    """Return the token for a match of _SPELLED_OUT, whose first group marks spaced letters."""
    word = _SEPARATOR.sub("", found[0]) if found[1] else found[0]
    return Token(word, *found.span())


def _without_trailing_signs(word: str) -> str:
    return word.rstrip("0123456789!*") or word


def _in_letters(word: str, choice: int) -> str:
    """Return the word with letters in place of its digits, signs and look-alikes.

    `choice` picks among the letters that one sign may stand for. A word that is mostly digits stays
    as it is, because it is a model's name, such as `a55`.
    """
    if word.isascii() and word.isalpha():
        return word
    letters = sum(map(str.isalpha, word))
    if not letters or sum(map(str.isdigit, word)) > letters:
        return word
    if choice == _CYRILLIC_READING and not word.isascii():
        return word.translate(_CYRILLIC_FOR)
    options = (_LETTERS_FOR.get(character, character) for character in word.translate(_LATIN_FOR))
    return "".join(each[choice % len(each)] for each in options)
