"""Taking back the rows of a seed or of an import.

A seed leaves a receipt in each of its sentences, and is taken back by those. Imports leave none,
because a nightly log would pile them up, and neither did the seeds of releases 1.0 and 1.1. For
such rows, `revert_rows` works out from the rows themselves what they added.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace

from autocomplete.core.change import Change
from autocomplete.core.counts import Contribution, Counts
from autocomplete.core.ledger import revert_all
from autocomplete.db.ids import new_id
from autocomplete.features.contributions import imports, receipts, shares, tables
from autocomplete.features.contributions.imported_rows import ImportedRow
from autocomplete.features.contributions.imports import ImportProgress
from autocomplete.features.contributions.receipts import SEED
from autocomplete.features.guard.personal import is_ignored
from autocomplete.features.visitors import records
from autocomplete.features.visitors.hashing import visitor_hash
from autocomplete.features.visitors.records import Records, Visit


def register_seed(change: Change, digest: str) -> str:
    """Note that the rows with this digest are being seeded, and return their new origin."""
    origin = f"{SEED}{new_id():x}"
    _store_origins(change, digest, [*_origins(change, digest), origin])
    return origin


def unregister_seed(change: Change, digest: str) -> str | None:
    """Return the origin under which these rows were last seeded, if any, and forget it."""
    if not (origins := _origins(change, digest)):
        return None
    _store_origins(change, digest, origins[:-1])
    return origins[-1]


def _origins(change: Change, digest: str) -> list[str]:
    """Return the origins under which these rows have been seeded, oldest first."""
    record = imports.progress(change.tx, change.collection, SEED + digest)
    return list(json.loads(record.reading)) if record and record.reading else []


def _store_origins(change: Change, digest: str, origins: list[str]) -> None:
    """Store the origins of a seed's rows among the records of imports."""
    tx, name = change.tx, change.collection
    if origins:
        tx.upsert(
            tables.imports, name, [ImportProgress(SEED + digest, len(origins), json.dumps(origins))]
        )
    else:
        imports.remove_progress(change, SEED + digest)


def revert_seed(change: Change, keys: Collection[str], origin: str) -> None:
    """Take back what the seed still holds of these sentences."""
    stored = receipts.of_sentences(change, keys).values()
    own = [each for of_sentence in stored for each in of_sentence if each.origin == origin]
    receipts.remove(change, own)
    revert_all(change, *own)


def revert_rows(
    change: Change, rows: Sequence[ImportedRow], secret: str, *, counts_only: bool = False
) -> None:
    """Take back rows that have no receipts. Pass all rows of each sentence.

    It assumes that today's settings applied when they were added. It never takes what a source
    holds, or what another visitor has on record. With `counts_only`, it leaves data, pins,
    approvals and results alone, since the sentence may have had the same ones before.
    """
    keys = {row.key for row in rows}
    sentences = change.load(keys)
    stated: dict[tuple[str, str | None], Contribution] = {}
    for row in rows:
        # Rows without a date are taken to be as old as the sentence's last use.
        decay = change.decay._replace(now=sentences[row.key].last_used_at or change.moment)
        each = row.contribution(change.settings, decay)
        each = _bare_counts(each) if counts_only else each
        visitor = row.visitor and visitor_hash(change.collection_row, row.visitor, secret)
        if not is_ignored(each, change.settings):
            summed = stated.setdefault(
                (row.key, visitor), Contribution(key=row.key, visitor=visitor)
            )
            summed.add(each, change.decay)
            summed.extras.setdefault("daily_stats", []).extend(each.extras.get("daily_stats", ()))
    on_record = records.of_sentences(change, [key for key in keys if sentences[key].learned])
    unclaimed = _unclaimed_counts(change, keys, on_record)
    reverted = []
    for (key, visitor), contribution in stated.items():
        if not (visitor and on_record.get((key, visitor), Visit()).added.learned):
            contribution = _likely_admitted(change, contribution).limited_to(unclaimed[key])
            unclaimed[key].subtract_counts(contribution, change.decay)
        reverted.append(contribution)
    revert_all(change, *reverted)
    receipts.fit(change, keys)


def _bare_counts(stated: Contribution) -> Contribution:
    """Return the contribution without all that an import only raises to, and never adds up."""
    bare = stated.counts_only()
    for tally in (bare, *bare.tags.values()):
        tally.visitors, tally.approved = 0, False
    return bare


def _unclaimed_counts(
    change: Change, keys: Collection[str], on_record: Records
) -> dict[str, Counts]:
    """Return the part of each sentence's counts that no source and no visitor on record holds."""
    unclaimed = {key: Counts() for key in keys}
    of_sources, stored = shares.by_sentence(change, keys), receipts.of_sentences(change, keys)
    for key, counts in unclaimed.items():
        counts.add_counts(change.sentences[key], change.decay)
        for share in of_sources[key]:
            counts.subtract_counts(receipts.held(share, stored[key]), change.decay)
    for (key, _), visit in on_record.items():
        unclaimed[key].subtract_counts(visit.added, change.decay)
    return unclaimed


def _likely_admitted(change: Change, stated: Contribution) -> Contribution:
    """Return what was probably admitted of rows whose visitor, if any, has no record."""
    if not stated.visitor:
        return stated
    settings = change.settings
    admitted = replace(stated.capped_at(settings.max_per_visitor or stated.learned), visitor=None)
    for tally in (admitted, *admitted.tags.values()):
        tally.visitors = int(settings.tracks_visitors)
    return admitted
