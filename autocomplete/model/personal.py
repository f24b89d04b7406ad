"""Recognising e-mail addresses and phone- or card-like numbers, for `ignore_personal_data`.

The rules are heuristics. They try to let model numbers, dates, years and ranges pass.
"""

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
    """Return True if the text seems to hold an e-mail address, or a phone or card number.

    It also looks through HTML escapes, and through one or two rounds of URL escapes.
    """
    readings = {text, unescape(unquote(unquote(text)))}
    return any(_holds_as_written(unicodedata.normalize("NFKC", reading)) for reading in readings)


def _holds_as_written(text: str) -> bool:
    """Return True if the text holds personal data, without undoing any escapes."""
    if _EMAIL.search(text):
        return True
    text = _EXTENSION.sub(" extension", _OTHER_LETTERS.sub(" word ", text))
    text = _DATE.sub("date", _LABEL.sub(" ", text))
    return any(_is_phone_or_card_number(number) for number in _NUMBER.findall(text))


def _is_phone_or_card_number(number: str) -> bool:
    """Return True if a run of digit groups has the length and shape of such a number."""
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
