"""Telling phone, card and bank account numbers from the other long numbers that people search for.

A number counts only if its check digit or its shape shows what it is. So ISBNs, barcodes, part
numbers and lists of models pass.
"""

import re
from collections.abc import Iterator
from itertools import accumulate

import regex

# Digit groups that are not glued to a letter, as those of "SM-G991B" or "1920x1080" are.
_NUMBER = re.compile(r"(?<![^\W_])\+?\(?\d+(?:(?:[ ./‐-―-]|\) ?-?| ?\(| [-/] )\d+)*(?![^\W_])")
# Model numbers are glued to Latin letters. Other scripts touch a number for want of a space.
_OTHER_LETTERS = regex.compile(r"[[\p{L}\p{M}]--\p{Latin}]+", regex.V1)
_EXTENSION = re.compile(r"(?<=\d{4})(?:x|ext\.?|extension)\d{1,5}(?![^\W_])", re.IGNORECASE)
_GLUED_LABEL = re.compile(
    r"(tel|phone|telefono?|mobile?|cell|fax|call|whatsapp|card|visa|cc)(?=[\d+])", re.IGNORECASE
)
_DATE = re.compile(r"\b(?:(?:19|20)\d\d([./-])\d\d?\1\d\d?|\d\d?([./-])\d\d?\2(?:19|20)\d\d)\b")
_ISBN_ENDING_IN_X = re.compile(r"\b(?:\d[ -]?){8}\d[ -][Xx]\b")

_CYRILLIC_LABEL = re.compile(r"(?i)\bтел(?:ефон)?\b")
_PHONE_LABEL = re.compile(
    r"(?i)\b(?:t[eé]l|t[eé]l[eé][fp]h?ono?e?|phone|fax|call(?:ed)?|whatsapp|ssn)"
    r"\W*(?:(?:me|no|nr|number|nummer)\W*)?$"
)
_PRODUCT_LABEL = re.compile(
    r"(?i)\b(?:isbn|ean|upc|gtin|sku|mpn|oem|pzn|p/?n|part|model|item|art(?:icle|ikel)?|order)"
    r"\W*(?:(?:no|nr|number|nummer)\W*)?$"
)
_PHONE = re.compile(
    r"""
      (?<![\d-]) (?:1[ .-]?)? \(?[2-9]\d\d\)?[ .-]? (?:[2-9]\d\d[ .-]\d{4}) (?![\d-])  # America
    | ^\(?\d{3}\)?[ .-]\d{3}[.-]\d{4}$                   # The same shape, with any first digits
    | ^1?[2-9]\d\d-?[2-9]\d{6}$                          # The same, without separators
    | \(\d{3}\)\ ?\d{3}-\d\d-\d\d(?![\d-])                # Russia's
    | ^[2-9]\d\d-\d\d(?!00)\d\d$                         # A local one, but no range like 500-1000
    | ^1[3-9]\d[ -]?\d{4}[ -]?\d{4}$                     # China's mobile numbers
    | ^[6-9]\d{4}\ ?\d{5}$                               # India's
    | ^\d{3}-\d\d-\d{4}$                                 # A US social security number
    """,
    re.VERBOSE,
)
# A zero that stands alone is none. It begins a part number, such as "0 986 452 041".
_TRUNK_PREFIX = re.compile(r"\(?0[1-9]|\(\d{2,4}\)")
# Toyota's part numbers, American postcodes in full, lists of postcodes, and fractions.
_NO_PHONE = re.compile(r"0\d{4}-\d{4,5}|0\d{4}(?: 0\d{4})+|0\.\d+")
# Among other numbers, only these usual forms with an area code are plain enough.
_AMONG_OTHERS = re.compile(
    r"(?<!\S)0[1-9](?:\d{1,3} \d{6,8}|\d \d{4} \d{4}|\d\d \d{3} \d{4}|(?: \d\d){4})(?!\S)"
)
_ROUND = re.compile(r"[1-9]\d{1,3}0|128|256|512|1024|2048|4096|8192")
_BARCODE = re.compile(r"\d+|97[89][\d -]+|\d(?:[ -]\d+){2,3}")
_CARD_GROUPS = {(4, 4, 4, 4), (4, 4, 4, 4, 3), (4, 4, 4, 3), (4, 6, 5), (4, 6, 4), (8, 8)}
_IBAN_START = re.compile(r"(?i)(?<![a-z\d])(?:iban)?([a-z]{2}) ?(?=\d\d)")
_IBAN_LENGTHS = {
    country: length
    for length, countries in {
        15: "NO",
        16: "BE",
        18: "DK FI FO GL NL",
        19: "MK SI",
        20: "AT BA EE KZ LT LU XK",
        21: "CH HR LI LV",
        22: "BG BH CR DE GB GE IE ME RS VA",
        23: "AE GI IL IQ OM",
        24: "AD CZ ES MD PK RO SA SE SK TN VG",
        25: "LY PT",
        26: "IS TR",
        27: "FR GR IT MC MR SM",
        28: "AL AZ BY CY DO GT HU LB PL SV",
        29: "BR EG PS QA UA",
        30: "JO KW MU",
        31: "MT SC",
        32: "LC",
        33: "RU",
    }.items()
    for country in countries.split()
}


