import subprocess

import pytest

from tests.conftest import missing
from tests.support.release import Release


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    try:
        found = Release(tmp_path_factory.mktemp("release"))
    except (OSError, subprocess.CalledProcessError):
        missing("The repository's history")
    assert str(found.folder) in found.run("-c", "import autocomplete; print(autocomplete.__file__)")
    return found
