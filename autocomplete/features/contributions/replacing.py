"""Making stored rows equal to given ones: find the difference first, then write only that.

Both a source and a catalogue are replaced in this way.
"""

import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, fields
from itertools import islice
from typing import Generic, TypeVar

from autocomplete.core.change import Change
from autocomplete.db.ids import new_id
from autocomplete.db.transaction import CHUNK, Transaction
from autocomplete.errors import ConflictError, InvalidInputError
from autocomplete.features.contributions import imports
from autocomplete.features.contributions.access import CollectionAccess
from autocomplete.features.contributions.imports import ImportProgress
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
    write: Callable[[CollectionAccess, list[tuple[str, T | None]]], object]
    """It writes a chunk of the difference, in which a value of None removes its key."""
    counts: Counter[str]
    """The fields of `Replaced`. The caller may count skipped and merged rows here."""
    kept: Container[str] = ()
    """The keys of rows that could not be read. What is stored under them is not removed."""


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
    or over half would be removed. It raises ConflictError if another replacement writes meanwhile.
    """
    with tempfile.TemporaryFile() as spool:
        chunks = 0
        with target.read() as tx:
            target = _unless_overtaken(target, tx, replacement.what)
            difference = _difference(replacement.stored(tx), replacement)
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
            replacement.write(target, pickle.load(spool) if chunks else [])
            on_progress(done + 1, chunks or 1)
    return outcome


def _unless_overtaken(target: CollectionAccess, tx: Transaction, what: str) -> CollectionAccess:
    """Return access whose changes fail once another replacement has written since this snapshot.

    Of two that overlap, the one that notices stops, and so the other one leaves exactly its rows.
    """
    digest, run = f"replacing {what}", f"{new_id():x}"
    seen = imports.progress(tx, target.name, digest)

    def take_turn(change: Change) -> None:
        latest = imports.progress(change.tx, change.collection, digest)
        if latest != seen and not (latest and latest.reading == run):
            raise ConflictError(
                f"Somebody else has replaced the {what} meanwhile, so this replacement has "
                "stopped. Run it again if its rows are the ones that you want."
            )
        imports.store_progress(change, ImportProgress(digest, change.position.number, run))

    return target.starting_with(take_turn)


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
    old: Iterator[tuple[str, T]], replacement: Replacement[T]
) -> Iterator[tuple[str, T | None]]:
    """Yield what must be written, and count the keys by what happens to them."""
    counts = replacement.counts

    def removal(key: str) -> Iterator[tuple[str, None]]:
        if key not in replacement.kept:
            counts["removed"] += 1
            yield key, None

    was = next(old, None)
    for now in replacement.wanted:
        while was and was[0] < now[0]:
            yield from removal(was[0])
            was = next(old, None)
        same_key = was is not None and was[0] == now[0]
        if was == now:
            counts["unchanged"] += 1
        else:
            counts["changed" if same_key else "added"] += 1
            yield now
        was = next(old, None) if same_key else was
    while was:
        yield from removal(was[0])
        was = next(old, None)
