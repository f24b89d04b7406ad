"""Writing rows within a migration's own transaction."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, nullcontext
from itertools import islice
from typing import Any

from autocomplete.files.columns import ReadOptions
from autocomplete.files.reader import Reader
from autocomplete.files.source import open_source
from autocomplete.importing.sources import Target
from autocomplete.model.personal import holds_personal_data
from autocomplete.model.rows import Row, Rows, clean_rows
from autocomplete.store import heads
from autocomplete.store.change import Change, changing
from autocomplete.store.imports import Imported
from autocomplete.store.transaction import CHUNK, Transaction


def rows_of(
    tx: Transaction,
    collection: str,
    rows: Rows | str | os.PathLike[str],
    tags: tuple[str, ...],
    given: dict[str, Any],
    *,
    warn: bool,
) -> Iterator[Imported]:
    """Learned rows obey `ignore_personal_data`. Seeded ones are vouched for, so it only warns."""
    head, options, personal = heads.one(tx, collection), ReadOptions.of(**given), 0
    matching, guarded = head.text_rules, head.parsed_settings.ignore_personal_data
    with ExitStack() as stack:
        if isinstance(rows, str | os.PathLike):
            source = stack.enter_context(open_source(rows, options.encoding))
            clean: Iterable[Row] = Reader(source, matching, options)
        else:
            clean = clean_rows(rows, matching)
        for row in clean:
            imported = Imported.of(row, matching.key(row.text), tags, learned=options.learned)
            if guarded and holds_personal_data(row.text):
                if not imported.seeded:
                    continue
                personal += 1
            yield imported
    if personal and warn:
        warnings.warn(
            f'{personal:,} of the seeds for "{collection}" hold personal data, and are suggested '
            "despite ignore_personal_data. Remove them, or pass learned=True.",
            stacklevel=2,
        )


def in_chunks(
    tx: Transaction,
    collection: str,
    rows: Iterator[Imported],
    edit: Callable[[Change, list[Imported]], object],
) -> None:
    while chunk := list(islice(rows, CHUNK)):
        with changing(tx, collection) as change:
            edit(change, chunk)


def target(tx: Transaction, collection: str) -> Target:
    def change(edit: Callable[[Change], object]) -> None:
        with changing(tx, collection) as opened:
            edit(opened)

    heads.one(tx, collection)
    return Target(collection, lambda: nullcontext(tx), change)
