"""The two promises, against the real release 1.0: its programs keep working, and its data opens."""

import json
import shutil
from pathlib import Path

import pytest

from autocomplete import Autocomplete, ConflictError
from tests.conftest import ROOT, host_address, pairs, sql, stored, texts
from tests.support.release import json_lines, known_to, lost_facts, run_today, with_unset_defaults

FILL = """
import sys
from autocomplete import Autocomplete

with Autocomplete(sys.argv[1], visitor_secret="secret") as history:
    history.configure(min_visitors=2, max_per_visitor=3, matches="prefix,word")
    history.commit("Oak Bed", count=3, visitor="ann")
    history.commit("oak bed", count=2, visitor="2001:db8::1", idempotency_key="key")
    history.commit_many([("oak rare", 1, "ann"), ("Straße \\ua7cb", 1, "42::7")])
    history.pin("On Sale")
    history.block("rug")
    history.block("office chair", exact=True)
    history.create_collection("codes", "exact", ignore_personal_data=True)
    history.import_file("codes.tsv", "codes")
    history.import_file("log.txt", "codes", learned=True)

    def interrupt(stage, done, total):
        if stage == "writing":
            sys.exit()

    history.import_file("long.txt", "codes", learned=True, progress=interrupt)
"""
DESCRIBE = """
import dataclasses, io, json, sys
from autocomplete import Autocomplete

with Autocomplete(sys.argv[1]) as history:
    described = {}
    for each in history.collections():
        history.export(out := io.StringIO(), each.name)
        described[each.name] = {
            "collection": each,
            "export": [json.loads(line) for line in out.getvalue().splitlines()],
            "blocks": history.blocks(each.name),
            "stats": history.stats(each.name),
            "page": history.sentences(each.name, limit=1000),
            "lists": [history.suggest(typed, 10, each.name) for typed in ("", "o", "bed", "SM")],
        }
    plain = lambda each: dataclasses.asdict(each) if dataclasses.is_dataclass(each) else str(each)
    print(json.dumps(described, default=plain))
"""


def test_every_public_name_is_still_there(release):
    script = ROOT / "tests/system/surface.py"
    before = release.run(script)
    assert len(set(before.splitlines())) > 1500
    assert lost_facts(before, run_today(script)) == []


@pytest.mark.empty_database
def test_what_it_stored_opens_whole(release, url, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs/host", tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("DATABASE_URL", host_address(url))
    release.run("-m", "alembic", "upgrade", "head")
    Path("codes.tsv").write_text("SM-G991B\t4\nHi \t2\n")
    Path("log.txt").write_text("lamp\nann@example.com\n")
    Path("long.txt").write_text("a@example.com\n" + "".join(f"row {n}\n" for n in range(1500)))
    for command in (["seed", "launch", "--from", "codes.tsv"], ["upgrade"]):
        release.run("-m", "autocomplete", "--database-url", url, "db", *command)
    release.run("-c", FILL, url)
    before = with_unset_defaults(json.loads(release.run("-c", DESCRIBE, url)))
    assert sql(url, "SELECT version_num FROM autocomplete_version") == [("0001",)]

    assert known_to(before, json.loads(run_today("-c", DESCRIBE, url))) == before
    assert "Applied" not in cli("db", "upgrade", database_url=url)
    with Autocomplete(url, visitor_secret="secret") as history:
        assert pairs(history.suggest("o")) == [("On Sale", 0), ("oak desk", 120), ("Oak Bed", 5)]
        assert history.commit("oak bed", count=2, idempotency_key="key").count == 5
        with pytest.raises(ConflictError):
            history.commit("elm", idempotency_key="key")
        assert history.commit("oak bed", visitor="ann").count == 5  # She is at her cap.
        assert history.commit("oak bed", count=2, visitor="bob").text == "oak bed"
        assert [history.forget(who) for who in ("ann", "2001:db8::2", "42::/64")] == [2, 1, 1]
        assert history.import_file("codes.tsv", "codes").already_imported
        history.configure("codes", ignore_personal_data=False)
        assert history.import_file("log.txt", "codes", learned=True).already_imported
        assert history.import_file("long.txt", "codes", learned=True).added == 500
        assert history.stats("codes").learned == 1501
        cli("db", "downgrade", "launch", database_url=url)
        run_today("-m", "alembic", "downgrade", "-1")
        assert stored(history) == {"oak bed": 2, "On Sale": 0}
    run_today("-m", "alembic", "upgrade", "head")
    run_today("-m", "alembic", "check")


def test_its_export_imports_back(release, memory):
    program = "import autocomplete, sys\nh = autocomplete.Autocomplete('sqlite://')\n"
    program += "h.configure(min_visitors=2); h.pin('Sale'); h.set_count('Oak', 3)\n"
    program += "h.commit('oak', visitor='ann'); h.export(sys.stdout)"
    Path("old.jsonl").write_text(exported := release.run("-c", program))
    memory.import_file("old.jsonl")
    with open("new.jsonl", "w", newline="") as out:
        memory.export(out)
    old = json_lines(exported)
    assert known_to(old, json_lines(Path("new.jsonl").read_text())) == old


@pytest.mark.empty_database
def test_keys_that_a_later_python_made_are_settled(release, url):
    """On Python 3.14, release 1.0 gives U+A7CB the key U+0264; on 3.11 it leaves it."""
    program = "import autocomplete, sys\nh = autocomplete.Autocomplete(sys.argv[1])\n"
    program += "h.configure(max_per_visitor=9); h.block('\\u0264 word')\n"
    program += "h.commit_many({'\\u0264 rude': 2, '\\u0264 alone': 1, 'later': 4}, visitor='ann')"
    release.run("-c", program, url)
    for table in ("sentences", "blocks"):
        sql(url, f"UPDATE autocomplete_{table} SET text = 'Ɤ' || substr(key, 2) WHERE key > 'z'")
    for table in ("sentences", "visits"):
        sql(url, f"UPDATE autocomplete_{table} SET key = 'Ɤ rude' WHERE key = 'later'")
    with Autocomplete(url) as history:
        assert stored(history) == {"Ɤ rude": 6, "Ɤ alone": 1}
        assert history.unblock("Ɤ word") == 1
        assert history.delete("Ɤ alone") and texts(history.suggest("")) == ["Ɤ rude"]
        assert history.forget("ann") == 1
        assert stored(history) == {}
