"""Taking back the rows of a seed or of an import.

A seed leaves a receipt in each of its sentences, and is taken back by those. Imports leave none,
because a nightly log would pile them up, and neither did the seeds of releases 1.0 and 1.1. For
such rows, `revert_rows` works out from the rows themselves what they added.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from autocomplete.core.change import Change
from autocomplete.core.counts import Contribution, Counts
from autocomplete.core.ledger import SEED, open_ledger
from autocomplete.db.ids import new_id
from autocomplete.features.contributions import imports, shares, tables
from autocomplete.features.contributions.imported_rows import ImportedRow
from autocomplete.features.contributions.imports import ImportProgress
from autocomplete.features.contributions.shares import ShareRow
from autocomplete.features.visitors import records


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


def revert_seed(change: Change, rows: Sequence[ImportedRow], secret: str, origin: str) -> None:
    """Take back what the seed still holds of these sentences. Pass all rows of each sentence."""
    stated = [imports.contribution_of(change, row, secret) for row in rows]
    keys, visit_keys = {row.key for row in rows}, records.keys_for(change.collection_row, stated)
    with open_ledger(change, keys, visit_keys) as ledger:
        for key, visitor in {(each.key, each.visitor) for each in stated if each.visitor}:
            if part := ledger.detach_from_seed(key, visitor, origin):
                ledger.revert(replace(part, key=key, visitor=visitor))
        for key in keys:
            if receipt := change.sentences[key].receipts.pop(origin, None):
                ledger.revert(replace(receipt, key=key, origin=origin))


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
        visitor = row.visitor and records.visitor_hash(change.collection_row, row.visitor, secret)
        if not each.is_ignored(change.settings):
            blank = Contribution(key=row.key, visitor=visitor)
            stated.setdefault((row.key, visitor), blank).add(each, change.decay)
    of_sources = shares.by_sentence(change, keys)
    unclaimed = _unclaimed_counts(change, keys, of_sources)
    visit_keys = records.keys_for(change.collection_row, stated.values())
    with open_ledger(change, keys, visit_keys) as ledger:
        for (key, visitor), contribution in stated.items():
            if not (visitor and ledger.visits.get(key, visitor).added.learned):
                contribution = _likely_admitted(change, contribution).limited_to(unclaimed[key])
                unclaimed[key].subtract_counts(contribution, change.decay)
            ledger.revert(contribution)
        for key in keys:
            shares.fit_receipts(sentences[key], of_sources[key], change.decay)


def _bare_counts(stated: Contribution) -> Contribution:
    """Return the contribution without all that an import only raises to, and never adds up."""
    bare = stated.counts_only()
    for tally in (bare, *bare.tags.values()):
        tally.visitors, tally.approved = 0, False
    return bare


def _unclaimed_counts(
    change: Change, keys: Collection[str], of_sources: Mapping[str, list[ShareRow]]
) -> dict[str, Counts]:
    """Return the part of each sentence's counts that no source and no visitor on record holds."""
    unclaimed = {}
    on_record = records.all_by_sentence(change, keys)
    for key in keys:
        sentence = change.sentences[key]
        unclaimed[key] = counts = Counts()
        counts.add_counts(sentence, change.decay)
        claims = [shares.held(sentence, share) for share in of_sources[key]]
        for claim in [*claims, *(visit.added for visit in on_record[key])]:
            counts.subtract_counts(claim, change.decay)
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
