"""Strangers' searches for the fault run, and what the guard may show of them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count

SPAM, SENSITIVE, COMMON = "spam", "mail", "common"


class Outsiders:
    """Each text is searched for four times: spam from two addresses, and the others from four."""

    def __init__(self) -> None:
        self.acknowledged: Counter[str] = Counter()
        self.latest = ""
        self._senders: defaultdict[str, set[str]] = defaultdict(set)

    def searches(self) -> Iterator[tuple[str, str]]:
        """Yield each search and its address. It counts as sent from then on."""
        for number in count():
            for text, people in (
                (f"{SPAM} {number}", 2),
                (f"{SENSITIVE} to kim{number}@example.org", 4),
                (f"{COMMON} {number}", 4),
            ):
                for turn in range(4):
                    address = f"203.0.113.{(number + turn % people) % 250}"
                    self._senders[text].add(address)
                    self.latest = text
                    yield text, address

    def may_be_shown(self, text: str) -> bool:
        return len(self._senders.get(text, ())) >= 3 and not text.startswith(SENSITIVE)

    def best(self) -> list[tuple[str, int]]:
        """Return the top ten, once every search that was sent has been acknowledged."""
        shown = [each for each in self.acknowledged.items() if self.may_be_shown(each[0])]
        return sorted(shown, key=lambda each: (-each[1], each[0]))[:10]
