"""Which sentences a collection may suggest.

`Rules.hidden_by` says whether a sentence is shown, and why not. The index, the admin's lists and
totals, `explain` and the console all report its answer.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple, Protocol

from autocomplete.core.decay import PeriodOfUse
from autocomplete.core.declarations import SEGMENT_EFFECTS
from autocomplete.core.details import NO_DETAILS, parse_details
from autocomplete.core.entries import Entry, FeedRow, count_of, rank_of
from autocomplete.core.pins import Pin
from autocomplete.core.ranking import Ranking
from autocomplete.core.settings import GUARD_VISITORS, CollectionSettings
from autocomplete.core.text import Matching, is_aligned
from autocomplete.features.blocks.blocklist import Blocklist
from autocomplete.features.guard.sensitive import is_sensitive
from autocomplete.features.matching.languages import languages
from autocomplete.results import Block, HiddenBy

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

    A pin beats the thresholds, but not a search that returns no results. `store.sentence_rows` has
    the same rule in SQL, and a test keeps the two equal.
    """
    if sentence.results == 0:
        return "no_results"
    return None if is_pinned else unmet_threshold(settings, sentence)


class Rules:
    """All that decides what a collection suggests: its matching, settings and lists.

    An instance never changes. When an admin changes any part, the collection gets a new rules
    version, and each replica makes new rules. `epoch` is the time as of which decayed counts are
    ranked.
    """

    def __init__(
        self,
        matching: Matching,
        settings: CollectionSettings,
        blocks: Iterable[Block] = (),
        allowed: Iterable[str] = (),
        synonyms: Collection[Sequence[str]] = (),
        epoch: float = 0,
    ) -> None:
        self.matching = matching
        self.settings = settings
        self.is_catalogue = settings.is_catalogue
        self._is_guarded = settings.is_guarded
        self.languages = languages(*settings.languages)
        self.ranking = Ranking(settings.ranking, settings.half_life, epoch)
        variants = self.languages if settings.block_variants else None
        self.blocklist = Blocklist(matching, blocks, allowed, variants)
        self.synonyms = synonyms
        self.is_plain = settings.allows_plain_lookup and not synonyms
        """True if the suggestions are just the best sentences that start with what is typed."""

    def hidden_by(
        self, text: str, sentence: Stored, pin: Pin | None, now: float
    ) -> HiddenBy | None:
        """Return why the sentence is not suggested at this time, or None if it may be.

        A block comes before every other reason. A pin counts only while it is in force.
        """
        if self.blocklist.blocks and self.blocklist.find(text):
            return "block"
        is_pinned = pin is not None and pin.is_in_force(now)
        if sentence.results != 0 and self.withholds(text, is_pinned or bool(sentence.approved)):
            return "guard"
        return hidden_by_columns(self.settings, sentence, is_pinned)

    def withholds(self, text: str, is_vouched_for: bool = False) -> bool:
        """Return True if the guard keeps the text from everybody, because it is sensitive.

        An admin vouches for a sentence by an approval or a pin.
        """
        return self._is_guarded and not is_vouched_for and is_sensitive(text)

    @property
    def thresholds(self) -> dict[str, object]:
        return self.settings.thresholds

    @property
    def cache_key(self) -> tuple[object, ...]:
        """All of the rules that decide what a segment holds, with a `repr` that can be hashed.

        A cache file that was built under another key must not be used. The settings in the key
        follow from their declared effects. Synonyms are absent, since they apply to what is typed.
        """
        blocks = sorted((block.text, block.exact) for block in self.blocklist.blocks)
        settings = self.settings.with_effect(SEGMENT_EFFECTS)
        allowed = sorted(self.blocklist.allowed)
        return self.matching.name, self.settings.kind, settings, blocks, allowed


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
        pin = details.pin
        is_pinned, changes_at = pin.is_in_force(now), pin.next_change(now)
    if hidden_by := rules.hidden_by(text, row, pin, now):
        a_pin_would_show_it = hidden_by not in ("block", "no_results")
        return IndexEntries(None, {}, row.results == 0, changes_at if a_pin_would_show_it else None)
    folded, count, period = rules.matching.fold(text), count_of(row.seeded, row.learned), None
    if ranking.half_life:
        period = PeriodOfUse(row.created_at, row.used_at, now)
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
