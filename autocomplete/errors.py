"""Every exception that the package raises on purpose.

All of them derive from `AutocompleteError`. A message names the cause and the next step. It is
written for people and may change, so tell errors apart by their class.
"""


class AutocompleteError(Exception):
    """The base of the package's exceptions. Catch it to handle all of them in one place."""


class InvalidInputError(AutocompleteError, ValueError):
    """A text, count, name, setting or file was refused, and nothing was changed.

    The same call will fail again, so correct the input as the message says. This is also a
    `ValueError`.
    """


class UnknownTagError(InvalidInputError):
    """A commit names a new tag, but comes from the public, which may not create tags.

    This class is internal. It lets the web layer answer with another status than for other input.
    """


class ClosedCollectionError(InvalidInputError):
    """The collection's `accepts_commits` refuses a commit or a pick.

    This class is internal. It lets the web layer answer with another status than for other input.
    """


class UnknownItemError(InvalidInputError):
    """A pick or an edit names an item that the catalogue does not have.

    This class is internal. It lets the web layer answer with another status than for other input.
    """


class UnknownCollectionError(AutocompleteError, LookupError):
    """The collection does not exist, or this process does not load it.

    Create the collection, or add it to the process's `collections` setting. This is also a
    `LookupError`.
    """


class ConflictError(AutocompleteError):
    """The request is well formed, but contradicts what is stored.

    For example, an idempotency key was already used for another commit, or a new collection's name
    is taken. Repeating the same request does not help.
    """


class SchemaError(AutocompleteError):
    """The database's tables are missing, or are older or newer than this code expects.

    The message says whether to upgrade the database or the package.
    """


class DatabaseUnavailableError(AutocompleteError):
    """The database is down, locked, full, read-only or too slow.

    If `may_have_landed` is false, the write did not happen and is safe to repeat. If it is true,
    the write was sent and its outcome is unknown, so a repeat could count twice. An idempotency key
    makes it safe to repeat a commit in both cases:

        try:
            history.commit("oak desk", idempotency_key=request_id)
        except DatabaseUnavailableError:
            history.commit("oak desk", idempotency_key=request_id)
    """

    def __init__(self, message: str, *, may_have_landed: bool = False) -> None:
        super().__init__(message)
        self.may_have_landed = may_have_landed
        """Whether the write was sent, so that its outcome is unknown."""


class NotMigratedError(SchemaError, DatabaseUnavailableError):
    """The schema does not fit this code, and `auto_migrate` is off, so the history has to wait.

    This class is internal. It lets callers treat that as the outage which it is to them.
    """


class CommitRefusedError(DatabaseUnavailableError):
    """A commit was refused before it reached the database, as the queue is full or closed.

    This class is internal. Its message says nothing about the database, so anyone may be shown it.
    """


def write_outcome(may_have_landed: bool) -> str:
    """Return the sentence that tells a caller whether a failed write is safe to repeat."""
    if may_have_landed:
        return "The write may have landed: repeat a commit only with the same idempotency key."
    return "The write did not land; it is safe to try again."
