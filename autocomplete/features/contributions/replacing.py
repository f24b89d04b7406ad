"""Making stored rows equal to given ones: find the difference first, then write only that.

Both a source and a catalogue are replaced in this way.
"""

import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from itertools import islice
from typing import Generic, TypeVar

from autocomplete.db.transaction import CHUNK, Transaction
from autocomplete.errors import InvalidInputError
from autocomplete.features.contributions.access import CollectionAccess
from autocomplete.results import Replaced

T = TypeVar("T")

OnProgress = Callable[[int, int], None]
"""Called with the work done and the work in all."""


@dataclass
class Replacement(Generic[T]):
    """What is to be replaced, and by what. Both iterators give keys and values, sorted by key."""

    what: str
    """What an error calls the stored values, such as 'sentences of "catalogue"'."""
    stored: Callable[[Transaction], Iterator[tuple[str, T]]]
    wanted: Iterator[tuple[str, T]]
    write: Callable[[list[tuple[str, T | None]]], object]
    """It writes a chunk of the difference, in which a value of None removes its key."""
    counts: Counter[str]
    """The fields of `Replaced`. The caller may count skipped and merged rows here."""


def replace(
    target: CollectionAccess,
    replacement: Replacement[T],
    *,
    force: bool,
    dry_run: bool,
    on_progress: OnProgress,
) -> Replaced:
    """Write the difference, and return how many keys were added, changed, removed and left.

    The difference is found in one read and kept in a temporary file. It is then written in chunks,
    so other writers get a turn in between, and a repeated call finishes an interrupted one. Unless
    `force` is set, this raises InvalidInputError before writing anything if nothing would be left,
    or over half would be removed.
    """
    with tempfile.TemporaryFile() as spool:
        chunks = 0
        with target.read() as tx:
            difference = _difference(replacement.stored(tx), replacement.wanted, replacement.counts)
            while chunk := list(islice(difference, CHUNK)):
                pickle.dump(chunk, spool)
                chunks += 1
        outcome = outcome_of(replacement.counts)
        if not force:
            _refuse_large_removal(outcome, replacement.what)
        if dry_run:
            return outcome
        spool.seek(0)
        # Even without a difference there is one write, by which a source records the time.
        for done in range(chunks or 1):
            replacement.write(pickle.load(spool) if chunks else [])
            on_progress(done + 1, chunks or 1)
    return outcome


def outcome_of(counts: Counter[str]) -> Replaced:
    return Replaced(*(counts[each.name] for each in fields(Replaced)))


def _refuse_large_removal(outcome: Replaced, what: str) -> None:
    """Raise InvalidInputError if nothing would be left, or over half would be removed."""
    kept = outcome.changed + outcome.unchanged
    if not kept + outcome.added:
        problem = "There are no rows"
    elif outcome.removed > kept:
        problem = f"This would remove {outcome.removed:,} of the {outcome.removed + kept:,} {what}"
    else:
        return
    raise InvalidInputError(f"{problem}, so nothing was changed. If that is right, pass --force.")


def _difference(
    old: Iterator[tuple[str, T]], new: Iterator[tuple[str, T]], counts: Counter[str]
) -> Iterator[tuple[str, T | None]]:
    """Yield what must be written, and count the keys by what happens to them."""
    was = next(old, None)
    for now in new:
        while was and was[0] < now[0]:
            counts["removed"] += 1
            yield was[0], None
            was = next(old, None)
        same_key = was is not None and was[0] == now[0]
        if was == now:
            counts["unchanged"] += 1
        else:
            counts["changed" if same_key else "added"] += 1
            yield now
        was = next(old, None) if same_key else was
    while was:
        counts["removed"] += 1
        yield was[0], None
        was = next(old, None)
