"""Recognising the texts that `ignore_personal_data` keeps out of the database.

These are the sensitive texts, and those with any other long number that may be somebody's, such as
a card number with a typo. Model numbers, dates, years and ranges pass.
"""

import re

from autocomplete.core.counts import Contribution
from autocomplete.core.ledger import Ledger, WriteHook
from autocomplete.core.settings import CollectionSettings
from autocomplete.features.guard.numbers import may_be_either, names_products, numbers_in
from autocomplete.features.guard.sensitive import EMAIL, is_sensitive, readings

_YEAR = re.compile(r"(?:19|20)\d\d")
_LOCAL_PHONE = re.compile(r"[2-9]\d\d-\d{4}")


def holds_personal_data(text: str) -> bool:
    """Return True if the text is sensitive, or has a long number that names no product."""
    return is_sensitive(text) or any(
        may_be_either(before, number) or not names_products(number)
        for before, number in _long_numbers(text)
    )


def has_address_or_long_number(text: str) -> bool:
    """Return True if release 1.0 ignored the text, which its records of imports depend on."""
    return any(map(EMAIL.search, readings(text))) or bool(_long_numbers(text))


def _long_numbers(text: str) -> list[tuple[str, str]]:
    numbers = (each for reading in readings(text) for each in numbers_in(reading))
    return [(before, number) for before, number in numbers if _may_be_phone_or_card_number(number)]


def _may_be_phone_or_card_number(number: str) -> bool:
    """Return True if a run of digit groups has the length of such a number."""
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


def is_ignored(contribution: Contribution, settings: CollectionSettings) -> bool:
    """Return True if `ignore_personal_data` keeps this out. What an admin vouches for is in."""
    is_vouched_for = contribution.seeded or contribution.pin
    is_checked = settings.ignore_personal_data and not is_vouched_for
    return is_checked and holds_personal_data(contribution.text)


class IgnoringPersonalData(WriteHook):
    """Marks the contributions that must not be stored."""

    triggers = frozenset({"ignore_personal_data"})

    def __init__(self, ledger: Ledger) -> None:
        super().__init__(ledger)
        for contribution in ledger.contributions:
            contribution.is_ignored = is_ignored(contribution, self.change.settings)
