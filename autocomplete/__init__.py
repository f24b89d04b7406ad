"""Search-box suggestions that learn from every search, kept in SQLite or Postgres.

These names and `autocomplete.seeding` are the public API. All other modules are internal.
"""

from autocomplete.errors import (
    AutocompleteError,
    ConflictError,
    DatabaseUnavailableError,
    InvalidInputError,
    SchemaError,
    UnknownCollectionError,
)
from autocomplete.keystrokes import AutocompleteSystem, SearchAutocomplete, SentenceAutocomplete
from autocomplete.results import Committed, Suggestion
from autocomplete.service import Autocomplete
from autocomplete.web.app import create_app, create_blueprint

__all__ = [
    "Autocomplete",
    "AutocompleteError",
    "AutocompleteSystem",
    "Committed",
    "ConflictError",
    "DatabaseUnavailableError",
    "InvalidInputError",
    "SchemaError",
    "SearchAutocomplete",
    "SentenceAutocomplete",
    "Suggestion",
    "UnknownCollectionError",
    "create_app",
    "create_blueprint",
]
