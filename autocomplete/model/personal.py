"""Recognising e-mail addresses and phone- or card-like numbers."""

import re
import unicodedata
from html import unescape
from urllib.parse import unquote

import regex

_EMAIL = re.compile(r"[^\s@]@[^\s@.]+(?:\.[^\s@.]+)*\.[^\W\d_]{2,}")
# Digit groups that are not glued to a letter, as those of "SM-G991B" or "1920x1080" are.
_NUMBER = re.compile(r"(?<![^\W_])\+?\(?\d+(?:(?:[ ./‐-―-]|\) ?-?| ?\(| [-/] )\d+)*(?![^\W_])")
# Model numbers are glued to Latin letters. Other scripts touch a number for want of a space.
_OTHER_LETTERS = regex.compile(r"[[\p{L}\p{M}]--\p{Latin}]+", regex.V1)
_EXTENSION = re.compile(r"(?<=\d{4})(?:x|ext\.?|extension)\d{1,5}(?![^\W_])", re.IGNORECASE)
_LABEL = re.compile(
    r"(?:tel|phone|telefono?|mobile?|cell|fax|call|whatsapp|card|visa|cc)(?=[\d+])", re.IGNORECASE
)
_DATE = re.compile(r"\b(?:(?:19|20)\d\d([./-])\d\d?\1\d\d?|\d\d?([./-])\d\d?\2(?:19|20)\d\d)\b")
_YEAR = re.compile(r"(?:19|20)\d\d")
_LOCAL_PHONE = re.compile(r"[2-9]\d\d-\d{4}")


def holds_personal_data(text: str) -> bool:
    """Also as an address bar or a page escapes it, once or twice."""
    readings = {text, unescape(unquote(unquote(text)))}
    return any(_holds(unicodedata.normalize("NFKC", reading)) for reading in readings)


def _holds(text: str) -> bool:
    if _EMAIL.search(text):
        return True
    text = _EXTENSION.sub(" extension", _OTHER_LETTERS.sub(" word ", text))
    text = _DATE.sub("date", _LABEL.sub(" ", text))
    return any(_is_personal(number) for number in _NUMBER.findall(text))


def _is_personal(number: str) -> bool:
    groups = re.findall(r"\d+", number)
    digits = sum(map(len, groups))
    if number.startswith(("+", "(", "0")) and digits >= 8:
        return True
    if _LOCAL_PHONE.fullmatch(number):
        return not number.endswith("00")  # "500-1000" is a range.
    american = [len(group) for group in groups[-3:]] == [3, 3, 4]
    if digits < 15 and _YEAR.fullmatch(groups[-1]) and not american:
        digits -= 4  # "rtx 4090 24 2023" ends in a year; "202 555 2019" does not.
    if all(_YEAR.fullmatch(group) for group in groups):
        return False
    return digits >= 9
