"""Recognising e-mail addresses and phone- or card-like numbers."""

import re
import unicodedata

_EMAIL = re.compile(r"[^\s@]@[^\s@.]+(?:\.[^\s@.]+)*\.[^\W\d_]{2,}")
# Digit groups that are not glued to a letter, as those of "SM-G991B" or "1920x1080" are.
_NUMBER = re.compile(r"(?<![^\W_])\+?\(?\d+(?:(?:[ ./‐-―-]|\) ?-?| ?\(| [-/] )\d+)*(?![^\W_])")
_LABEL = re.compile(r"(?:tel|phone|fax|call|card|visa|cc)(?=[\d+])", re.IGNORECASE)
_DATE = re.compile(r"\b(?:(?:19|20)\d\d([./-])\d\d?\1\d\d?|\d\d?([./-])\d\d?\2(?:19|20)\d\d)\b")
_YEAR = re.compile(r"(?:19|20)\d\d")
_LOCAL_PHONE = re.compile(r"[2-9]\d\d-\d{4}")


def holds_personal_data(text: str) -> bool:
    text = unicodedata.normalize("NFKC", text)
    if _EMAIL.search(text):
        return True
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
