"""The record of each seed, and taking it back.

A seed is taken back by its receipts, and one that replaced a source by the shares that it found.
The seeds of releases 1.0 and 1.1 have neither, so `revert_unrecorded` goes by their rows.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlalchemy import literal, select

from autocomplete.core.change import Change
from autocomplete.core.counts import Contribution, Counts
from autocomplete.core.ledger import revert_all
from autocomplete.db.ids import new_id
from autocomplete.features.contributions import imports, receipts, tables
from autocomplete.features.contributions.imported_rows import ImportedRow
from autocomplete.features.contributions.imports import ImportProgress
from autocomplete.features.contributions.receipts import SEED, SOURCE
from autocomplete.features.contributions.sources import OF_SOURCE, KeyedShare
from autocomplete.features.guard.personal import is_ignored
from autocomplete.features.visitors import records
from autocomplete.features.visitors.hashing import visitor_hash
from autocomplete.features.visitors.records import Records, Visit

_UNRECORDED = "unrecorded seeds"  # Migration 0020 has stored a record under this key.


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
    if origins:
        record = ImportProgress(SEED + digest, len(origins), json.dumps(origins))
        imports.store_progress(change, record)
    else:
        imports.remove_progress(change, SEED + digest)


def keep_shares(change: Change, source: str) -> None:
    """Note the source's shares, which a seed is about to replace."""
    origin, receipt = register_seed(change, SOURCE + source), tables.contributions.c
    kept = select(receipt.collection, literal(origin), receipt.key, receipt.share).where(*OF_SOURCE)
    copy = tables.replaced_shares.insert().from_select(list(tables.replaced_shares.c), kept)
    change.tx.run(copy, name=change.collection, of=SOURCE + source)


def take_kept_shares(change: Change, source: str) -> list[KeyedShare] | None:
    """Return the shares that the source's latest seed has replaced, and forget that seed.

    Return None if no seed of the source is on record.
    """
    if (origin := unregister_seed(change, SOURCE + source)) is None:
        return None
    tx, name = change.tx, change.collection
    kept = tx.starting_with(tables.replaced_shares, KeyedShare, name, [(origin,)])
    tx.remove(tables.replaced_shares, name, [(origin,)])
    return sorted(kept)


def may_hold_unrecorded(change: Change) -> bool:
    """Return True if the collection is from before release 2.0, and has not been cleared since."""
    return imports.progress(change.tx, change.collection, _UNRECORDED) is not None


def revert_unrecorded(change: Change, rows: Sequence[ImportedRow], secret: str) -> None:
    """Take back the rows of a seed that has no receipts. Pass all rows of each sentence.

    It assumes that today's settings applied when they were added. It never takes what another
    origin holds, or what another visitor has on record.
    """
    keys = {row.key for row in rows}
    sentences = change.load(keys)
    stated: dict[tuple[str, str | None], Contribution] = {}
    for row in rows:
        # Rows without a date are taken to be as old as the sentence's last use.
        decay = change.decay._replace(now=sentences[row.key].last_used_at or change.moment)
        each = row.contribution(change.settings, decay)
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


def _unclaimed_counts(
    change: Change, keys: Collection[str], on_record: Records
) -> dict[str, Counts]:
    """Return the part of each sentence's counts that no origin and no visitor on record holds."""
    unclaimed = {key: Counts() for key in keys}
    stored = receipts.of_sentences(change, keys)
    for key, counts in unclaimed.items():
        counts.add_counts(change.sentences[key], change.decay)
        for claim in stored[key]:
            if not claim.visitor:  # The visitor's record holds those counts too.
                counts.subtract_counts(claim, change.decay)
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
