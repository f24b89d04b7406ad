"""Keeping a catalogue in step with a SQLAlchemy model."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary, ref

from sqlalchemy import AdaptedConnection, Connection, event, inspect, select
from sqlalchemy.orm import Mapper, Session, SessionTransaction, object_session
from sqlalchemy.orm.session import JoinTransactionMode

from autocomplete.db.transaction import CHUNK
from autocomplete.errors import InvalidInputError
from autocomplete.hosts.commit_callbacks import after_this_commit
from autocomplete.hosts.model_sync import AsItem, History, ModelSync
from autocomplete.results import Replaced

_View = tuple[int, frozenset[Any]]
"""The identity of a session, and its connection's `schema_translate_map`."""


class SQLAlchemySync(ModelSync):
    """Keeps a catalogue in step with a SQLAlchemy model, in every session of this process.

        products = SQLAlchemySync(history, Product, "products", lambda p: {"text": p.name})

    `history` may also be a function that returns the history. The last argument returns an object's
    item without its `id`, which is the primary key, or None to keep the object out. Changes are
    sent after the outermost transaction has committed, and never if it rolls back. A failure to
    send is logged. It also works with `AsyncSession`.

    The hooks do not see `update()` and `delete()` statements, bulk inserts, changes to related
    rows, or other programs. After those, call `resync`.
    """

    def __init__(self, history: History, model: type, collection: str, as_item: AsItem) -> None:
        """Start to send the model's changes to the catalogue called `collection`."""
        super().__init__(history, collection, as_item)
        self._mapper: Mapper[Any] = inspect(model)
        if len(self._mapper.primary_key) != 1:
            raise InvalidInputError("Only a model whose primary key is one column can be synced.")
        self._written: WeakKeyDictionary[Connection, dict[_View, _Written]] = WeakKeyDictionary()
        self._hooks: list[tuple[Any, str, Callable[..., None]]] = [
            *((model, f"after_{verb}", self._note) for verb in ("insert", "update", "delete")),
            (Session, "before_commit", self._note_committing),
            (Session, "after_commit", self._note_committed),
            (Session, "after_transaction_end", self._send_if_committed),
        ]
        for target, name, hook in self._hooks:
            event.listen(target, name, hook, propagate=True)

    def resync(self, session: Session, *, force: bool = False) -> Replaced:
        """Make the catalogue equal to all of the model's rows, as `replace_items` does."""
        query = select(self._mapper).order_by(*self._mapper.primary_key)

        def rows() -> Iterator[tuple[Any, Any]]:
            page = self._pairs(session, query.limit(CHUNK))
            while page:
                yield from page
                after = self._mapper.primary_key[0] > page[-1][0]
                page = self._pairs(session, query.where(after).limit(CHUNK))

        return self._replace(rows(), force)

    def close(self) -> None:
        """Remove the hooks, so that no more changes are sent."""
        while self._hooks:
            event.remove(*self._hooks.pop())
        self._written.clear()

    def _pairs(self, session: Session, query: Any) -> list[tuple[Any, Any]]:
        return [(self._key(instance), instance) for instance in session.scalars(query).unique()]

    def _key(self, instance: Any) -> Any:
        return self._mapper.primary_key_from_instance(instance)[0]

    def _note(self, mapper: Mapper[Any], connection: Connection, instance: Any) -> None:
        """Note a row that is being written, under its old key too if that changes."""
        if not event.contains(connection, "commit", self._read_before_commit):
            event.listen(connection, "commit", self._read_before_commit)
            event.listen(connection, "prepare_twophase", self._read_before_commit)
            event.listen(connection, "rollback", self._discard)
        session, schemas = object_session(instance), _schemas_of(connection)
        assert session
        views = self._written.setdefault(connection, {})
        view = id(session), frozenset(schemas.items())
        written = views.get(view) or views.setdefault(view, _Written(session, schemas))
        written.keys.update([self._key(instance), *(inspect(instance).identity or ())])

    def _discard(self, connection: Connection) -> None:
        self._written.pop(connection, None)

    def _read_before_commit(self, connection: Connection, *_: object) -> None:
        """Read the rows that the transaction has written, and have them sent once it has ended."""
        for written in self._written.pop(connection, {}).values():
            with self._sparing_the_host():
                with written.reader(connection) as reader:
                    snapshot = self._snapshot(written.keys, partial(self._read, reader))
                send = _off_the_event_loop(connection, partial(self._send, snapshot))
                if commit := written.commit_of_its_session(self):
                    commit.sends.append(send)
                else:
                    after_this_commit(connection, send)

    def _read(self, reader: Session, keys: list[Any]) -> list[tuple[Any, Any]]:
        return self._pairs(
            reader, select(self._mapper).where(self._mapper.primary_key[0].in_(keys))
        )

    def _note_committing(self, session: Session) -> None:
        if not session.in_nested_transaction():
            session.info[self] = _SessionCommit()

    def _note_committed(self, session: Session) -> None:
        if self in session.info and not session.in_nested_transaction():
            session.info[self].has_succeeded = True

    def _send_if_committed(self, session: Session, transaction: SessionTransaction) -> None:
        """Send the session's rows. It has given its connection back, which a history may need."""
        commit = None if transaction.parent else session.info.pop(self, None)
        for send in commit.sends if commit and commit.has_succeeded else ():
            send()


@dataclass
class _SessionCommit:
    """A session's commit that is under way, with what is to be sent after it."""

    sends: list[Callable[[], None]] = field(default_factory=list)
    has_succeeded: bool = False


class _Written:
    """The rows that one session has written on a connection, and how that session sees them."""

    def __init__(self, session: Session, schemas: Mapping[Any, Any]) -> None:
        self.keys: set[Any] = set()
        self._session, self._schemas = ref(session), schemas
        self._filters, self._info = list(session.dispatch.do_orm_execute), dict(session.info)

    def commit_of_its_session(self, sync: SQLAlchemySync) -> _SessionCommit | None:
        """Return None if it is not the session that commits, but the owner of its connection."""
        session = self._session()
        return session.info.get(sync) if session else None

    @contextmanager
    def reader(self, connection: Connection) -> Iterator[Session]:
        """Give a session that sees what the host's one does, but touches none of its objects.

        It works in a savepoint, since on Postgres a failed query would undo the host's transaction.
        """
        schemas = _schemas_of(connection) or None
        is_autocommit = getattr(connection.connection.dbapi_connection, "autocommit", None) is True
        mode: JoinTransactionMode = "rollback_only" if is_autocommit else "create_savepoint"
        connection.execution_options(schema_translate_map=self._schemas or None)
        try:
            with Session(connection, info=self._info, join_transaction_mode=mode) as reader:
                for listener in self._filters:
                    if listener not in reader.dispatch.do_orm_execute:
                        event.listen(reader, "do_orm_execute", listener)
                yield reader
        finally:
            connection.execution_options(schema_translate_map=schemas)


def _schemas_of(connection: Connection) -> Mapping[Any, Any]:
    return connection.get_execution_options().get("schema_translate_map") or {}


def _off_the_event_loop(connection: Connection, work: Callable[[], None]) -> Callable[[], None]:
    """Return the work in a form that, on an asynchronous connection, is awaited on a thread."""
    driver = connection.connection.dbapi_connection
    if isinstance(driver, AdaptedConnection):
        return partial(driver.run_async, lambda _: asyncio.to_thread(work))
    return work
