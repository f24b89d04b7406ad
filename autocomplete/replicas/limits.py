"""The sizes and times at which the caches change their ways. Tests pass smaller ones."""

from dataclasses import dataclass
from math import inf

_MINUTE = 60


@dataclass(frozen=True)
class ReplicaLimits:
    few_collections: int = 100
    """Up to this many are all loaded, from the start and for good."""
    idle_seconds: float = 15 * _MINUTE
    """Among more, one that is unused for this long, or up to twice as long, is unloaded."""

    file_rows: int = 5000
    """A collection with fewer stored sentences gets no file."""
    child_rows: int = 20_000
    """From this many on, a segment is built in a child process."""
    turn_seconds: float = 10 * _MINUTE
    """How long to leave the building of a segment to another process that is at it."""
    progress_seconds: float = 5
    """Between two lines in the log, while it is built."""

    least_overlay: int = 1000
    most_overlay: int = 50_000
    most_commit_allowance: int = 100_000
    """The upper bound of `commit_allowance`. It limits each worker's memory under heavy writes."""
    bulk_rows: int = 100
    """A change of this many sentences, with no commit in it, may wait for the next segment."""

    rewrite_seconds: float = 30 * _MINUTE
    """A file that is this old, and no longer current, is written anew."""
    remove_seconds: float = 45 * _MINUTE
    """If nobody has done that, it is removed: it may hold a text that the database does not."""
    sweep_seconds: float = 5 * _MINUTE

    def rebuild_delay(self, sentences: int) -> float:
        """Return how many seconds a rebuild is put off when only commits have made it due.

        A build takes time in proportion to the collection, however little has changed. This delay
        is 10 to 50 times as long, so building takes a small share of the time.
        """
        return 1 + sentences / 2000

    def commit_allowance(self, sentences: int) -> int:
        """Return how many rows commits may add to the overlay while a rebuild is put off.

        These rows do not count towards `overlay_full`. So putting off a rebuild never makes a
        change wait that would otherwise have been shown at once.
        """
        return min(sentences, self.most_commit_allowance)

    def epoch_seconds(self, half_life: float | None, sentences: int) -> float:
        """After so long, seeded counts have lost 2% on learned ones, and a new segment is due.

        It is never so short that building would take much of the time.
        """
        return max(half_life / 32, self.rebuild_delay(sentences)) if half_life else inf

    def overlay_due(self, sentences: int) -> int:
        """At this many changed sentences, a new segment is due."""
        return min(max(sentences // 100, self.least_overlay), self.most_overlay)

    def overlay_full(self, sentences: int) -> int:
        """From here on bulk changes wait for that segment, and at twice this all of the feed."""
        return self.overlay_due(sentences) + 20 * self.least_overlay
