"""Creating, configuring and dropping collections.

A drop has two stages. `drop` removes the collection's own row, which takes effect at once. Its
other rows are then *swept* in chunks, and any process can finish that.
"""

import json
import secrets
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Table, exists, select, text

from autocomplete.core import collection_rows, tables
from autocomplete.core.change import Change, changing, report_edits
from autocomplete.core.edit_log import EditLog, LoggedEdit
from autocomplete.core.feed import ChangeRow
from autocomplete.core.hooks import hooks
from autocomplete.core.settings import (
    DEFAULT_COLLECTION,
    DEFAULTS_BY_KIND,
    CollectionSettings,
    check_name,
    is_public,
)
from autocomplete.core.tables import collections, dropped, retired
from autocomplete.core.text import MATCHINGS
from autocomplete.db.ids import new_id
from autocomplete.db.schema import by_collection, in_collection
from autocomplete.db.transaction import CHUNK, Transaction, to_json
from autocomplete.errors import InvalidInputError, UnknownCollectionError
from autocomplete.results import Collection

# This is text because SQLAlchemy has a separate ON CONFLICT for each dialect, for the same SQL.
_CREATE = text(
    "INSERT INTO autocomplete_collections"
    " (collection, matching, settings, replaced, secret, change_number, change_id, rules_version)"
    " VALUES (:name, :matching, :settings, '{}', :secret, 0, :change_id, :rules_version)"
    " ON CONFLICT DO NOTHING RETURNING collection"
)


def create(
    tx: Transaction,
    name: str,
    rules_version: int,
    matching: str | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    kind: str | None = None,
    template: str | None = None,
    may_revive: bool = True,
) -> bool:
    """Create the collection unless it exists. Every collection but "default" is made here.

    With a template, it gets a copy of that collection's kind, matching, settings, lists and tags,
    except where the other arguments say otherwise. Without `may_revive`, a name that was dropped
    permanently raises UnknownCollectionError.

    `rules_version` must be a new random id. The result is True if the collection has that id, so it
    is also True when an earlier try of the same call created it.
    """
    inherited = CollectionSettings()
    if template is not None:
        model = template_for(tx, name, template)
        matching, inherited = matching or model.matching, model.parsed_settings
    inherited = _as_kind(inherited, kind or inherited.kind)
    chosen = inherited.changed(settings or {})
    _check_phrase_source(tx, inherited, chosen)
    if matching is None:
        matching = "folded"
    if matching not in MATCHINGS:
        raise InvalidInputError('The matching must be "folded" or "exact".')
    first = ChangeRow(change_number=0, change_id=new_id(), size=0, commits=0, created_at=tx.now())
    made = tx.run(
        _CREATE,
        name=check_name(name),
        matching=matching,
        secret=secrets.token_hex(32),
        change_id=first.change_id,
        rules_version=rules_version,
        settings=to_json(chosen.stored_values()),
    ).first()
    row = collection_rows.one(tx, name)
    if made:
        # This follows the insert, which has waited for any drop that was under way.
        if tx.run(retired.delete().where(in_collection(retired)), name=name).rowcount:
            _require_revivable(name, may_revive)
        sweep_all(tx, name)
        tx.upsert(tables.feed_changes, name, [first])
        detail = {"matching": matching, "like": template, "after": chosen.stored_values()}
        report_edits(tx, row, EditLog([LoggedEdit("create_collection", detail)]))
        _publish_phrase_source(tx, name, inherited, chosen)
    if made and template is not None:
        for copy in hooks().copy:
            copy(tx, template, row)
    return row.rules_version == rules_version


def _require_revivable(name: str, may_revive: bool) -> None:
    if not may_revive:
        raise UnknownCollectionError(
            f'The collection "{name}" was dropped permanently. Only the operator can make it again.'
        )


def _as_kind(settings: CollectionSettings, kind: str) -> CollectionSettings:
    """Return a template's settings for a collection of this kind, which may not be its own."""
    if kind not in DEFAULTS_BY_KIND:
        raise InvalidInputError('The kind must be "searches" or "items".')
    if kind == settings.kind:
        return settings
    shared = settings.model_dump(exclude_defaults=True, exclude={"matches", "phrases_from"})
    return DEFAULTS_BY_KIND[kind].changed(shared)


def _check_phrase_source(tx: Transaction, old: CollectionSettings, new: CollectionSettings) -> None:
    """Raise InvalidInputError if `phrases_from` is changed to a collection that can give none."""
    if (name := new.phrases_from) is None or name == old.phrases_from:
        return
    source = collection_rows.named(tx, [name]).get(name)
    new.check_phrase_source(source and source.parsed_settings)


def catalogue_to_publish(
    tx: Transaction, name: str, old: CollectionSettings, new: CollectionSettings
) -> str | None:
    """Return the catalogue that a public collection now draws on, if its `private` is unset."""
    is_changed = (old.phrases_from, old.private) != (new.phrases_from, new.private)
    if is_changed and is_public(name, new.private) and (source := new.phrases_from):
        row = collection_rows.named(tx, [source]).get(source)
        if row and row.is_catalogue and row.private is None:
            return source
    return None


def _publish_phrase_source(
    tx: Transaction, name: str, old: CollectionSettings, new: CollectionSettings
) -> None:
    if source := catalogue_to_publish(tx, name, old, new):
        with changing(tx, source) as change:
            configure(change, {"private": False})


