"""The package's logger. Nothing that is logged holds a sentence or a secret."""

import logging
import traceback

from autocomplete.errors import AutocompleteError

log = logging.getLogger("autocomplete")


def report(consequence: str, error: Exception) -> None:
    """Log a failure on a background thread, where no caller can be told of it.

    `consequence` is a sentence that says what the failure means for the service. An expected error
    becomes a warning. Any other is a bug, and is logged as an error with its traceback.
    """
    if isinstance(error, AutocompleteError):
        log.warning("%s %s", error, consequence)
    else:
        # The message is left out, because it may quote a sentence, as that of a KeyError does.
        frames = "".join(traceback.format_tb(error.__traceback__))
        log.error("%s\n%s%s", consequence, frames, type(error).__name__)
