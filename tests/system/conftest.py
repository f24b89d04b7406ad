import fcntl
import shutil
import subprocess

import pytest

from tests.conftest import ROOT, missing
from tests.support.release import Release


def _unpacked(version, tmp_path_factory):
    """Return that release, after checking that a program run on it imports its code."""
    try:
        found = Release(tmp_path_factory.mktemp("release"), version)
    except (OSError, subprocess.CalledProcessError):
        missing("The repository's history")
    assert str(found.folder) in found.run("-c", "import autocomplete; print(autocomplete.__file__)")
    return found


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """Release 1.0."""
    return _unpacked("1.0", tmp_path_factory)


@pytest.fixture(scope="session")
def release_1_1(tmp_path_factory):
    """Release 1.1."""
    return _unpacked("1.1", tmp_path_factory)


@pytest.fixture(scope="session")
def release_1_2(tmp_path_factory):
    """Release 1.2."""
    return _unpacked("1.2", tmp_path_factory)


@pytest.fixture(scope="session")
def libraries():
    folder = ROOT / "tests/node_modules"
    with (folder.parent / "package.json").open() as wanted:
        fcntl.flock(wanted, fcntl.LOCK_EX)  # Tests run in several processes.
        text, installed = wanted.read(), folder / ".installed"
        if not installed.exists() or installed.read_text() != text:
            options = "install --no-package-lock --no-audit --no-fund --ignore-scripts".split()
            npm = shutil.which("npm") or missing("npm")
            subprocess.run([npm, *options], cwd=folder.parent, check=True)
            installed.write_text(text)
    return folder
