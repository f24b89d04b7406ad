"""Against the real release 1.1: its programs keep working, and its data opens whole.

Today's code may add fields and migrations, so the tests compare only what that release knows.
"""

import io
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from autocomplete import Autocomplete, ConflictError
from tests.conftest import ROOT, pairs, sql, stored, texts
from tests.support.release import json_lines, known_to, lost_facts, run_today, with_unset_defaults

FILL, DESCRIBE, SURFACE = (
    ROOT / "tests/system" / name for name in ("fill_1_1.py", "describe_1_1.py", "surface.py")
)

# A revision as an admin writes it by hand, with every function that changes a collection.
HANDWRITTEN_SEED = """
from datetime import UTC, datetime

from alembic import op

from autocomplete import seeding

revision = "seed_rules"
down_revision = None

ROWS = [{"text": "Bench", "count": 5, "tags": ["garden"], "data": {"url": "/b"}, "results": 3}]
END = datetime(2120, 1, 1, tzinfo=UTC)


def upgrade():
    bind = op.get_bind()
    seeding.configure(bind, max_per_visitor=2, languages="en")
    seeding.seed(bind, ROWS)
    seeding.seed(bind, "visitors.csv", visitor_column="who")
    seeding.set_data(bind, "oak desk", {"url": "/desk"})
    seeding.set_results(bind, {"oak desk": 9})
    seeding.approve(bind, "hammock")
    seeding.pin(bind, "Sale", end=END)
    seeding.block(bind, "frak")
    seeding.allow(bind, "frak oil")
    seeding.set_synonyms(bind, [["sofa", "couch"]])


def downgrade():
    bind = op.get_bind()
    seeding.unset_synonyms(bind)
    seeding.disallow(bind, "frak oil")
    seeding.unblock(bind, "frak")
    seeding.unpin(bind, "Sale", end=END)
    seeding.unapprove(bind, "hammock")
    seeding.set_results(bind, {"oak desk": None})
    seeding.set_data(bind, "oak desk", None)
    seeding.unseed(bind, "visitors.csv", visitor_column="who")
    seeding.unseed(bind, ROWS)
    seeding.unconfigure(bind, max_per_visitor=2, languages="en")
"""


@pytest.fixture
def old_cli(release_1_1):
    """Runs a command of release 1.1 on the database at a URL, and gives its output."""
    return lambda url, *words: release_1_1.run("-m", "autocomplete", "--database-url", url, *words)


def sentence(history, text, collection="default"):
    return history.explain(text, collection).sentence


def exported(history, collection="default"):
    history.export(out := io.StringIO(), collection)
    return json_lines(out.getvalue())


def test_every_public_name_is_still_there(release_1_1):
    before = release_1_1.run(SURFACE)
    assert len(set(before.splitlines())) > 4000
    assert lost_facts(before, run_today(SURFACE)) == []


@pytest.mark.empty_database
def test_what_it_stored_opens_whole_and_can_be_changed(release_1_1, url):
    release_1_1.run(FILL, url)
    today = datetime.now(UTC).date()
    before = with_unset_defaults(json.loads(release_1_1.run(DESCRIBE, url, today)))
    assert sql(url, "SELECT version_num FROM autocomplete_version") == [("0011",)]
    assert sorted(before) == ["acme", "default", "logs", "long", "shop", "template"]
    assert all(before["shop"].values())
    # It kept Bob's report in the record of the visitor who replaced it, and did not show it as his.
    [bobs] = (
        each for each in before["shop"]["people"][1][0]["sentences"] if each["text"] == "lamp"
    )
    bobs["results"] = 4

    assert known_to(before, json.loads(run_today(DESCRIBE, url, today))) == before
    with Autocomplete(url, visitor_secret="secret") as history:
        check_that_commits_go_on(history)
        check_that_visitors_can_be_forgotten(history)
        check_that_sources_can_be_replaced(history)
        check_that_imports_go_on(history)


def check_that_commits_go_on(history):
    """The old release's idempotency keys and visitors' caps still hold."""
    repeat = {"visitor": "bob", "tags": "office", "idempotency_key": "key"}
    assert history.commit("Oak Desk", "shop", **repeat).count == 113
    with pytest.raises(ConflictError):
        history.commit("elm", "shop", idempotency_key="key")
    assert history.commit("oak desk", "shop", count=3, user="ann", tags="office").count == 114


