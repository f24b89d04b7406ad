"""What a folded text may say behind digits, signs and spaced letters. For `block_variants`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import regex


class Token(NamedTuple):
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
_MOST_READINGS = max(map(len, _LETTERS_FOR.values()))
_SIGNS = re.escape("".join(sign for sign in _LETTERS_FOR if not sign.isdigit()))

_SYMBOL = rf"[\p{{L}}\p{{N}}\p{{M}}{_SIGNS}]"
_ALONE = r"(?<![\p{L}\p{N}])[\p{L}\p{N}@$](?![\p{L}\p{N}])"
_BETWEEN = r"[^\p{L}\p{N}@$]{1,3}"
_WORD_WITH_SIGNS = regex.compile(f"{_SYMBOL}+")
# Letters with the same thing between them, as in "a b.a.d"; or with anything.
_SPELLED_OUT = [
    regex.compile(rf"({_ALONE}({_BETWEEN}){_ALONE}(?:\2{_ALONE})+)|[\p{{L}}\p{{N}}\p{{M}}]+"),
    regex.compile(rf"({_ALONE}(?:{_BETWEEN}{_ALONE}){{2,}})|[\p{{L}}\p{{N}}\p{{M}}]+"),
]
_SEPARATOR = regex.compile(_BETWEEN)
_SUSPICIOUS = re.compile(
    rf"[\d{_SIGNS}]|(?<![^\W_])[^\W_][\W_]{{1,3}}[^\W_](?![^\W_])|[a-z][α-ѕі-ј]|[α-ѕі-ј][a-z]"
)


def may_be_disguised(folded: str) -> bool:
    return _SUSPICIOUS.search(folded) is not None


def readings(folded: str) -> Iterator[list[Token]]:
    choices = _MOST_READINGS if "*" in folded else 2
    for tokens in _tokenized(folded):
        # Most come out the same, as they do wherever a number is only a number.
        for words in dict.fromkeys(_spellings(tuple(each.text for each in tokens), choices)):
            yield [Token(word, at.start, at.end) for word, at in zip(words, tokens, strict=True)]


def _spellings(typed: tuple[str, ...], choices: int) -> Iterator[tuple[str, ...]]:
    for words in dict.fromkeys([typed, tuple(map(_without_ending, typed))]):
        yield words
        for choice in range(choices):
            yield tuple(_in_letters(word, choice) for word in words)


def _tokenized(folded: str) -> Iterator[list[Token]]:
    yield [Token(found[0], *found.span()) for found in _WORD_WITH_SIGNS.finditer(folded)]
    for pattern in _SPELLED_OUT:
        found = list(pattern.finditer(folded))
        if any(each[1] for each in found):
            yield [Token(_SEPARATOR.sub("", e[0]) if e[1] else e[0], *e.span()) for e in found]


def _without_ending(word: str) -> str:
    return word.rstrip("0123456789!*") or word


def _in_letters(word: str, choice: int) -> str:
    """One that is mostly digits is a model's name, as `a55` is."""
    if word.isascii() and word.isalpha():
        return word
    letters = sum(map(str.isalpha, word))
    if not letters or sum(map(str.isdigit, word)) > letters:
        return word
    if choice == _CYRILLIC_READING and not word.isascii():
        return word.translate(_CYRILLIC_FOR)
    options = (_LETTERS_FOR.get(character, character) for character in word.translate(_LATIN_FOR))
    return "".join(each[choice % len(each)] for each in options)
