"""Telling a report's total or remainder from a search for the same word."""

from dataclasses import dataclass

_ALWAYS = {"(other)", "(others)", "(not set)", "(not provided)", "(other queries)"}
_TOTALS = {"total", "totals", "grand total", "overall total", "sum", "summe", "gesamt", "all"}
_TOTALS |= {"total:", "gesamtsumme", "insgesamt", "gesamtergebnis", "合計"}
_REMAINDERS = {"others", "other", "all others", "all other", "andere", "sonstige", "autres"}
LABELS = _ALWAYS | _TOTALS | _REMAINDERS


@dataclass
class Suspect:
    """A row with one of the labels. It is judged once the whole file has been read."""

    text: str
    count: int
    rows_before: int
    previous_count: int


def is_summary(
    suspect: Suspect, rows: int, total: int, others: list[Suspect], matomo: bool
) -> bool:
    """`rows` and `total` are of the rows without such a label."""
    label, count = suspect.text.lower(), suspect.count
    first, last = suspect.rows_before == 0, suspect.rows_before == rows
    capital = suspect.text != label  # Reports capitalise their labels; few visitors do.
    if label in _ALWAYS:
        return True
    if label in _REMAINDERS:
        # A remainder comes last, and is out of place in a report sorted by count.
        return last and capital and rows > 0 and (matomo or count > suspect.previous_count)
    sums = (total, total + sum(other.count for other in others if other.count < count))
    if count in sums and (first or last):
        return capital or rows > 1
    # A report that lists only its top rows still totals them all.
    return capital and rows > 0 and count > total and (last or (first and "total" in label))
