"""Every exception that the package raises on purpose."""


class AutocompleteError(Exception):
    """The base of them all. The message names the cause and the next step."""


class InvalidInputError(AutocompleteError, ValueError):
    """A text, count, name, setting or file was refused. Nothing was changed."""


class UnknownTagError(InvalidInputError):
    """The public may not make a tag. Internal."""


class UnknownCollectionError(AutocompleteError, LookupError):
    """The collection does not exist, or this process does not load it."""


class ConflictError(AutocompleteError):
    """The request contradicts what is stored, such as an idempotency key with another body."""


class SchemaError(AutocompleteError):
    """The database's tables are missing, older or newer than this code expects."""


class DatabaseUnavailableError(AutocompleteError):
    """The database is down, locked, full, read-only or too slow.

    `may_have_landed` is true when a write was sent and its outcome is unknown.
    """

    def __init__(self, message: str, *, may_have_landed: bool = False) -> None:
        super().__init__(message)
        self.may_have_landed = may_have_landed


class RefusedAtOnceError(DatabaseUnavailableError):
    """The commit never reached the database, so the message says nothing of it. Internal."""


def write_outcome(may_have_landed: bool) -> str:
    if may_have_landed:
        return "The write may have landed: repeat a commit only with the same idempotency key."
    return "The write did not land; it is safe to try again."
