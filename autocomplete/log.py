"""The package's logger. Nothing that is logged holds a sentence or a secret."""

import logging
import traceback

from autocomplete.errors import AutocompleteError

log = logging.getLogger("autocomplete")


def report(consequence: str, error: Exception) -> None:
    """Log a failure on a background thread."""
    if isinstance(error, AutocompleteError):
        log.warning("%s %s", error, consequence)
    else:
        # A bug. Its message is left out, since that of a KeyError, say, is the sentence.
        frames = "".join(traceback.format_tb(error.__traceback__))
        log.error("%s\n%s%s", consequence, frames, type(error).__name__)
