"""Making a named source equal to some rows: find the difference first, then write only that."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing
from dataclasses import fields
from functools import partial
from itertools import groupby, islice
from operator import attrgetter
from typing import NamedTuple

from autocomplete.db.transaction import CHUNK, Transaction
from autocomplete.errors import InvalidInputError
from autocomplete.importing.staging import Staging
from autocomplete.model.text import check_label
from autocomplete.results import Replaced
from autocomplete.store import shares, sources, tags
from autocomplete.store.change import Change
from autocomplete.store.imported_rows import ImportedRow
from autocomplete.store.sources import KeyedShare


class CollectionAccess(NamedTuple):
    """A way to read and change one collection.

    It lets the same code replace a source for the service, where each change is a transaction of
    its own, and for a migration, where all of them share the migration's transaction.
    """

    name: str
    read: Callable[[], AbstractContextManager[Transaction]]
    change: Callable[[Callable[[Change], object]], object]


def check_source(source: str) -> str:
    """Return the name of a source, or raise InvalidInputError if it is invalid."""
    if len(check_label(source, "name of a source")) > 64:
        raise InvalidInputError("The name of a source has at most 64 characters. Shorten it.")
    return source


def replace(
    target: CollectionAccess,
    source: str,
    rows: Iterable[ImportedRow],
    *,
    force: bool = False,
    dry_run: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Replaced:
    """Make the source hold exactly these rows, and return how many sentences that affected.

    The difference is found in one read and kept in a temporary file. It is then written in chunks,
    so other writers get a turn in between, and a repeated call finishes an interrupted one. Unless
    `force` is set, this raises InvalidInputError before writing anything if there are no rows or
    over half of the source would be removed.
    """
    counts: Counter[str] = Counter()
    check_source(source)
    with closing(Staging(rows)) as staging, tempfile.TemporaryFile() as spool:
        chunks = 0
        with target.read() as tx:
            tags.check_room(len(staging.tags.union(tags.every(tx, target.name))))
            difference = _difference(
                sources.shares_of(tx, target.name, source), _shares(staging, counts), counts
            )
            while chunk := list(islice(difference, CHUNK)):
                pickle.dump(chunk, spool)
                chunks += 1
        outcome = Replaced(*(counts[each.name] for each in fields(Replaced)))
        if not force:
            _refuse_large_removal(outcome, source)
        if dry_run:
            return outcome
        spool.seek(0)
        # Even without a difference there is one change, which records the replacement.
        for done in range(chunks or 1):
            wanted = pickle.load(spool) if chunks else []
            target.change(partial(sources.replace_some, source=source, wanted=wanted))
            on_progress(done + 1, chunks or 1)
    return outcome


def remove(target: CollectionAccess, source: str) -> int:
    """Take back all that the source added, and return how many sentences it had."""
    removed = replace(target, source, (), force=True).removed
    target.change(partial(sources.remove_if_empty, source=source))
    return removed


def _refuse_large_removal(outcome: Replaced, source: str) -> None:
    """Raise InvalidInputError if the source would be empty, or lose over half its sentences."""
    kept = outcome.changed + outcome.unchanged
    if not kept + outcome.added:
        problem = "There are no rows"
    elif outcome.removed > kept:
        size = outcome.removed + kept
        problem = f'This would remove {outcome.removed:,} of the {size:,} sentences of "{source}"'
    else:
        return
    raise InvalidInputError(f"{problem}, so nothing was changed. If that is right, pass --force.")


def _shares(staging: Staging, counts: Counter[str]) -> Iterator[KeyedShare]:
    """Yield the share of each sentence, and count the rows that are skipped or merged."""
    for key, group in groupby(staging, attrgetter("key")):
        given = list(group)
        rows = [row for row in given if row.seeded or row.learned]
        counts["skipped"] += len(given) - len(rows)
        if rows:
            counts["merged"] += len(rows) - 1
            yield KeyedShare(key, shares.share_of(key, rows))


def _difference(
    old: Iterator[KeyedShare], new: Iterator[KeyedShare], counts: Counter[str]
) -> Iterator[KeyedShare]:
    """Yield the shares that must be written, and count the sentences by what happens to them.

    Both iterators must be sorted by key. A share of None removes the sentence from the source.
    """
    was = next(old, None)
    for now in new:
        while was and was.key < now.key:
            counts["removed"] += 1
            yield KeyedShare(was.key, None)
            was = next(old, None)
        same_key = was is not None and was.key == now.key
        if was == now:
            counts["unchanged"] += 1
        else:
            counts["changed" if same_key else "added"] += 1
            yield now
        was = next(old, None) if same_key else was
    while was:
        counts["removed"] += 1
        yield KeyedShare(was.key, None)
        was = next(old, None)
