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
from autocomplete.store.sources import Held


class Target(NamedTuple):
    """A collection, as a history or a migration reaches it."""

    name: str
    read: Callable[[], AbstractContextManager[Transaction]]
    change: Callable[[Callable[[Change], object]], object]


def check_source(source: str) -> str:
    if len(check_label(source, "name of a source")) > 64:
        raise InvalidInputError("The name of a source has at most 64 characters. Shorten it.")
    return source


def replace(
    target: Target,
    source: str,
    rows: Iterable[ImportedRow],
    *,
    force: bool = False,
    dry_run: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Replaced:
    counts: Counter[str] = Counter()
    check_source(source)
    with closing(Staging(rows)) as staging, tempfile.TemporaryFile() as spool:
        chunks = 0
        with target.read() as tx:
            tags.check_room(len(staging.tags.union(tags.every(tx, target.name))))
            difference = _difference(
                sources.held(tx, target.name, source), _shares(staging, counts), counts
            )
            while chunk := list(islice(difference, CHUNK)):
                pickle.dump(chunk, spool)
                chunks += 1
        outcome = Replaced(*(counts[each.name] for each in fields(Replaced)))
        if not force:
            _check(outcome, source)
        spool.seek(0)
        for done in range(0 if dry_run else chunks or 1):
            wanted = pickle.load(spool) if chunks else []
            target.change(partial(sources.replace_some, source=source, wanted=wanted))
            on_progress(done + 1, chunks or 1)
    return outcome


def remove(target: Target, source: str) -> int:
    """Returns how many sentences it had."""
    removed = replace(target, source, (), force=True).removed
    target.change(partial(sources.remove_if_empty, source=source))
    return removed


def _check(outcome: Replaced, source: str) -> None:
    kept = outcome.changed + outcome.unchanged
    if not kept + outcome.added:
        problem = "There are no rows"
    elif outcome.removed > kept:
        size = outcome.removed + kept
        problem = f'This would remove {outcome.removed:,} of the {size:,} sentences of "{source}"'
    else:
        return
    raise InvalidInputError(f"{problem}, so nothing was changed. If that is right, pass --force.")


def _shares(staging: Staging, counts: Counter[str]) -> Iterator[Held]:
    """Yield the share of each sentence, and count the rows that are skipped or merged."""
    for key, group in groupby(staging, attrgetter("key")):
        given = list(group)
        rows = [row for row in given if row.seeded or row.learned]
        counts["skipped"] += len(given) - len(rows)
        if rows:
            counts["merged"] += len(rows) - 1
            yield Held(key, shares.share_of(key, rows))


def _difference(old: Iterator[Held], new: Iterator[Held], counts: Counter[str]) -> Iterator[Held]:
    """Both are in the order of their keys."""
    was = next(old, None)
    for now in new:
        while was and was.key < now.key:
            counts["removed"] += 1
            yield Held(was.key, None)
            was = next(old, None)
        same_key = was is not None and was.key == now.key
        counts["unchanged" if was == now else "changed" if same_key else "added"] += 1
        if was != now:
            yield now
        was = next(old, None) if same_key else was
    while was:
        counts["removed"] += 1
        yield Held(was.key, None)
        was = next(old, None)