def template_for(tx: Transaction, name: str, template: str) -> collection_rows.CollectionRow:
    """Return the template of the new collection `name`, or raise UnknownCollectionError."""
    try:
        return collection_rows.one(tx, template)
    except UnknownCollectionError:
        raise UnknownCollectionError(
            f'"{name}" cannot be made, because its template (like, or new_collections_from) names '
            "no collection. Create that one."
        ) from None


def recorded_template(tx: Transaction) -> str | None:
    """Return the last value of `new_collections_from` that a process has put on record."""
    query = select(collections.c.template).where(in_collection(collections))
    template: str | None = tx.run(query, name=DEFAULT_COLLECTION).scalar()
    return template


def record_template(tx: Transaction, template: str) -> None:
    """Leave the template's name where migrations, which cannot see our settings, will find it."""
    statement = collections.update().where(in_collection(collections)).values(template=template)
    tx.run(statement, name=DEFAULT_COLLECTION)


def drop(tx: Transaction, name: str, *, permanently: bool = False) -> None:
    """Remove the collection's own row, and leave its other rows to be swept.

    Raises InvalidInputError for the default collection.
    """
    if check_name(name) == DEFAULT_COLLECTION:
        raise InvalidInputError('The collection "default" always exists; it cannot be dropped.')
    # The DELETE waits for the collection's writers, and later ones find no collection.
    removal = collections.delete().where(in_collection(collections))
    if found := tx.run(removal.returning(*collection_rows.COLUMNS), name=name).first():
        _end_sweep(tx, name)
        for table in [dropped, retired] if permanently else [dropped]:
            tx.run(table.insert().values(collection=name, dropped_at=tx.now()))
        row = collection_rows.CollectionRow._make(found)
        detail = {"permanently": permanently, "before": json.loads(row.settings)}
        report_edits(tx, row, EditLog([LoggedEdit("drop_collection", detail)], has_dropped=True))


def _contents() -> list[Table]:
    return [table for table in by_collection() if not table.info["outlasts"]]


def unswept(tx: Transaction) -> list[str]:
    """Return the names of the dropped collections whose rows are still to be removed."""
    return list(tx.run(select(dropped.c.collection)).scalars())


def sweep_some(tx: Transaction, name: str) -> bool:
    """Remove a chunk of a dropped collection's rows. Return True if there may be more."""
    # The lock on this row keeps the name from being taken again meanwhile.
    still_gone = ~exists().where(in_collection(collections))
    claim = dropped.update().where(in_collection(dropped), still_gone).values(dropped_at=tx.now())
    if tx.run(claim, name=name).rowcount:
        for table in _contents():
            if tx.remove_some(table, name) == CHUNK:
                return True
    _end_sweep(tx, name)
    return False


def sweep_all(tx: Transaction, name: str) -> None:
    """Remove, within this transaction, all rows that a dropped collection has left."""
    _end_sweep(tx, name)
    for table in _contents():
        tx.run(table.delete().where(in_collection(table)), name=name)


def _end_sweep(tx: Transaction, name: str) -> None:
    """Remove the collection from the list of dropped ones. If it was there, report an erasure.

    Housekeeping learns of every other erasure from the feed, but a drop takes its feed with it.
    """
    if tx.run(dropped.delete().where(in_collection(dropped)), name=name).rowcount:
        tx.note_erasure(tx.clock())


def configure(change: Change, values: Mapping[str, Any], *, is_undo: bool = False) -> Collection:
    """Change these settings, and return the collection as it is afterwards.

    New thresholds invalidate the totals. Housekeeping becomes due at once, since a limit may have
    been lowered. `is_undo` allows an earlier `phrases_from` whose catalogue has gone since.
    """
    old, settings = change.settings, change.settings.changed(values)
    if not is_undo:
        _check_phrase_source(change.tx, old, settings)
    if old.thresholds != settings.thresholds:
        change.invalidate_totals()
    before, after = old.model_dump(), settings.model_dump()
    if names := [name for name in after if before[name] != after[name]]:
        was, now = ({name: each[name] for name in names} for each in (before, after))
        change.record("configure", before=was, after=now)
    change.settings = settings
    change.update_collection(settings=to_json(settings.stored_values()))
    change.tidy_at = change.now
    change.bump_rules_version()
    if not is_undo:
        _publish_phrase_source(change.tx, change.collection, old, settings)
    return Collection(change.collection, change.matching.name, settings.model_dump(), settings.kind)


def configure_reversibly(change: Change, values: Mapping[str, Any], undo: bool) -> None:
    """Change these settings in a migration, or with `undo` restore their previous values.

    Each setting has a stack of earlier values, so that migrations unwind in order. A setting whose
    stack is empty goes back to its default.
    """
    change.settings.changed(values)  # Checks the names and values, also when undoing.
    query = select(collections.c.replaced).where(in_collection(collections))
    replaced: dict[str, list[Any]] = json.loads(
        change.tx.run(query, name=change.collection).scalar_one()
    )
    if undo:
        values = {key: replaced[key].pop() if replaced.get(key) else None for key in values}
    else:
        for key in values:
            replaced.setdefault(key, []).append(getattr(change.settings, key))
    configure(change, values, is_undo=undo)
    change.update_collection(replaced=to_json(replaced))
