"""Secrets from files, warnings, the build's progress and caching in front of the service."""

import logging
from dataclasses import replace
from pathlib import Path

import pytest

from autocomplete import Autocomplete, InvalidInputError, create_app, runtime
from autocomplete.setting_sources import load_settings
from autocomplete.settings import reveal


@pytest.mark.parametrize("saved", [b"secret", b"secret\n", b"\xef\xbb\xbfsecret\r\n"])
def test_a_secret_comes_from_a_file(monkeypatch, saved):
    Path("token").write_bytes(saved)
    Path("url").write_text("sqlite:///other.db\n")
    monkeypatch.setenv("AUTOCOMPLETE_ADMIN_TOKEN_FILE", "token")
    monkeypatch.setenv("AUTOCOMPLETE_DATABASE_URL_FILE", "url")
    settings = load_settings()
    assert (reveal(settings.admin_token), settings.database_url) == ("secret", "sqlite:///other.db")


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"COMMIT_TOKEN_FILE": "hunter2"}, "COMMIT_TOKEN_FILE names: No such file"),
        ({"COMMIT_TOKEN_FILE": "empty"}, "is empty"),
        ({"COMMIT_TOKEN_FILE": "binary"}, "not UTF-8"),
        ({"COMMIT_TOKEN_FILE": "empty", "COMMIT_TOKEN": "hunter2"}, "Unset one"),
        ({"COMIT_TOKEN_FILE": "empty"}, 'Did you mean "AUTOCOMPLETE_COMMIT_TOKEN_FILE"'),
    ],
)
def test_a_faulty_secret_file_is_named_without_the_secret(monkeypatch, variables, message):
    Path("empty").write_text("\n")
    Path("binary").write_bytes(b"\xff")
    for name, value in variables.items():
        monkeypatch.setenv(f"AUTOCOMPLETE_{name}", value)
    with pytest.raises(InvalidInputError, match=message) as caught:
        load_settings()
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("command", [["commit", "oak"], ["db", "upgrade"]])
def test_it_makes_no_default_file_beside_database_url(cli, monkeypatch, command):
    monkeypatch.setenv("DATABASE_URL", "postgresql://shop:hunter2@db/shop")
    refusal = cli(*command, fails=True)
    assert "AUTOCOMPLETE_DATABASE_URL" in refusal and "hunter2" not in refusal
    with pytest.raises(InvalidInputError, match="database_url"):
        Autocomplete()
    assert not Path("autocomplete.db").exists()
    cli(*command, database_url="sqlite:///autocomplete.db")
    cli(*command)  # A file that exists already stays in use.


@pytest.mark.slow
def test_a_long_build_logs_its_progress(url, small_limits, monkeypatch, caplog):
    with Autocomplete(url, collections=[]) as history:
        history.commit_many([f"row {number}" for number in range(20)])
    limits = replace(small_limits, child_rows=10, progress_seconds=0.01)
    monkeypatch.setattr(runtime, "LIMITS", limits)
    with caplog.at_level(logging.INFO, "autocomplete"):
        Autocomplete(url).close()
    assert 'the build of "default" has read 0 sentences' in caplog.text
    assert "Wrote" in caplog.text


def test_only_public_suggestions_may_be_cached():
    app = create_app(database_url="sqlite://", suggest_max_age=30, admin_token="token")

    def caching(path, **headers):
        return app.test_client().get(path, headers=headers).headers["Cache-Control"]

    with app.extensions["autocomplete"] as history:
        history.create_collection("tenant", private=True)
        assert caching("/suggest?q=o") == "public, max-age=30"
        for path in ("/suggest?q=o&collection=tenant", "/suggest", "/recent", "/admin/stats"):
            assert caching(path) == caching(path, Authorization="Bearer token") == "no-store"


def test_sqlite_cannot_be_distributed(cli):
    assert "db copy" in cli("db", "distribute", fails=True)


def test_nor_can_postgres_without_citus(cli, cluster_url):
    assert "CREATE EXTENSION citus" in cli("db", "distribute", database_url=cluster_url, fails=True)
