"""What only a later Python shows: another Unicode version, and sqlite3's `autocommit`."""

import os
import subprocess

import pytest

from autocomplete import Autocomplete
from tests.conftest import stored


@pytest.fixture
def newer():
    if not (found := os.environ.get("TEST_NEWER_PYTHON")):
        pytest.skip("TEST_NEWER_PYTHON does not name a Python 3.14 or later with this package")
    return found


def run(python, program, *arguments):
    subprocess.run([python, "-W", "error", "-c", f"if True:{program}", *arguments], check=True)


def test_keys_do_not_depend_on_the_python(newer, release):
    late = ["Ɤ rude", "a\u0897\u0323", "\U00011382\U000113c9", "\U00013439"]
    program = (
        "import autocomplete, sys; autocomplete.Autocomplete('sqlite:///a.db').commit(sys.argv[1])"
    )
    release.run("-c", program, "Ɤ rude", interpreter=newer)
    with Autocomplete("sqlite:///a.db") as history:
        history.commit_many(late)
        program = """
        import autocomplete, sys
        assert "\\ua7cb".casefold() == "\\u0264"
        with autocomplete.Autocomplete("sqlite:///a.db") as history:
            assert [each.count for each in history.commit_many(sys.argv[1:])] == [3, 2, 2, 2]
            assert all(map(history.delete, sys.argv[1:]))"""
        run(newer, program, *late)
        assert stored(history) == {}


@pytest.mark.parametrize("autocommit", [True, False])
def test_a_hosts_sqlite_engine_in_either_mode_loses_nothing(newer, autocommit):
    program = f"""
    import contextlib, sqlalchemy
    from autocomplete import Autocomplete, InvalidInputError, seeding
    engine = sqlalchemy.create_engine("sqlite:///a.db", connect_args=dict(autocommit={autocommit}))
    with Autocomplete(engine) as history:
        assert [history.commit("oak").count for _ in range(3)] == [1, 2, 3]
        with engine.begin() as connection:
            seeding.seed(connection, dict(elm=2))
        with contextlib.suppress(InvalidInputError), engine.begin() as connection:
            seeding.seed(connection, [*((str(n), 1) for n in range(1500)), ("bad", -1)])
        history.commit("ash")
    engine.dispose()"""
    run(newer, program)
    with Autocomplete("sqlite:///a.db") as history:
        assert stored(history) == {"oak": 3, "elm": 2, "ash": 1}
