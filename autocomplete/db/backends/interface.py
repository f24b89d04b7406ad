"""What the store needs of a kind of database."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, ClassVar

from sqlalchemy import Column, ColumnElement, Connection, Engine, Subquery

from autocomplete.db.backends.database_file import DatabaseFile
from autocomplete.db.deadline import Deadline


class Backend(ABC):
    """An instance serves one engine. The static methods also work on a host's own connection."""

    drivers: ClassVar[tuple[str, ...]]
    """The SQLAlchemy drivers that an engine may have."""
    elements: ClassVar[str]
    """SQL for a table `e` with a row for each item of a JSON array, the parameter `{rows}`."""
    probe: ClassVar[str]
    """SQL that joins to each element the row `t` of `{table}` where `{match}`, by its key."""
    chains_writes: ClassVar[bool]
    """Whether a statement may write to other tables in its WITH clause."""

    shared: bool
    """Whether other processes can write to the database."""
    path: Path | None
    """The database's file, if it is one."""
    is_sharded = False
    """As of the last `look_for_shards`. A statement should then keep to one collection."""

    @abstractmethod
    def __init__(self, engine: Engine) -> None: ...

    @staticmethod
    @abstractmethod
    def make_engine(address: str) -> Engine:
        """An engine of our own. Raises ValueError or ArgumentError for an unreadable URL."""

    @abstractmethod
    def connect(self, deadline: Deadline, *, write: bool) -> AbstractContextManager[Connection]:
        """A transaction that is rolled back unless `commit` is called. A read is one snapshot."""

    @abstractmethod
    def commit(self, connection: Connection) -> None:
        """Make what `connect` began durable."""

    @abstractmethod
    def back_up(self, connection: Connection, target: Path) -> None:
        """Write the connection's snapshot to a new file."""

    def file(self) -> DatabaseFile | None:
        """Return the means to maintain the database's file, or None if it is not one."""
        return None

    def look_for_shards(self, connection: Connection) -> None:
        self.is_sharded = self.is_distributed(connection)

    @abstractmethod
    def after_fork(self) -> None:
        """Called in the child."""

    @abstractmethod
    def close(self) -> None:
        """Release all but the engine."""

    @abstractmethod
    def is_transient(self, error: BaseException) -> bool:
        """Whether a transaction that failed with this error of the driver may succeed next time."""

    @staticmethod
    @abstractmethod
    def is_contention(error: BaseException) -> bool:
        """Whether the error only says that another transaction was in the way."""

    @staticmethod
    @abstractmethod
    def is_refusal(error: BaseException) -> bool:
        """Whether a COMMIT that failed like this certainly wrote nothing."""

    @staticmethod
    @abstractmethod
    def join(connection: Connection) -> AbstractContextManager[None]:
        """Write in a host's transaction, or in one of our own if its connection autocommits."""

    @staticmethod
    @abstractmethod
    def lock_schema(connection: Connection) -> None:
        """Keep other processes from migrating until the transaction ends."""

    @staticmethod
    @abstractmethod
    def change_schema(connection: Connection, step: Callable[[], None]) -> None:
        """Run a migration's step, without making commits queue behind a long read."""

    @staticmethod
    @abstractmethod
    def is_distributed(connection: Connection) -> bool: ...

    @staticmethod
    @abstractmethod
    def distribute(connection: Connection, shards: int | None = None) -> int:
        """Spread the tables over the nodes, by collection. Returns how many were not yet."""

    @staticmethod
    @abstractmethod
    def field(index: int, column: Column[Any]) -> str:
        """SQL for that item of an element of `elements`, as a value for the column."""

    @staticmethod
    @abstractmethod
    def pack(rows: Subquery) -> ColumnElement[str]:
        """All the rows as one JSON array of arrays."""

    @staticmethod
    @abstractmethod
    def byte_length(text: ColumnElement[str]) -> ColumnElement[int]: ...
