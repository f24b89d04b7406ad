"""Which sentences a collection may suggest, and the entries that the index holds for them.

`Rules.hidden_by` says whether a sentence is shown, and why not. The index, the admin's lists and
totals, `explain` and the console all report its answer.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol, Self, TypeVar

from autocomplete.core.decay import PeriodOfUse
from autocomplete.core.declarations import SEGMENT_EFFECTS
from autocomplete.core.details import NO_DETAILS, parse_details
from autocomplete.core.entries import Entry, FeedRow, count_of, rank_of
from autocomplete.core.hooks import hooks
from autocomplete.core.pins import Pin
from autocomplete.core.ranking import Ranking
from autocomplete.core.settings import GUARD_VISITORS, CollectionSettings
from autocomplete.core.text import Matching, is_aligned
from autocomplete.results import HiddenBy

if TYPE_CHECKING:
    from autocomplete.db.transaction import Transaction

MAX_REQUIRED_SUBSTRINGS = 100
"""With more substrings than this, searching for each costs more than reading every sentence."""
ANYTHING = ""
"""The required substring that every sentence contains. It means that all must be checked."""


Threshold = Literal["min_count", "min_visitors", "guard"]


class Counted(Protocol):
    """The counts of a sentence, or of one of its tags."""

    @property
    def seeded(self) -> int: ...
    @property
    def learned(self) -> int: ...
    @property
    def visitors(self) -> int: ...
    @property
    def from_visitors(self) -> int: ...
    @property
    def from_logs(self) -> int: ...
    @property
    def approved(self) -> bool | None: ...


class Stored(Counted, Protocol):
    """What visibility depends on in a stored sentence or its row: counts and results."""

    @property
    def results(self) -> int | None: ...
    @property
    def hidden(self) -> bool | None: ...


def unmet_threshold(settings: CollectionSettings, counts: Counted) -> Threshold | None:
    """Return the threshold that the counts are below, or None if they pass.

    A seeded count always passes, and so does an approved learned one. Counts that are all zero are
    below `min_count`.
    """
    if counts.seeded or (counts.approved and counts.learned):
        return None
    if counts.learned < settings.min_count:
        return "min_count"
    if settings.min_visitors is not None:
        return "min_visitors" if max(counts.visitors, 1) < settings.min_visitors else None
    is_owners = counts.learned > counts.from_visitors + counts.from_logs
    if is_owners or people_behind(counts) >= GUARD_VISITORS:
        return None
    return "guard" if settings.is_guarded else None


def people_behind(counts: Counted) -> int:
    """Return how many people the guard counts. Each search in a log is taken to be another's."""
    return counts.visitors + counts.from_logs


def hidden_by_columns(
    settings: CollectionSettings, sentence: Stored, is_pinned: bool
) -> HiddenBy | None:
    """Return why a sentence is hidden, if it is, apart from any reason that lies in its text.

    A pin beats the thresholds, but not a search that returns no results. `sentence_rows` has
    the same rule in SQL, and a test keeps the two equal.
    """
    if sentence.results == 0 or sentence.hidden:
        return "no_results"
    return None if is_pinned else unmet_threshold(settings, sentence)


class Screen(ABC):
    """A feature's way to hide sentences for what their text says, under one set of rules."""

    reason: ClassVar[HiddenBy]
    is_on: bool
    cache_key: object = None
    """All that it hides by, apart from the settings, with a `repr` that can be hashed."""

    @abstractmethod
    def __init__(self, rules: "Rules") -> None: ...

    @abstractmethod
    def hides(self, text: str, is_vouched_for: bool) -> bool:
        """Return True if it hides the text. An admin vouches for one by an approval or a pin."""

    def newly_hidden(self, earlier: Self) -> set[str]:
        """Return substrings by which to find in memory what the earlier screen did not hide."""
        return set()

    @abstractmethod
    def to_judge_again(
        self, tx: "Transaction", name: str, earlier: Self
    ) -> Iterable[list[FeedRow]]:
        """Read the other rows on which the earlier screen may disagree, a page at a time."""


S = TypeVar("S", bound=Screen)


