import gzip
import json
import os
import socket
from pathlib import Path

import pytest

from autocomplete import Autocomplete, InvalidInputError
from autocomplete.setting_sources import load_settings
from tests.conftest import ROOT


def test_the_main_job(cli):
    Path("a.tsv.gz").write_bytes(gzip.compress(b"hello world\t4\nhi there\t3\n"))
    assert "2 added, 0 merged, 0 skipped" in cli("import", "a.tsv.gz")
    assert "--again" in cli("import", "a.tsv.gz")
    assert "0 added, 1 merged" in cli("import", "-", stdin="hi there\n")
    assert cli("commit", "hi there") == "hi there\t5\n"
    assert cli("suggest", "h") == "hi there\nhello world\n"
    assert json.loads(cli("suggest", "he", "--json"))["suggestions"][0]["count"] == 4
    cli("delete", "hi there")
    assert cli("export") == '{"text":"hello world","count":4}\n'
    assert cli("export", "--format", "tsv") == "hello world\t4\n"
    assert cli("type", stdin="hx#hx\n").splitlines() == [
        '["hello world"]',
        "[]",
        "[]",
        '["hello world", "hx"]',
        '["hx"]',
    ]


def test_a_command_says_when_it_has_created_the_default_database(cli):
    first, second = (cli("clear", "--collection", "c", fails=True) for _ in range(2))
    assert f"Created the new database {Path.cwd() / 'autocomplete.db'}." in first
    assert "Created" not in second


def test_a_process_setting_is_not_taken_for_a_misspelt_setting_of_a_collection(cli):
    refusal = cli("collections", "set", "default", "visitor_secret=hunter2", fails=True)
    assert "AUTOCOMPLETE_VISITOR_SECRET" in refusal and "hunter2" not in refusal


def test_a_bad_file_among_several_stops_them_all(cli):
    Path("good.txt").write_text("oak\n")
    Path("bad.csv").write_text("query,count\noak,1\nelm,n/a\n")
    assert "bad.csv, line 3" in cli("import", "good.txt", "bad.csv", fails=True)
    assert cli("export") == ""


def test_collections_and_moderation(cli):
    def run(*arguments):
        return cli(*arguments, "--collection", "c")

    cli("collections", "create", "c", "matching=exact", "min_count=2")
    cli("collections", "set", "c", "min_count=default", "min_visitors=2")
    assert (
        cli("collections", "list") == "c\tmatching=exact min_visitors=2\ndefault\tmatching=folded\n"
    )
    run("commit", "[red]junk", "--visitor", "bot")
    assert "[red]junk" in run("sentences", "--hidden")
    assert run("explain", "[red]junk").startswith("Hidden by min_visitors")
    assert "1 sentence" in run("forget", "bot")
    run("set-count", "oak\ndesk", 5)
    run("pin", "elm")
    Path("words.txt").write_text("elm\n\nash\n")
    assert run("block", "--from", "words.txt") == "Added 2 blocks.\n"
    assert run("suggest", "") == "oak\\ndesk\n"
    run("unblock", "ash")
    assert (run("blocks"), run("unpin", "elm"), run("prune")) == (
        "elm\n",
        "Unpinned.\n",
        "Removed 0 sentences.\n",
    )
    assert json.loads(run("stats", "--json"))["seeded"] == 5
    assert "0 sentences" in cli("forget", "bot")
    cli("collections", "drop", "c")
    assert "no collection" in cli("stats", "--collection", "c", fails=True)


def test_failures_name_their_cause(cli):
    assert "nothing.csv" in cli("import", "nothing.csv", fails=True)
    assert "surrogate" in cli("commit", os.fsdecode(b"caf\xff"), fails=True)
    assert 'Did you mean "min_count"' in cli(
        "collections", "set", "default", "min_cont=2", fails=True
    )
    assert "nothing.toml" in cli("--config", "nothing.toml", "suggest", "a", fails=True)
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        assert "already in use" in cli("serve", "--port", taken.getsockname()[1], fails=True)


