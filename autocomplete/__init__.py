"""Search-box suggestions that learn from every search, kept in SQLite or Postgres.

These names and `autocomplete.seeding` are the public API. All other modules are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from autocomplete.errors import (
    AutocompleteError,
    ConflictError,
    DatabaseUnavailableError,
    InvalidInputError,
    SchemaError,
    UnknownCollectionError,
)

if TYPE_CHECKING:
    from autocomplete.extension import FlaskAutocomplete
    from autocomplete.features.keystrokes.classes import (
        AutocompleteSystem,
        SearchAutocomplete,
        SentenceAutocomplete,
    )
    from autocomplete.features.tenants.tokens import make_token
    from autocomplete.history import Autocomplete
    from autocomplete.hosts.django_models import DjangoSync
    from autocomplete.hosts.sqlalchemy_models import SQLAlchemySync
    from autocomplete.results import Committed, Suggestion
    from autocomplete.web.app import create_app, create_blueprint
    from autocomplete.web.origins import visitor_of

__all__ = [
    "Autocomplete",
    "AutocompleteError",
    "AutocompleteSystem",
    "Committed",
    "ConflictError",
    "DatabaseUnavailableError",
    "DjangoSync",
    "FlaskAutocomplete",
    "InvalidInputError",
    "SQLAlchemySync",
    "SchemaError",
    "SearchAutocomplete",
    "SentenceAutocomplete",
    "Suggestion",
    "UnknownCollectionError",
    "create_app",
    "create_blueprint",
    "make_token",
    "visitor_of",
]

# Imported on first use, since SQLAlchemy, numpy and Flask take most of a second.
_MODULES = {
    "Autocomplete": "history",
    "AutocompleteSystem": "features.keystrokes.classes",
    "Committed": "results",
    "DjangoSync": "hosts.django_models",
    "FlaskAutocomplete": "extension",
    "SQLAlchemySync": "hosts.sqlalchemy_models",
    "SearchAutocomplete": "features.keystrokes.classes",
    "SentenceAutocomplete": "features.keystrokes.classes",
    "Suggestion": "results",
    "create_app": "web.app",
    "create_blueprint": "web.app",
    "make_token": "features.tenants.tokens",
    "visitor_of": "web.origins",
}


def __getattr__(name: str) -> object:
    """Import a public name when it is first used, so that importing the package is quick."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