class Rules:
    """All that decides what a collection suggests: its matching, settings and lists.

    An instance never changes. When an admin changes any part, the collection gets a new rules
    version, and each replica makes new rules. `epoch` is the time as of which decayed counts are
    ranked, and `lists` are what the hook of that name has read.
    """

    def __init__(
        self, matching: Matching, settings: CollectionSettings, *, epoch: float = 0, **lists: Any
    ) -> None:
        self.matching = matching
        self.settings = settings
        self.lists = lists
        self.is_catalogue = settings.is_catalogue
        self.ranking = Ranking(settings.ranking, settings.half_life, epoch)
        self.screens = [kind(self) for kind in hooks().screen]
        self._screens_on = [screen for screen in reversed(self.screens) if screen.is_on]

    def screen(self, kind: type[S]) -> S:
        return next(screen for screen in self.screens if isinstance(screen, kind))

    def text_hidden_by(self, text: str, is_vouched_for: bool = False) -> HiddenBy | None:
        """Return why no sentence with this text is suggested, whatever its counts are."""
        for screen in self._screens_on:
            if screen.hides(text, is_vouched_for):
                return screen.reason
        return None

    def hidden_by(
        self, text: str, sentence: Stored, pin: Pin | None, now: float
    ) -> HiddenBy | None:
        """Return why the sentence is not suggested at this time, or None if it may be.

        A block comes before every other reason. A pin counts only while it is in force.
        """
        is_pinned = pin is not None and pin.is_in_force(now)
        by_text = self.text_hidden_by(text, is_pinned or bool(sentence.approved))
        by_columns = hidden_by_columns(self.settings, sentence, is_pinned)
        if by_columns == "no_results" and by_text != "block":
            return by_columns
        return by_text or by_columns

    @property
    def thresholds(self) -> dict[str, object]:
        return self.settings.thresholds

    @property
    def cache_key(self) -> tuple[object, ...]:
        """All of the rules that decide what a segment holds, with a `repr` that can be hashed.

        A cache file that was built under another key must not be used. The settings in the key
        follow from their declared effects.
        """
        settings = self.settings.with_effect(SEGMENT_EFFECTS)
        screens = [screen.cache_key for screen in self.screens]
        return self.matching.name, self.settings.kind, settings, screens


class IndexEntries(NamedTuple):
    """All that the index needs to know about one sentence."""

    entry: Entry | None = None
    """The entry for look-ups without a tag, or None if the sentence is hidden or gone."""
    tagged: Mapping[str, Entry] = MappingProxyType({})
    """An entry for each tag under which the sentence's counts pass the thresholds.

    An item has none, because it ranks the same under each of its tags as it does overall.
    """
    without_results: bool = False
    """Whether its search last returned no results."""
    changes_at: float | None = None
    """The time at which these entries go out of date, because a pin starts or ends."""


NOTHING = IndexEntries()


def index_entries_of(row: FeedRow, rules: Rules, ranking: Ranking, now: float) -> IndexEntries:
    """Return the entries for a row under these rules, at the time `now`.

    Pass the ranking of the index that will hold them, which may be older than the rules.
    """
    text = row.text or row.key
    details = parse_details(row.details) if row.details else NO_DETAILS
    pin, is_pinned, changes_at = None, False, None
    if row.pinned:
        pin = Pin.of_columns(row.pin_start, row.pin_end)
        is_pinned, changes_at = pin.is_in_force(now), pin.next_change(now)
    if hidden_by := rules.hidden_by(text, row, pin, now):
        a_pin_would_show_it = hidden_by not in ("block", "no_results")
        return IndexEntries(None, {}, row.results == 0, changes_at if a_pin_would_show_it else None)
    folded, count, period = rules.matching.fold(text), count_of(row.seeded, row.learned), None
    if ranking.half_life:
        period = PeriodOfUse(row.first_used_at, row.last_used_at, now)
        points = ranking.points_of(row.seeded, row.learned, details.heat, period, folded)
    else:
        points = ranking.points(count, folded)
    rank, aligned = rank_of(points, is_pinned), is_aligned(text, folded)
    if rules.is_catalogue:
        extras = ",".join(sorted(details.tags)), details.data, "\n".join(details.keywords)
        entry = Entry(rank, folded, row.key, text, count, aligned, *extras)
        return IndexEntries(entry, NOTHING.tagged, False, changes_at)
    entry = Entry(rank, folded, row.key, text, count, aligned, "", details.data)
    if not details.tags:
        return IndexEntries(entry, NOTHING.tagged, False, changes_at)
    tagged = {
        tag: entry._replace(
            rank=rank_of(
                ranking.points_of(own.seeded, own.learned, own.heat, period, folded), is_pinned
            ),
            times=count_of(own.seeded, own.learned),
        )
        for tag, own in details.tags.items()
        if not unmet_threshold(rules.settings, own)
    }
    best_first = sorted(tagged, key=lambda tag: (tagged[tag].rank, tag))
    return IndexEntries(entry._replace(tags=",".join(best_first)), tagged, False, changes_at)
