"""Ways in which people type a search, simulated for `evaluate`."""

import os
from collections.abc import Callable, Mapping
from random import Random

from autocomplete.errors import InvalidInputError
from autocomplete.features.files.input_file import open_input

TypingStyle = Callable[[str, Random], str | None]
"""Turns a search into what has been typed of it so far, or None if it cannot be typed that way."""

_LEAST_MISTYPED = 5


def _prefix(text: str, draw: Random, least: int = 2) -> str | None:
    """Return a random prefix of at least `least` characters, or None if the text is shorter."""
    return text[: draw.randint(least, len(text))] if len(text) >= least else None


def mistype(typed: str, draw: Random) -> str:
    """Return the text with one random insertion, deletion, replacement or swap."""
    while True:
        at, letter = draw.randrange(len(typed)), draw.choice("abcdefghijklmnopqrstuvwxyz")
        head, rest = typed[:at], typed[at:]
        edits = [letter + rest, rest[1:], letter + rest[1:], rest[1::-1] + rest[2:]]
        if (changed := head + draw.choice(edits)) != typed:
            return changed


def _typo(text: str, draw: Random) -> str | None:
    """Type a prefix with one mistake in it."""
    typed = _prefix(text, draw, _LEAST_MISTYPED)
    return typed and mistype(typed, draw)


def _later_word(text: str, draw: Random) -> str | None:
    """Start typing at the second word."""
    return _prefix(text.partition(" ")[2], draw)


def _later_typo(text: str, draw: Random) -> str | None:
    """Start typing at the second word, and make one mistake."""
    return _typo(text.partition(" ")[2], draw)


def _reordered(text: str, draw: Random) -> str | None:
    """Type the first word last, and get at least two characters into it."""
    first, _, rest = text.partition(" ")
    return f"{rest} {_prefix(first, draw) or first}" if rest else None


def _joined(text: str, draw: Random) -> str | None:
    """Leave out the first space."""
    first, _, rest = text.partition(" ")
    return first + (_prefix(rest, draw) or rest) if rest else None


TYPING_STYLES: dict[str, TypingStyle] = {
    "clean": _prefix,
    "typo": _typo,
    "later-word": _later_word,
    "reordered": _reordered,
    "later-typo": _later_typo,
    "joined": _joined,
}


def chosen(
    names: str, misspellings: str | os.PathLike[str] | None, encoding: str | None = None
) -> dict[str, TypingStyle]:
    """Return the typists that a comma-separated list of names, or "all", selects.

    A file of `misspellings` adds one named "misspelt". Raises InvalidInputError for an unknown name
    or an unusable file.
    """
    listed = list(TYPING_STYLES) if names == "all" else [name.strip() for name in names.split(",")]
    if not TYPING_STYLES.keys() >= set(listed):
        raise InvalidInputError(f"The ways of typing are: {', '.join(TYPING_STYLES)}; or all.")
    styles = {name: TYPING_STYLES[name] for name in listed}
    if misspellings:
        styles["misspelt"] = _misspelling(_read_misspellings(misspellings, encoding))
    return styles


def _misspelling(wrong_forms: Mapping[str, list[str]]) -> TypingStyle:
    """Return a typist that misspells one word, and types at least to that word's end."""

    def style(text: str, draw: Random) -> str | None:
        words = text.lower().split(" ")
        if not (places := [at for at, word in enumerate(words) if word in wrong_forms]):
            return None
        at = draw.choice(places)
        words[at] = draw.choice(wrong_forms[words[at]])
        return _prefix(" ".join(words), draw, least=len(" ".join(words[: at + 1])))

    return style


def _read_misspellings(path: str | os.PathLike[str], encoding: str | None) -> dict[str, list[str]]:
    """Return each word's wrong forms, from lines of `wrong->right` as codespell has them."""
    wrong_forms: dict[str, list[str]] = {}
    with open_input(path, encoding) as file:
        for _, line in file.lines():
            wrong, arrow, right = line.lower().partition("->")
            if arrow and wrong.strip():
                wrong_forms.setdefault(right.split(",")[0].strip(), []).append(wrong.strip())
    if not wrong_forms:
        raise InvalidInputError(f'{file.name} has no line like "wrong->right". Check the file.')
    return wrong_forms
