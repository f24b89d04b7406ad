"""Keeping the raw lines of a log, of any format, from being stored as searches.

Such a line holds a visitor's address, and suggestions are public. People do search for an address
or for a request, though. So one such sign condemns a file only if most of its texts have it, and
a single text is left out only if it has two.
"""

import re
from collections.abc import Callable, Sequence

from autocomplete.features.files.addresses import ADDRESS

RAW_LINE = "a raw line of a log"
"""The reason to skip such a row."""

_TIME = re.compile(r"\d:\d\d:\d\d|\d{4}[-/]\d\d[-/]\d\d|\d/\w+/\d{4}|(?<!\d)1[3-9]\d{8}")
_REQUEST = re.compile(
    r"\b(?:GET|POST|HEAD|PUT|PATCH|DELETE|OPTIONS)\W{1,3}(?:/|https?://)|\bHTTP/\d"
    r"|(?<![^\s\"',;|=])/[^\s?]{0,200}\?[\w.-]+=|\bMozilla/\d"
)
_W3C_DIRECTIVE = re.compile(r"#(?:Fields|Version|Software|Date): ")


def _has_punctuation(text: str) -> bool:
    """Return False for the great majority of searches, quickly: they have no address or request."""
    return ":" in text or "/" in text or "." in text


def is_raw_line(text: str) -> bool:
    """Return True if the text has at least two of an address, a time and an HTTP request."""
    if not _has_punctuation(text):
        return False
    rest, addresses = ADDRESS.subn(" ", text)
    signs = bool(addresses) + bool(_TIME.search(rest)) + bool(_REQUEST.search(rest))
    return signs >= 2 or _W3C_DIRECTIVE.match(text) is not None


def may_be_raw_line(text: str) -> bool:
    """Return True if the text holds an HTTP request, or an address beside something else."""
    if not _has_punctuation(text):
        return False
    rest, addresses = ADDRESS.subn(" ", text)
    has_more = re.search(r"\w", rest) is not None
    return bool(addresses and has_more) or bool(_REQUEST.search(rest)) or is_raw_line(text)


def are_raw_lines(texts: Sequence[str], test: Callable[[str], bool] = may_be_raw_line) -> bool:
    """Return True if most of these texts, the first ones of a file, pass the test."""
    return 2 * sum(map(test, texts)) > len(texts)
