"""Ways in which people type a search, simulated for `evaluate`."""

import os
from collections.abc import Callable, Mapping
from random import Random

from autocomplete.errors import InvalidInputError
from autocomplete.formats.input_file import open_input

Typist = Callable[[str, Random], str | None]
"""From a search to what has been typed of it so far; None if it cannot be typed that way."""

_LEAST_MISTYPED = 5


def _begun(text: str, draw: Random, least: int = 2) -> str | None:
    return text[: draw.randint(least, len(text))] if len(text) >= least else None


def mistype(typed: str, draw: Random) -> str:
    """One edit, of any kind, anywhere."""
    while True:
        at, letter = draw.randrange(len(typed)), draw.choice("abcdefghijklmnopqrstuvwxyz")
        head, rest = typed[:at], typed[at:]
        edits = [letter + rest, rest[1:], letter + rest[1:], rest[1::-1] + rest[2:]]
        if (changed := head + draw.choice(edits)) != typed:
            return changed


def _typo(text: str, draw: Random) -> str | None:
    typed = _begun(text, draw, _LEAST_MISTYPED)
    return typed and mistype(typed, draw)


def _later_word(text: str, draw: Random) -> str | None:
    return _begun(text.partition(" ")[2], draw)


def _later_typo(text: str, draw: Random) -> str | None:
    return _typo(text.partition(" ")[2], draw)


def _reordered(text: str, draw: Random) -> str | None:
    """The first word comes last, and at least two characters of it are typed."""
    first, _, rest = text.partition(" ")
    return f"{rest} {_begun(first, draw) or first}" if rest else None


def _joined(text: str, draw: Random) -> str | None:
    """The first space is left out."""
    first, _, rest = text.partition(" ")
    return first + (_begun(rest, draw) or rest) if rest else None


TYPISTS: dict[str, Typist] = {
    "clean": _begun,
    "typo": _typo,
    "later-word": _later_word,
    "reordered": _reordered,
    "later-typo": _later_typo,
    "joined": _joined,
}


def chosen(
    names: str, misspellings: str | os.PathLike[str] | None, encoding: str | None = None
) -> dict[str, Typist]:
    """By a list with commas, or "all"."""
    listed = list(TYPISTS) if names == "all" else [name.strip() for name in names.split(",")]
    if not TYPISTS.keys() >= set(listed):
        raise InvalidInputError(f"The ways of typing are: {', '.join(TYPISTS)}; or all.")
    real = (
        {"misspelt": _misspelling(_read_misspellings(misspellings, encoding))}
        if misspellings
        else {}
    )
    return {name: TYPISTS[name] for name in listed} | real


def _misspelling(wrong_forms: Mapping[str, list[str]]) -> Typist:
    """One word is misspelt, and typed to its end at least."""

    def typist(text: str, draw: Random) -> str | None:
        words = text.lower().split(" ")
        if not (places := [at for at, word in enumerate(words) if word in wrong_forms]):
            return None
        at = draw.choice(places)
        words[at] = draw.choice(wrong_forms[words[at]])
        return _begun(" ".join(words), draw, least=len(" ".join(words[: at + 1])))

    return typist


def _read_misspellings(path: str | os.PathLike[str], encoding: str | None) -> dict[str, list[str]]:
    """Lines of `wrong->right`, as in codespell's dictionary. Gives the wrong forms by word."""
    wrong_forms: dict[str, list[str]] = {}
    with open_input(path, encoding) as source:
        for _, line in source.lines():
            wrong, arrow, right = line.lower().partition("->")
            if arrow and wrong.strip():
                wrong_forms.setdefault(right.split(",")[0].strip(), []).append(wrong.strip())
    if not wrong_forms:
        raise InvalidInputError(f'{source.name} has no line like "wrong->right". Check the file.')
    return wrong_forms
