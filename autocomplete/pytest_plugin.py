"""The pytest fixtures for testing an app that uses this package.

pytest imports this module at every start, so all that is slow is imported within the fixtures.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from autocomplete.history import Autocomplete
    from autocomplete.testing import ScratchDatabase


@pytest.fixture(scope="session")
def _autocomplete_database() -> Iterator["ScratchDatabase"]:
    from autocomplete.testing import ScratchDatabase

    database = ScratchDatabase()
    yield database
    database.close()


@pytest.fixture
def autocomplete_settings() -> dict[str, Any]:
    """Override this fixture to pass settings to the `Autocomplete` of `autocomplete_history`."""
    return {}


@pytest.fixture
def autocomplete_history(
    _autocomplete_database: "ScratchDatabase", autocomplete_settings: dict[str, Any]
) -> Iterator["Autocomplete"]:
    """Give the test an empty history in memory, which every `FlaskAutocomplete` uses meanwhile."""
    from autocomplete.testing import behind_the_extension

    history = _autocomplete_database.open(autocomplete_settings)
    with history, behind_the_extension(history):
        yield history
