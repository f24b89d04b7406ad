"""Keeping a catalogue in step with a SQLAlchemy model."""

from collections.abc import Callable, Iterator
from typing import Any

from sqlalchemy import Connection, Engine, event, inspect, select
from sqlalchemy.orm import Mapper, Session, SessionTransaction, object_session

from autocomplete.db.transaction import CHUNK
from autocomplete.errors import InvalidInputError
from autocomplete.hosts.model_sync import AsItem, History, ModelSync
from autocomplete.results import Replaced


class SQLAlchemySync(ModelSync):
    """Keeps a catalogue in step with a SQLAlchemy model, in every session of this process.

        products = SQLAlchemySync(history, Product, "products", lambda p: {"text": p.name})

    `history` may also be a function that returns the history. The last argument returns an object's
    item without its `id`, which is the primary key, or None to keep the object out. Changes are
    sent after the session has committed, and never if it rolls back. A failure to send is logged.

    The hooks do not see `update()` and `delete()` statements, bulk inserts, changes to related
    rows, or other programs. After those, call `resync`.
    """

    def __init__(self, history: History, model: type, collection: str, as_item: AsItem) -> None:
        """Start to send the model's changes to the catalogue called `collection`."""
        super().__init__(history, collection, as_item)
        self._mapper: Mapper[Any] = inspect(model)
        if len(self._mapper.primary_key) != 1:
            raise InvalidInputError("Only a model whose primary key is one column can be synced.")
        self._hooks: list[tuple[Any, str, Callable[..., None]]] = [
            *((model, f"after_{verb}", self._note) for verb in ("insert", "update", "delete")),
            (Session, "after_commit", self._note_commit),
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

    def _pairs(self, session: Session, query: Any) -> list[tuple[Any, Any]]:
        return [(self._key(instance), instance) for instance in session.scalars(query).unique()]

    def _key(self, instance: Any) -> Any:
        return self._mapper.primary_key_from_instance(instance)[0]

    def _note(self, mapper: Mapper[Any], connection: Connection, instance: Any) -> None:
        """Note a row that is being written, under its old key too if that changes."""
        if session := object_session(instance):
            changed = session.info.setdefault(self, _Changed(connection.engine))
            changed.keys.update([self._key(instance), *(inspect(instance).identity or ())])

    def _note_commit(self, session: Session) -> None:
        if self in session.info and not session.in_nested_transaction():
            session.info[self].is_committed = True

    def _send_if_committed(self, session: Session, transaction: SessionTransaction) -> None:
        """Send the noted rows. The session has given its connection back to the pool by now."""
        changed = None if transaction.parent else session.info.pop(self, None)
        if changed and changed.is_committed:
            with Session(changed.engine) as reader:
                query, key = select(self._mapper), self._mapper.primary_key[0]
                self._send(
                    changed.keys, lambda some: self._pairs(reader, query.where(key.in_(some)))
                )


class _Changed:
    """The rows of the model that one session's transaction has written."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.keys: set[Any] = set()
        self.is_committed = False
