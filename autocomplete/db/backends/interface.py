"""The interface that each supported kind of database implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from sqlalchemy import URL, Column, ColumnElement, Connection, Engine, Subquery

from autocomplete.db.backends.database_file import DatabaseFile
from autocomplete.db.deadline import Deadline


class Page(NamedTuple):
    """Some rows of a query, with the names of its columns."""

    names: Iterable[str]
    rows: Sequence[Sequence[Any]]


class Backend(ABC):
    """The connections, locks, errors and SQL fragments of one kind of database.

    An instance serves one engine. The static methods also work on a host's own connection.
    """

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
    """Whether `look_for_shards` last found shards. A statement should then keep to one collection.
    """

    @abstractmethod
    def __init__(self, engine: Engine) -> None:
        """Prepare to serve the engine. Raises InvalidInputError if it cannot be used."""

    @staticmethod
    @abstractmethod
    def make_engine(address: str) -> Engine:
        """Create an engine of our own. Raises ValueError or ArgumentError for an unreadable URL."""

    @staticmethod
    @abstractmethod
    def url_of_existing(address: str) -> URL:
        """Return the URL of a database that is only to be read. It raises as `make_engine` does."""

    @staticmethod
    def query_pages(connection: Connection, query: str, size: int) -> Iterator[Page]:
        """Run an admin's query as it is written, and yield at least one page of its rows.

        This works on any database. Each backend also keeps the query from writing.
        """
        options: dict[str, Any] = {"yield_per": size, "no_parameters": True}
        with connection.exec_driver_sql(query, execution_options=options) as result:
            yield Page(result.keys(), [])
            for rows in result.partitions(size):
                yield Page(result.keys(), rows)

    @abstractmethod
    def connect(self, deadline: Deadline, *, write: bool) -> AbstractContextManager[Connection]:
        """Give a connection in a transaction, which is rolled back unless `commit` is called.

        A read sees one snapshot throughout.
        """

    @abstractmethod
    def commit(self, connection: Connection) -> None:
        """Commit the transaction that `connect` began, durably."""

    @abstractmethod
    def back_up(self, connection: Connection, target: Path) -> None:
        """Write the connection's snapshot to a new file."""

    def file(self) -> DatabaseFile | None:
        """Return the means to maintain the database's file, or None if it is not one."""
        return None

    def look_for_shards(self, connection: Connection) -> None:
        """Update `is_sharded`, since the tables may be distributed while this process runs."""
        self.is_sharded = self.is_distributed(connection)

    @abstractmethod
    def rest(self) -> None:
        """Close the idle connections and stop any thread, until the next transaction."""

    @abstractmethod
    def after_fork(self) -> None:
        """Replace, in a forked child, whatever cannot be shared with the parent."""

    @abstractmethod
    def close(self, *, owns_engine: bool) -> None:
        """Release everything, but the engine's connections only if the engine is no host's."""

    @abstractmethod
    def is_transient(self, error: BaseException) -> bool:
        """Return True if a transaction that failed with this error may succeed next time."""

    @staticmethod
    @abstractmethod
    def is_contention(error: BaseException) -> bool:
        """Return True if the error only says that another transaction was in the way."""

    @staticmethod
    @abstractmethod
    def is_refusal(error: BaseException) -> bool:
        """Return True if a COMMIT that failed with this error certainly wrote nothing."""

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
    def is_distributed(connection: Connection) -> bool:
        """Return True if our tables are spread over several nodes."""

    @staticmethod
    @abstractmethod
    def distribute(connection: Connection, shards: int | None = None) -> int:
        """Spread the tables over the nodes by collection. Return how many were not yet spread."""

    @staticmethod
    @abstractmethod
    def field(index: int, column: Column[Any]) -> str:
        """Return SQL for the item at this index of a row of `elements`, typed for the column."""

    @staticmethod
    @abstractmethod
    def pack(rows: Subquery) -> ColumnElement[str]:
        """Return an aggregate that turns all the rows into one JSON array of arrays."""

    @staticmethod
    @abstractmethod
    def byte_length(text: ColumnElement[str]) -> ColumnElement[int]:
        """Return an expression for the length of the text in bytes."""
