"""Calling a function once a SQLAlchemy connection has committed.

SQLAlchemy's event "commit" comes before the commit, which may still fail, and a connection has no
event after it. So the dialect's `do_commit` is wrapped, for an engine that needs this.
"""

import threading
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from sqlalchemy import Connection, Dialect

_waiting: WeakKeyDictionary[Any, list[Callable[[], None]]] = WeakKeyDictionary()
_wrapped: WeakSet[Dialect] = WeakSet()
_lock = threading.Lock()


def after_this_commit(connection: Connection, callback: Callable[[], None]) -> None:
    """Run the callback if the commit succeeds. Call this within the event "commit"."""
    with _lock:
        _waiting.setdefault(connection.connection, []).append(callback)
        if connection.dialect not in _wrapped:
            _wrapped.add(connection.dialect)
            _wrap(connection.dialect)


def _wrap(dialect: Dialect) -> None:
    commit = dialect.do_commit

    def do_commit(dbapi_connection: Any) -> None:
        with _lock:
            callbacks = _waiting.pop(dbapi_connection, ())
        commit(dbapi_connection)
        for callback in callbacks:
            callback()

    dialect.do_commit = do_commit  # type: ignore[method-assign]