def numbers_in(text: str) -> Iterator[tuple[str, str]]:
    """Yield each run of digit groups, other than a date, after the text that precedes it."""
    text = _CYRILLIC_LABEL.sub("tel", text)
    text = _EXTENSION.sub(" extension", _OTHER_LETTERS.sub(" word ", text))
    text = _DATE.sub("date", _GLUED_LABEL.sub(r"\1 ", text))
    text = _ISBN_ENDING_IN_X.sub("isbn", text)
    return ((text[: found.start()], found[0]) for found in _NUMBER.finditer(text))


def holds_private_number(text: str) -> bool:
    """Return True if the text holds a phone number, a valid card number or a valid IBAN."""
    return _holds_iban(text) or any(
        _holds_card_number(number) or _is_phone_number(before, number)
        for before, number in numbers_in(text)
    )


def names_products(number: str) -> bool:
    """Return True for an ISBN, a barcode, or a list of round numbers such as "3060 3070 3080"."""
    if len(groups := re.split("[ -]", number)) > 1 and all(map(_ROUND.fullmatch, groups)):
        return not re.fullmatch(r"\d+0(?:-\d+0)+", number)
    digits = [int(digit) for digit in number if digit.isdecimal()]
    if len(digits) == 10:  # The last group of an ISBN is its check digit.
        is_valid = sum(accumulate(digits)) % 11 == 0
        return is_valid and re.fullmatch(r"\d{10}|\d[\d -]+[ -]\d", number) is not None
    is_valid = (sum(digits[-1::-2]) + 3 * sum(digits[-2::-2])) % 10 == 0
    return is_valid and 12 <= len(digits) <= 14 and _BARCODE.fullmatch(number) is not None


def may_be_either(before: str, number: str) -> bool:
    """Return True for a product's number that is as short as a phone number, and has no label.

    One in ten phone numbers has the check digit of an ISBN or a barcode by chance.
    """
    return number.isdecimal() and len(number) <= 12 and not _PRODUCT_LABEL.search(before)


def _is_phone_number(before: str, number: str) -> bool:
    """Return True if the number has a phone number's shape, or the words before it call it one."""
    digits = sum(map(str.isdecimal, number))
    if number.startswith("+"):
        return digits >= 8
    if digits >= 7 and _PHONE_LABEL.search(before):
        return True
    if _PRODUCT_LABEL.search(before) or names_products(number) or _NO_PHONE.fullmatch(number):
        return False
    if _AMONG_OTHERS.search(number):
        return True
    if re.match("00[1-9]", number):  # A prefix for calls abroad.
        return 11 <= digits <= 17
    if _TRUNK_PREFIX.match(number):
        return (10 if number.isdecimal() else 9) <= digits <= 13
    return _PHONE.search(number) is not None


def _holds_card_number(number: str) -> bool:
    """Return True if some of the groups are a valid card number. Its expiry date may follow."""
    groups = re.findall(r"\d+", number)
    candidates = [[group] for group in groups if 13 <= len(group) <= 19]
    for start in range(len(groups)):
        for shape in _CARD_GROUPS:
            if tuple(map(len, some := groups[start : start + len(shape)])) == shape:
                candidates.append(some)
    return any(
        _passes_luhn("".join(each)) and not names_products(" ".join(each))
        for each in candidates
        if 2 <= int(each[0][0]) <= 6 and not all(re.fullmatch(r"20[0-4]\d", g) for g in each)
    )


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number)]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0


def _holds_iban(text: str) -> bool:
    """Return True if the text holds an IBAN with its country's length and check digits."""
    for start in _IBAN_START.finditer(text):
        length = _IBAN_LENGTHS.get(start[1].upper(), 0)
        iban = re.sub(r"[ .-]", "", text[start.start(1) :])[:length]
        if length and len(iban) == length and iban.isascii() and iban.isalnum():
            rearranged = iban[4:] + iban[:4]
            if int("".join(str(int(each, 36)) for each in rearranged)) % 97 == 1:
                return True
    return False
