"""The analyser's rules for the many ways to write a number.

A text and a typed query go through the same rules, so each rule only has to name one term that all
the ways share. The rules that read more than one word take a text from `normalise_numbers`.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple


class Phrase(NamedTuple):
    """A term that stands for `text[start:end]`, which may cover several words."""

    term: str
    start: int
    end: int


OVER, AND_A = "\N{FRACTION SLASH}", "\N{INVISIBLE PLUS}"
"""They stand within a fraction, and between it and its whole number, so that all is one word."""

_FRACTION = re.compile(
    rf"(?<![\d./{OVER}])(?:(?P<whole>\d\d?)[ -])?"
    rf"(?P<above>[1-9](?=.[1-9])|\d\d(?=.(?:16|32|64)))[/{OVER}](?P<below>\d\d?)(?![\d/]|\.\d)"
)
_DECIMAL = re.compile(r"(?P<whole>\d*)\.(?P<part>\d+)(?P<unit>[^\W\d]*)")
_OTHER_DIGIT = re.compile(r"(?![0-9])\d")
_SEPARATOR_IN_NUMBER = re.compile(r"(?<=\d)[,٫٬](?=\d)")
_TIMES_SIGN = re.compile(r"(?:(?<=\d)|(?<=\d ))×")

_START = rf"(?<![\w.{OVER}{AND_A}])"
_NUMBER = rf"(?:\d*\.\d+|\d+(?:[{OVER}{AND_A}]\d+)*)"
_UNITS = {
    spelling: spellings[0]
    for spellings in map(
        str.split,
        [
            "inch inches in \" '' ′′ zoll pouce pouces pulgada pulgadas",
            "foot feet ft ' ′",
            "millimeter millimeters millimetre millimetres mm",
            "centimeter centimeters centimetre centimetres zentimeter cm",
            "meter meters metre metres m",
            "milliliter milliliters millilitre millilitres ml",
            "liter liters litre litres ltr l",
            "gallon gallons gal",
            "gram grams gramm gr g",
            "kilogram kilograms kilogramm kilo kilos kg",
            "ounce ounces oz",
            "pound pounds lb lbs",
            "watt watts w",
            "volt volts v",
            "gigabyte gigabytes gb",
            "terabyte terabytes tb",
            "percent %",
        ],
    )
    for spelling in spellings
}
"""Each spelling of a unit, with its full name. A half-typed name then still starts the term."""

_UNIT = "|".join(map(re.escape, sorted(_UNITS, key=len, reverse=True)))
_AND_UNIT = rf"[ -]?(?P<unit>{_UNIT})(?!\w)"
_QUANTITY = re.compile(rf"{_START}(?P<number>{_NUMBER}){_AND_UNIT}")
_DIMENSIONS = re.compile(rf"{_START}(?P<sides>{_NUMBER}(?: ?[x*] ?{_NUMBER})+)(?:{_AND_UNIT})?")
_BETWEEN_SIDES = re.compile(" ?[x*] ?")
_DIGIT_GROUPS = [re.compile(rf"(?<![\w.])\d+(?:{between}\d+)+") for between in ("[-/.']", " ")]
_NUMBERS_OF_A_SIZE = re.compile(r"(?<![\w.])\d+/\d+ ?[a-wyz]{1,2} ?\d+", re.IGNORECASE)
_THOUSANDS = re.compile(r"\d[.' ]\d{3}")
_NOT_A_DIGIT = re.compile(r"\D")
_MIN_GROUPED_DIGITS = 5  # "1/2" is not 12, and "10-12" is not 1012.

_ROMAN_UNITS = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
ROMAN_NUMERALS = {"x" * (n // 10) + _ROMAN_UNITS[n % 10]: str(n) for n in range(2, 21)}
"""The Roman numerals from 2 to 20. A lone "i" is far more often a word."""
_ROMAN_NUMERAL = re.compile(rf" (?<=\w )({'|'.join(ROMAN_NUMERALS)})(?![\w'-]| \d)")


def normalise_numbers(text: str) -> str:
    """Return the text with ASCII digits, a point as every separator in a number, and x for ×.

    Fractions get the marks that make them one word. No character moves, so offsets in the result
    are valid in the text.
    """
    if not text.isascii():
        text = _OTHER_DIGIT.sub(lambda found: str(unicodedata.decimal(found[0])), text)
        text = _TIMES_SIGN.sub("x", text)
    text = _SEPARATOR_IN_NUMBER.sub(".", text)
    return _FRACTION.sub(_marked, text) if "/" in text or OVER in text else text


def _marked(fraction: re.Match[str]) -> str:
    whole = fraction["whole"] + AND_A if fraction["whole"] else ""
    return whole + fraction["above"] + OVER + fraction["below"]


def other_spellings(word: str) -> list[str]:
    """Give `.7` the term `0.7`. A whole number is joined to its fraction, as folding does to 1½."""
    if word[0] == ".":
        return ["0" + word]
    return [word.replace(AND_A, "")] if AND_A in word else []


def without_trailing_zeros(word: str) -> list[str]:
    """Give `4.50` the term `4.5`, and `1.0` the term `1`. But `1.500` may hold thousands."""
    if "." not in word or not (found := _DECIMAL.fullmatch(word)):
        return []
    if found["whole"].strip("0") and len(found["part"]) == 3:
        return []
    return [f"{found['whole'] or 0}.{found['part']}".rstrip("0").removesuffix(".") + found["unit"]]


def _plain(number: str) -> str:
    return next(iter(without_trailing_zeros(number)), number.replace(AND_A, ""))


def is_quantity(text: str) -> bool:
    """Return True if the text is no more than an amount with its unit, or a size."""
    return bool(_QUANTITY.fullmatch(text) or _DIMENSIONS.fullmatch(text))


def quantities(text: str) -> Iterator[Phrase]:
    """Join a number with the full name of its unit, so that `27"` equals `27 inch`."""
    for found in _QUANTITY.finditer(text):
        yield Phrase(_plain(found["number"]) + _UNITS[found["unit"]], *found.span())


def dimensions(text: str) -> Iterator[Phrase]:
    """Join the sides of a size, with and without their unit, so that `30 x 40` equals `30x40`."""
    for found in _DIMENSIONS.finditer(text):
        sides = "x".join(map(_plain, _BETWEEN_SIDES.split(found["sides"])))
        yield Phrase(sides, *found.span("sides"))
        if found["unit"]:
            yield Phrase(sides + _UNITS[found["unit"]], *found.span())


def digit_groups(text: str) -> Iterator[Phrase]:
    """Join the groups of a long number, as in `604-117-22`, `10,000` and `195/65r15`."""
    for pattern in (*_DIGIT_GROUPS, _NUMBERS_OF_A_SIZE):
        for found in pattern.finditer(text):
            digits = _NOT_A_DIGIT.sub("", found[0])
            if len(digits) >= _MIN_GROUPED_DIGITS or _THOUSANDS.fullmatch(found[0]):
                yield Phrase(digits, *found.span())


def roman_numerals(text: str) -> list[Phrase]:
    """Give a Roman numeral its digits. It must follow a word, as in `rocky ii`."""
    return [
        Phrase(ROMAN_NUMERALS[each[1]], *each.span(1)) for each in _ROMAN_NUMERAL.finditer(text)
    ]


def without_leading_zeros(word: str) -> list[str]:
    """Give `0427` the term `427`."""
    return [word.lstrip("0") or "0"] if word[0] == "0" and word.isdigit() else []
