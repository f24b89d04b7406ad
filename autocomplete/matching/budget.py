"""A bound on the work of one look-up.

It is counted, not timed, so that the same question always gets the same answer. The prices come
from a regression of time on these counts; a unit is about a microsecond on a slow server. Each
method is called before the work, and returns whether it can be afforded.
"""

LIMIT = 6000


class Budget:
    """The units of work that one look-up has left."""

    def __init__(self) -> None:
        self.left: float = LIMIT

    def _spend(self, units: float) -> bool:
        self.left -= units
        return self.left > 0

    def spend_on_pattern(self, parts: int) -> bool:
        """Pay for preparing a pattern with this many parts."""
        return self._spend(40 * parts)

    def spend_on_keys(self, keys: int) -> bool:
        """Pay for looking up this many keys among the sorted words."""
        return self._spend(0.8 * keys)

    def spend_on_numbers(self, numbers: int) -> bool:
        """Pay for one pass over this many sentence numbers."""
        return self._spend(80 + numbers / 300)

    def spend_on_words(self, words: int, comparisons: int) -> bool:
        """Pay for comparing each of these words with some shapes."""
        return self._spend(100 + words * (25 + comparisons) / 450)

    def spend_on_entry(self) -> bool:
        """Pay for reading one entry from the index."""
        return self._spend(20)

    def spend_on_fit(self, length: int, parts: int, edits: int) -> bool:
        """Pay for aligning a pattern with a sentence of this length."""
        return self._spend((1 + edits) * (40 + parts * length / 4))

    def spend_on_near_duplicates(self, length: int, others: int) -> bool:
        """Pay for checking whether a sentence is a near duplicate of so many others."""
        return self._spend((10 + 2 * others) * (1 + length / 40))
