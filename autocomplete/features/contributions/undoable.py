"""The record of each recent import, by which it is found and undone without its file."""

import json
import os
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from autocomplete.clock import DAY
from autocomplete.core.change import Change
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.edit_log import LoggedEdit
from autocomplete.db.ids import new_id
from autocomplete.db.transaction import CHUNK, Transaction, select_rows, to_json
from autocomplete.errors import ConflictError
from autocomplete.features.contributions import growing_logs, imports, receipts
from autocomplete.features.contributions.access import CollectionAccess
from autocomplete.features.contributions.imports import ImportProgress
from autocomplete.features.contributions.options import ImportOptions
from autocomplete.features.contributions.tables import undoable_imports
from autocomplete.results import ImportReport

UNDO_DAYS = 30
"""How long an import can be undone. After that its receipts go, or nightly logs would pile up."""

_FILES_LISTED = 5


class Named(NamedTuple):
    """How an admin knows an import."""

    file: str
    content: str
    """The digest of the file's bytes, or an empty text if they cannot be read."""
    options: str
    """Those that make another import of the same bytes."""

    @classmethod
    def of(cls, file: str, content: str, options: ImportOptions, tags: tuple[str, ...]) -> "Named":
        chosen = options.text_column, options.count_column, options.learned, sorted(tags)
        # A file's name need not be valid text.
        name = os.path.normpath(file).encode(errors="backslashreplace").decode()
        return cls(name, content, json.dumps(chosen))


class Undoable(NamedTuple):
    """The record of an import. `tables` explains the columns."""

    origin: str
    file: str
    content: str
    options: str
    digest: str
    earlier: str | None
    change_number: int
    created_at: int
    written: int = 0
    is_being_undone: bool = False


_column = undoable_imports.c
_ALL = select_rows(undoable_imports, Undoable).order_by(_column.change_number)


def in_time(tx: Transaction, name: str) -> list[Undoable]:
    """Return the imports that can be undone, oldest first."""
    recent = _ALL.where(_column.created_at >= tx.now() - UNDO_DAYS * DAY)
    return tx.rows(recent, Undoable, name=name)


def latest(tx: Transaction, name: str, digest: str) -> Undoable | None:
    """Return the import whose progress is stored under this digest, if it can be undone."""
    own = [each for each in in_time(tx, name) if each.digest == digest]
    return own[-1] if own else None


def note_chunk(
    change: Change, named: Named, start: ImportProgress, done: int, earlier: ImportProgress | None
) -> str:
    """Record that an import writes its rows from `start` up to `done`, and return their origin.

    `earlier` is the progress of the import that this one repeats. The origin is empty if the import
    was begun too long ago, or by a release that kept no record.
    """
    if start.done:
        record = latest(change.tx, change.collection, start.digest)
    else:
        origin, when = f"{receipts.IMPORT}{new_id():x}", (change.position.number, change.now)
        record = Undoable(origin, *named, start.digest, earlier and to_json(earlier), *when)
    if record is None:
        return ""
    change.tx.upsert(undoable_imports, change.collection, [record._replace(written=done)])
    return record.origin


def undo_named(target: CollectionAccess, named: Named, *, dry_run: bool) -> ImportReport:
    """Take back the latest import of these bytes, or else of a file of this name.

    Raises ConflictError if there is none that can be undone.
    """
    with target.read() as tx:
        known = in_time(tx, target.name)

    def likeness(each: Undoable) -> tuple[bool, ...]:
        has_bytes = each.content == named.content
        same = has_bytes, each.file == named.file, has_bytes and each.options == named.options
        return bool(each.is_being_undone), *same

    alike = [each for each in known if named.file == each.file or named.content == each.content]
    if not alike:
        files = list(dict.fromkeys(each.file for each in reversed(known)))[:_FILES_LISTED]
        raise ConflictError(
            f"{named.file} is not in this collection, or there is no record of what it added. An "
            f"import has one for {UNDO_DAYS} days, unless a release before 2.0 made it. "
            + (f"The latest that can be undone: {', '.join(files)}." if files else "None has one.")
        )
    return _undone(target, max(reversed(alike), key=likeness), dry_run=dry_run)


def undo_by_origin(target: CollectionAccess, origin: str, *, dry_run: bool) -> ImportReport:
    """Take back this very import, or raise ConflictError if it can no longer be undone."""
    with target.read() as tx:
        record = next((each for each in in_time(tx, target.name) if each.origin == origin), None)
    if record is None:
        raise ConflictError("That import has been undone, or is too old. List the imports again.")
    return _undone(target, record, dry_run=dry_run)


def _undone(target: CollectionAccess, record: Undoable, *, dry_run: bool) -> ImportReport:
    if not dry_run:
        undo(target, record)
    when = datetime.fromtimestamp(record.created_at, UTC)
    note = f"That is the import of {record.file} at {when:%Y-%m-%d %H:%M} UTC."
    return ImportReport([note], 0, 0, {}, already_imported=False, taken_back=record.written)


def finish_undoing(target: CollectionAccess) -> None:
    """Finish each undo that was interrupted, so that its file can be imported again."""
    with target.read() as tx:
        begun = tx.rows(_ALL.where(_column.is_being_undone), Undoable, name=target.name)
    for record in begun:
        undo(target, record)


def undo(target: CollectionAccess, record: Undoable) -> None:
    """Take back all that the import still holds, a chunk at a time."""
    detail = {"file": record.file, "rows": record.written, "undo": True}
    target = target.recording(LoggedEdit("import_file", detail))
    while target.change(partial(_undo_some, origin=record.origin)):
        pass


def _undo_some(change: Change, origin: str) -> bool:
    """Take back a chunk, and return True if there may be more."""
    tx, name = change.tx, change.collection
    for record in tx.lookup(undoable_imports, Undoable, name, [(origin,)]):
        if not record.is_being_undone:
            _rewind_progress(change, record)
            tx.upsert(undoable_imports, name, [record._replace(is_being_undone=True)])
    if receipts.revert_some(change, origin):
        return True
    tx.remove(undoable_imports, name, [(origin,)])
    return False


def _rewind_progress(change: Change, record: Undoable) -> None:
    """Let the file count as imported only if another import of it stays.

    This also stops the import, should it still be running.
    """
    tx, name = change.tx, change.collection
    repeats = (_column.digest == record.digest) & (_column.change_number > record.change_number)
    if later := tx.rows(_ALL.where(repeats), Undoable, name=name):
        tx.upsert(undoable_imports, name, [later[0]._replace(earlier=record.earlier)])
    elif record.earlier:
        imports.store_progress(change, ImportProgress(*json.loads(record.earlier)))
    else:
        imports.remove_progress(change, record.digest)
        growing_logs.remove_stretch(change, record.digest)


def expire_some(tx: Transaction, row: CollectionRow) -> bool:
    """Remove a chunk of the receipts of an import that is too old. Return True if more may be."""
    is_old = _column.created_at < tx.now() - UNDO_DAYS * DAY
    expired = tx.rows(_ALL.where(is_old).limit(1), Undoable, name=row.collection)
    for record in expired:
        if receipts.remove_some(tx, row.collection, record.origin) < CHUNK:
            tx.remove(undoable_imports, row.collection, [(record.origin,)])
    return bool(expired)