def check_that_visitors_can_be_forgotten(history):
    """Forgetting takes back counts, tags, reports of results, insight and recent searches."""
    assert sentence(history, "lamp", "shop").hidden_by == "no_results"
    assert history.forget("ann", "*") == 5
    assert history.visitor_data("ann", "*") == []
    desk, lamp = (sentence(history, text, "shop") for text in ("oak desk", "lamp"))
    assert (desk.count, desk.visitors, desk.tags) == (111, 1, {"office": 101})
    assert (lamp.count, lamp.tags, lamp.results, lamp.hidden_by) == (2, {"home": 2}, 4, None)
    assert sentence(history, "ann's own", "shop") is None
    report = history.insight("shop")
    assert (report.searches, report.picked, pairs(report.unanswered)) == (4, 0, [("lx", 2)])
    assert stored(history, "acme") == {}


def check_that_sources_can_be_replaced(history):
    """Replacing or removing a source takes back just what the old release recorded for it."""
    feed = [{"text": "oak desk", "count": 50, "tags": "home"}, {"text": "sofa", "count": 30}]
    outcome = history.replace_source("feed", feed, "shop")
    assert (outcome.added, outcome.changed, outcome.removed, outcome.unchanged) == (0, 1, 1, 1)
    assert history.remove_source("outlet", "shop") == 2
    desk = sentence(history, "oak desk", "shop")
    assert (desk.count, desk.tags, desk.data) == (51, {"home": 50, "office": 1}, None)
    assert {"oak shelf", "stool"}.isdisjoint(stored(history, "shop"))


def check_that_imports_go_on(history):
    """No row that the old release imported counts again, and none that it left is lost."""
    assert history.import_file("events.csv", "logs", visitor_column="who").already_imported
    assert history.import_file("access.log", "logs", query_parameter="q").already_imported
    log = Path("access.log").read_text()
    Path("access.log").write_text(log + log.splitlines(keepends=True)[-1].replace("mirror", "urn"))
    history.import_file("access.log", "logs", query_parameter="q")
    assert stored(history, "logs") == {"vase": 2, "mirror": 1, "urn": 1, "rug": 1}
    assert history.forget("192.0.2.1", "logs") == 1
    assert history.stats("long").learned == 1000
    assert history.import_file("long.txt", "long", learned=True).added == 500
    assert history.stats("long").learned == 1500


def test_its_exports_import_whole(release_1_1, old_cli, history):
    release_1_1.run(FILL, old_url := "sqlite:///old.db")
    for name, settings in {"shop": {"half_life_days": 3650, "min_visitors": 2}, "logs": {}}.items():
        Path("old.jsonl").write_text(text := old_cli(old_url, "export", "--collection", name))
        history.create_collection(name, **settings)
        history.import_file("old.jsonl", name)
        old = json_lines(text)
        assert len(old) >= 3
        assert known_to(old, exported(history, name)) == old


@pytest.mark.empty_database
def test_seed_revisions_that_it_applied_roll_back_and_apply_again(old_cli, url, cli):
    Path("plain.tsv").write_text("oak desk\t120\nlamp\t4\n")
    Path("rich.csv").write_text("query,count,tags,url,results\nrug,7,home,/rug,2\nlamp,1,home,,\n")
    Path("log.txt").write_text("vase\nvase\nlamp\n")
    Path("visitors.csv").write_text("query,who\nhammock,ann\nhammock,bob\n")
    old_cli(url, "db", "seed", "a", "--from", "plain.tsv")
    old_cli(url, "db", "seed", "b", "--from", "rich.csv", "--tags", "new")
    old_cli(url, "db", "seed", "c", "--from", "log.txt", "--learned")
    old_cli(url, "db", "seed", "d", "--from", "plain.tsv", "--source", "feed")
    Path("seeds/seed_rules.py").write_text(HANDWRITTEN_SEED)
    assert old_cli(url, "db", "upgrade").count("Applied") == 5
    old_cli(url, "commit", "lamp", "--count", "2")
    before = json_lines(old_cli(url, "export"))
    for line in before:
        line.pop("used_at", None)  # A learned row is dated when its seed is applied.

    assert "Applied" not in cli("db", "upgrade", database_url=url)
    for name in ("rules", "d", "c", "b", "a"):
        cli("db", "downgrade", name, database_url=url)
    with Autocomplete(url) as history:
        assert stored(history) == {"lamp": 2}
        assert sentence(history, "lamp").tags == {}
        assert history.blocks() == history.allowed() == history.synonyms() == []
        assert history.sources() == []
        assert history.collections()[0].settings["max_per_visitor"] is None

    assert cli("db", "upgrade", database_url=url).count("Applied") == 5
    with Autocomplete(url) as history:
        after = exported(history)
        assert texts(history.suggest("")) == ["Sale", "oak desk", "lamp"]
        assert history.synonyms() == [["sofa", "couch"]]
    assert known_to(before, after) == before
