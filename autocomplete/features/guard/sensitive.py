"""Recognising the *sensitive* texts, which the guard never suggests.

A text is sensitive if it holds an e-mail address, a phone, card or bank account number, a link with
a scheme, or a key or token. The rules aim to be exact, since a wrong guess hides a real search.
"""

import re
import unicodedata
from html import unescape
from urllib.parse import unquote

from autocomplete.features.guard.numbers import holds_private_number

_SIGNS = re.compile(r"[@:=%&._\d\u2024\ufe52-\ufe6b\uff01-\uff20]")
_SEVEN_DIGITS = re.compile(r"\d(?:\D{0,4}\d){6}")
_AT = re.compile(r"@|[ _\[({<-][Aa][Tt](?![^\W_])")
_DIGIT_OR_DASH = re.compile(r"[\d\u2010-\u2015\u2212]")
_PART_OF_A_KEY = re.compile(r"[=:]|---|\S{14}")

EMAIL = re.compile(r"[^\s@]@[^\s@.]+(?:\.[^\s@.]+)*\.[^\W\d_]{2,}")
_FILE_NAME = re.compile(r"(?i)@\w+\.(?:png|jpe?g|webp|gif|svg|service)\b")
_PROVIDER = "(?:gmail|googlemail|yahoo|hotmail|outlook|icloud|gmx|aol|protonmail)"
# At these hosts, an address names its owner even if its end is mistyped or missing.
_AT_A_PROVIDER = re.compile(rf"(?i)\w(?:@{_PROVIDER}|[ _-]at[ _-]{_PROVIDER}\.\w)")
_SPELLED_OUT = re.compile(
    r"(?<![\w.+-])(?P<name>[\w.+-]+)(?P<at> at |_at_| ?[\[({<] ?(?:at|@) ?[\])}>] ?| @ ?| ?@ )"
    r"(?P<host>(?!\d+\.)[\w-]+)(?:(?P<dot>\.| dot | ?[\[({<] ?dot ?[\])}>] ?)[^\W\d_]{2,})+\b",
    re.IGNORECASE,
)
# "jobs at example.org" and "lamp at amazon.com" are searches, and "kim at example.org" is not.
_NO_NAMES = frozenset(
    """
    account apply available book buy cheap coupon deal discount download found in job learn listen
    live login look more now online order play price read register sale search shop signup sold
    stock up visit watch work
    """.split()
)
_SHOPS = frozenset(
    """
    aliexpress amazon apple argos asos bestbuy booking costco ebay etsy homedepot ikea lowes macys
    newegg otto target walmart wayfair zalando
    """.split()
)
_LINK = re.compile(
    r"(?i)[a-z]://\S|\b(?:mailto:\S|tel:[\d+]|javascript:\S*\(|data:\w+/\w|magnet:\?)"
)
_KEY = re.compile(
    r"""
      -----BEGIN\ [a-z ]*PRIVATE\ KEY
    | \b(?:[spr]k[_-](?:live|test|proj|ant)|gh[opsur]|github_pat|glpat|xox[abeprs]|whsec|shpat)
        [_-](?=[\w-]*\d)[\w-]{10,}
    | \b(?:sk-|hf_|npm_|pypi-|AIza|ya29\.|SG\.)(?=[\w.-]*\d)[\w.-]*[a-z\d]{16}
    | \bhf_[a-z]{30,}\b
    | \bA[KS]IA(?=[a-z]*\d)[a-z\d]{16}\b
    | \beyJ[\w-]{8,}\.[\w-]{2,}\.                                    # A JSON Web Token
    | \bbearer\ (?=\S*\d)[\w.~+/=-]{16,}
    | (?<![a-z])(?:passwor[dt]|passwd|pwd|secret|token|api[_-]?key)
        (?:\ ?=\ ?(?!undefined\b)|"?:\ ?(?=\S*\d))\S{6,}
    | (?<![a-z\d])(?=\d*[a-f])(?=[a-f]*\d)[a-f\d]{32,}(?![a-z\d])    # A hash, or a key in hex
    | \b[a-f\d]{8}(?:-[a-f\d]{4}){3}-[a-f\d]{12}\b                   # A UUID
    | \b(?=[a-z-]*\d)(?=[\d-]*[a-z])[a-z\d]{5}(?:-[a-z\d]{5}){4}\b   # A licence key
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_LONG_WORD = re.compile(r"[\w+/=-]{20,}", re.ASCII)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_LONG_RUN = re.compile(r"[A-Za-z\d]{24,}")


def is_sensitive(text: str) -> bool:
    """Return True if the text holds personal data, a link or a secret."""
    # Nearly every search lacks all of these signs, and so needs no closer look.
    has_sign = _SIGNS.search(text) is not None or "---" in text or "dot" in text.lower()
    return has_sign and any(map(_is_sensitive_as_written, readings(text)))


def readings(text: str) -> set[str]:
    """Return the text in its plainest characters, as it is and with HTML and URL escapes undone."""
    if text.isascii() and "%" not in text and "&" not in text:
        return {text}
    both = text, unescape(unquote(unquote(text)))
    return {_DIGIT_OR_DASH.sub(_in_ascii, unicodedata.normalize("NFKC", each)) for each in both}


def _in_ascii(found: re.Match[str]) -> str:
    return str(unicodedata.decimal(found[0], "-"))


def _is_sensitive_as_written(text: str) -> bool:
    """Try each rule, but only after a quick look for something that its matches all have."""
    return bool(
        (_SEVEN_DIGITS.search(text) and holds_private_number(text))
        or (_AT.search(text) and _holds_address(text))
        or (":" in text and _LINK.search(text))
        or (_PART_OF_A_KEY.search(text) and _holds_key(text))
    )


def _holds_address(text: str) -> bool:
    return bool(
        EMAIL.search(_FILE_NAME.sub("", text))
        or _AT_A_PROVIDER.search(text)
        or any(map(_is_address, _SPELLED_OUT.finditer(text)))
    )


def _holds_key(text: str) -> bool:
    return _KEY.search(text) is not None or any(map(_looks_random, _LONG_WORD.findall(text)))


def _is_address(found: re.Match[str]) -> bool:
    """Return True unless this is plain English, in which "at" says where something is."""
    is_disguised = found["at"].strip().lower() not in ("at", "@") or found["dot"] != "."
    is_stressed = found["at"] == " AT " and not found.string.isupper()
    name, host = found["name"].lower(), found["host"].lower()
    is_a_thing = name in _NO_NAMES or (name.isalpha() and name.endswith(("s", "ing")))
    is_english = is_a_thing or host in _SHOPS
    return is_disguised or is_stressed or not is_english


def _looks_random(word: str) -> bool:
    """Return True if a long word changes between cases and digits as often as a random one does.

    A name from a program has longer pieces, and a part number is shorter or has only one case.
    """
    for run in _LONG_RUN.findall(word):
        if len(re.findall(r"\d+", run)) >= 4 and _mean_piece(run) < 4:
            return True
    changes_of_case = len(re.findall(r"[a-z]\d*[A-Z]", word))
    return changes_of_case >= 3 and _mean_piece(word) < 3 and any(map(str.isdecimal, word))


def _mean_piece(word: str) -> float:
    """Return the mean length of the word's runs of digits, capitals and small letters."""
    pieces = _PIECE.findall(word)
    return sum(map(len, pieces)) / len(pieces)
