"""The sizes and times that decide when collections are loaded and segments are rebuilt."""

from dataclasses import dataclass
from math import inf

_MINUTE = 60


@dataclass(frozen=True)
class ReplicaLimits:
    """The thresholds of loading and rebuilding. They are not settings; tests pass smaller ones."""

    few_collections: int = 100
    """If there are at most this many collections, all are loaded at the start and stay loaded."""
    idle_seconds: float = 15 * _MINUTE
    """With more collections, one is unloaded after one to two times this long without a look-up."""

    file_rows: int = 5000
    """A collection with fewer stored sentences gets no cache file."""
    child_rows: int = 20_000
    """A collection with at least this many stored sentences is built in a child process."""
    build_lock_seconds: float = 10 * _MINUTE
    """How long a process waits for another one's build before it builds the segment itself."""
    progress_seconds: float = 5
    """The time between two progress lines in the log during a build."""

    least_overlay: int = 1000
    """The lower bound of `overlay_due`."""
    most_overlay: int = 50_000
    """The upper bound of `overlay_due`."""
    most_commit_allowance: int = 100_000
    """The upper bound of `commit_allowance`. It limits each worker's memory under heavy writes."""
    bulk_rows: int = 100
    """A change of this many sentences and no commit is a bulk change, which may be deferred."""

    rewrite_seconds: float = 30 * _MINUTE
    """A cache file that is this old, and behind the database, is written again."""
    remove_seconds: float = 45 * _MINUTE
    """An outdated cache file of this age is removed, since it may hold a text that was erased."""
    sweep_seconds: float = 5 * _MINUTE
    """The time between two searches of the cache folder for files to remove."""

    def rebuild_delay(self, sentences: int) -> float:
        """Return how many seconds a rebuild is put off when only commits have made it due.

        A build takes time in proportion to the collection, however little has changed. This delay
        is about ten times as long or more, so building takes a small share of the time.
        """
        return 1 + sentences / 2000

    def commit_allowance(self, sentences: int) -> int:
        """Return how many rows commits may add to the overlay while a rebuild is put off.

        These rows do not count towards `overlay_full`. So putting off a rebuild never makes a
        change wait that would otherwise have been shown at once.
        """
        return min(sentences, self.most_commit_allowance)

    def epoch_seconds(self, half_life: float | None, sentences: int) -> float:
        """Return the age at which a segment is rebuilt because of the half-life, if there is one.

        By that age, seeded counts have lost 2% against learned ones. It is never so short that
        building would take much of the time.
        """
        return max(half_life / 32, self.rebuild_delay(sentences)) if half_life else inf

    def overlay_due(self, sentences: int) -> int:
        """Return how many changed sentences make a new segment due: 1% of them, within bounds."""
        return min(max(sentences // 100, self.least_overlay), self.most_overlay)

    def overlay_full(self, sentences: int) -> int:
        """Return the overlay size from which bulk changes are deferred to the next segment."""
        return self.overlay_due(sentences) + 20 * self.least_overlay

    def overlay_overflowing(self, sentences: int) -> int:
        """Return the overlay size from which all additions from the feed are deferred.

        That bounds a process's memory while no segment arrives.
        """
        return 2 * self.overlay_full(sentences)