def test_flags_beat_variables_which_beat_the_file(monkeypatch):
    Path("a.toml").write_text("port = 1\nworkers = 2\nhost = 'file'")
    for name, value in {
        "CONFIG": "a.toml",
        "PORT": "2",
        "HOST": "variable",
        "COLLECTIONS": "a, b",
    }.items():
        monkeypatch.setenv(f"AUTOCOMPLETE_{name}", value)
    found = load_settings(port=3, host=None)
    assert (found.port, found.host, found.workers, found.collections) == (
        3,
        "variable",
        2,
        ["a", "b"],
    )
    for content, message in (
        ("prot = 1", '"prot". Did you mean "port"'),
        ("min_count = 2", "collections set"),
    ):
        Path("a.toml").write_text(content)
        with pytest.raises(InvalidInputError, match=message):
            load_settings()
    Path("a.toml").write_text("")
    monkeypatch.setenv("AUTOCOMPLETE_ADMIN_TOKN", "secret")
    with pytest.raises(InvalidInputError, match="AUTOCOMPLETE_ADMIN_TOKN"):
        load_settings()


def test_the_variables_of_a_kubernetes_service_are_not_ours(cli):
    links = {"service_host": "192.0.2.1", "service_port": 80, "service_port_http": 80}
    links |= dict.fromkeys(["port", "port_80_tcp", "db_port"], "tcp://192.0.2.1:80")
    links |= {"port_80_tcp_proto": "tcp", "port_80_tcp_addr": "192.0.2.1", "db_service_port": 5}
    assert cli("commit", "oak", **links) == "oak\t1\n"
    assert "AUTOCOMPLETE_PORT" in cli("stats", fails=True, **links, prot=80)
    assert '"port" is invalid' in cli("stats", fails=True, port="http")


def test_the_example_configurations_work(cli, url):
    assert load_settings(ROOT / "config/development.toml").model_dump() == dict(load_settings())
    config = ROOT / "config/production.toml"
    assert "Applied seed_guards" in cli("db", "upgrade", config=config, database_url=url)
    with Autocomplete(url) as history:
        assert history.collections()[0].settings["max_per_visitor"] == 3


def test_evaluate_replays_in_date_order_and_touches_no_history(cli, tmp_path):
    # Two characters each, so that the random prefix is the whole text.
    rows = ["2026-02-01,ab,1", "2026-02-02,zz,1", "2026-01-05,abc,9", "2026-01-06,ab,2"]
    Path("log.csv").write_text("\n".join(["date,query,count", *rows]))
    options = ["--split-at", "2026-02-01", "--compare", "min_count=1", "--compare", "min_count=3"]
    results = json.loads(cli("evaluate", "log.csv", *options, "--json"))["results"]
    assert [each["by_prefix_length"]["all"] for each in results] == [
        {"searches": 2, "mrr": 0.25, "success_at_3": 0.5, "keystrokes_saved": 0},
        {"searches": 2, "mrr": 0, "success_at_3": 0, "keystrokes_saved": 0},
    ]
    assert "matches=prefix,word,typo,tail" in cli("evaluate", "log.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["log.csv"]


def test_evaluate_types_in_other_ways(cli):
    Path("log.txt").write_text("leather wallet\n" * 10)
    Path("wrong.txt").write_text("walet->wallet, valet,\n")
    options = ["--typing", "all", "--misspellings", "wrong.txt", "--json"]
    results = json.loads(cli("evaluate", "log.txt", *options))["results"]
    mrr = {(r["typing"], r["settings"]): r["by_prefix_length"]["all"]["mrr"] for r in results}
    for way in ("later-word", "reordered", "later-typo", "joined", "misspelt"):
        assert (mrr[way, "matches=prefix"], mrr[way, "matches=prefix,word,typo,tail"]) == (0, 1)
    assert "later-word" in cli("evaluate", "log.txt", "--typing", "sideways", fails=True)
