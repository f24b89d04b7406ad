"""The steps of the model test that apply to searches, and the comparison after each."""

import json
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner
from flask import Flask
from hypothesis import strategies as st
from hypothesis.stateful import invariant, precondition, rule

from autocomplete import ConflictError, InvalidInputError, create_blueprint, seeding
from autocomplete.cli import cli
from tests.model.model import DAY, PERSONAL, Report
from tests.model.shared_steps import TAGS, VISITOR, VISITORS, SharedSteps

GROUPS = {
    "waiting": ("min_count", "min_visitors", "guard"),
    "blocked": ("block",),
    "no_results": ("no_results",),
}
DEEP = json.loads('{"a":' * 120 + "1" + "}" * 120)

TEXT = st.sampled_from(["lamp", "lamp", "lamp", "Lamp", "lamp shade", PERSONAL])
KEY = TEXT.map(str.lower)
SOME_TAGS = st.lists(st.sampled_from(TAGS), unique=True)
RESULTS = st.sampled_from([None, None, 0, 5])
DATA = st.sampled_from([None, None, {"url": "/a"}, {"url": "/b"}, DEEP])
COMMON = {"text": TEXT, "count": st.integers(1, 3), "tags": SOME_TAGS, "results": RESULTS}
COMMIT = st.fixed_dictionaries(
    COMMON | {"visitor": VISITOR}, optional={"user": VISITOR, "picked": st.just(1)}
)
ROWS = st.lists(
    st.fixed_dictionaries(COMMON | {"data": DATA, "visitor": VISITOR}), min_size=1, max_size=5
)
SOURCE_ROWS = st.lists(
    st.fixed_dictionaries(COMMON | {"count": st.integers(0, 3), "data": DATA}), max_size=3
)
KIND = st.sampled_from(["seeded", "learned", "with visitors", "with visitors"])

on_searches = precondition(lambda self: self.kind == "searches")


class SearchSteps(SharedSteps):
    def __init__(self, url, time):
        super().__init__(url, time)
        self.seeds, self.learned, self.imported = [], set(), {}

    def write_file(self, rows, kind):
        """Return the path of a file of the rows, and the options to read it with."""
        path = Path(f"{next(self.time.numbers)}.jsonl")
        lines = [{"query": row["text"]} | row for row in rows]
        for line in lines:
            del line["text"]
            line |= {"date": int(line.pop("at"))} if "at" in line else {}
        path.write_text("".join(f"{json.dumps(line)}\n" for line in [*lines, {}]))
        options = {"data_columns": "data", "learned": kind != "seeded"}
        return path, options | ({"visitor_column": "visitor"} if kind == "with visitors" else {})

    def add_to_model(self, rows, kind, origin=None):
        for row in rows:
            row = row if kind == "with visitors" else row | {"visitor": None}
            self.model.add(row, learned=kind != "seeded", origin=origin, nameless="log")

    @on_searches
    @rule(commits=st.lists(COMMIT, min_size=1, max_size=4))
    def commit(self, commits):
        counts = [each.count for each in self.history.commit_many(commits, self.name)]
        assert counts == [self.model.add(commit, learned=True) for commit in commits]

    @on_searches
    @rule(commits=st.lists(COMMIT, min_size=1, max_size=4))
    def commit_later(self, commits):
        for commit in commits:
            assert self.history.commit_later(collection=self.name, **commit)
            self.model.add(commit, learned=True)
        self.history.flush()

    @precondition(lambda self: not self.model.settings["private"])
    @on_searches
    @rule(text=TEXT, visitors=st.lists(VISITOR, min_size=1, max_size=4))
    def commit_over_http(self, text, visitors):
        """A visitor comes through a proxy. Without one, the request is from this machine."""
        app = Flask(__name__)
        app.register_blueprint(create_blueprint(self.history))
        for visitor in visitors:
            headers = {"X-Forwarded-For": visitor} if visitor else {}
            body = {"text": text, "collection": self.name}
            answer = app.test_client().post("/commit", json=body, headers=headers).json
            row = {"text": text, "count": 1, "tags": [], "results": None, "is_local": not visitor}
            count = self.model.add(row | {"visitor": visitor or "127.0.0.1"}, learned=True)
            is_hidden = count and self.model.hidden_by(
                text.lower(), self.visitors_of(self.exported())
            )
            if visitor and self.model.is_guarded and is_hidden:
                assert answer == {"text": text}
            else:
                assert answer["count"] == count

    @on_searches
    @rule(rows=ROWS, kind=KIND, days_ago=st.sampled_from([0, 0, 15]))
    def import_file(self, rows, kind, days_ago):
        if days_ago:  # The model orders reports by their arrival, so dated rows make none.
            rows = [row | {"at": self.time.now - days_ago * DAY, "results": None} for row in rows]
        path, options = self.write_file(rows, kind)
        self.import_as_previewed(path, again=True, **options)
        self.model.imports[str(path)] = self.time.now
        self.add_to_model(rows, kind, origin=str(path))
        self.imported[str(path)] = len(rows)
        path.unlink()

    @precondition(lambda self: self.imported)
    @on_searches
    @rule(data=st.data())
    def undo(self, data):
        name = data.draw(st.sampled_from(list(self.imported)))
        rows, undo = self.imported.pop(name), partial(self.history.import_file, name, self.name)
        if name in self.model.imports:
            assert self.import_as_previewed(name, undo=True).taken_back == rows
            self.model.unseed(name)
        else:
            with pytest.raises(ConflictError):
                undo(undo=True)

    @on_searches
    @rule(rows=ROWS)
    def import_and_take_back(self, rows):
        path, options = self.write_file(
            [r | {"data": None, "results": None} for r in rows], "seeded"
        )
        if not self.history.import_file(path, self.name, **options).already_imported:
            assert self.history.import_file(path, self.name, undo=True, **options).taken_back

    @on_searches
    @rule(name=st.sampled_from(["min_count", "min_visitors"]), value=st.integers(1, 4))
    def preview_and_configure(self, name, value):
        self.configure_as_previewed({name: value})

    @on_searches
    @rule(
        values=st.fixed_dictionaries(
            {}, optional={"max_sentences": st.integers(1, 2), "retention_days": st.just(10)}
        ),
        min_count=st.sampled_from([1, 3]),
    )
    def prune_as_previewed(self, values, min_count):
        values = values | {"min_count": min_count}
        before, seen = self.shown(), self.history.preview_settings(self.name, **values)
        self.history.configure(self.name, **values)
        self.history.prune(self.name)
        self.history.configure(self.name, max_sentences=None, retention_days=None)
        self.model.configure({"min_count": min_count})
        gone = self.model.sentences.keys() - self.exported()
        hidden = {text for text in before - self.shown() if text.lower() not in gone}
        assert (seen.deletes, set(seen.examples)) == (len(gone), hidden)
        for key in gone:
            sentence = self.model.sentences[key]
            assert not sentence.count(seeded=True)
            assert sentence.pin_start is None
            self.model.delete(key)

    @on_searches
    @rule(rows=ROWS, min_count=st.sampled_from([1, 2, 4]))
    def import_a_copy(self, rows, min_count):
        """The copy has a block and a threshold, and would prune the collection if it could."""
        model, history = self.model, self.history
        rows = [row | {"data": None, "results": None} for row in rows]
        loosening = {"max_sentences": 1, "guard": False} if model.sentences else {}
        other = self.new_collection(min_count=min_count, **loosening)
        path, options = self.write_file(rows, "seeded")
        history.import_file(path, other, **options)
        history.block("shade", other)
        with Path(copy := f"{next(self.time.numbers)}.copy.jsonl").open("w") as out:
            history.export(out, other, format="copy")
        history.drop_collection(other)
        self.import_as_previewed(copy, again=True)
        if min_count > (model.settings["min_count"] if model.sentences else 1):
            model.configure({"min_count": min_count})
        model.blocks.add(("shade", False))
        model.imports[copy] = self.time.now
        self.add_to_model(rows, "seeded", origin=copy)
        self.imported[copy] = len({row["text"].lower() for row in rows})
        Path(copy).unlink()

    @on_searches
    @rule(rows=ROWS, kind=KIND)
    def seed(self, rows, kind):
        path, options = self.write_file(rows, kind)
        with self.engine.begin() as connection:
            seeding.seed(connection, path, self.name, **options)
        self.add_to_model(rows, kind, origin=str(path))
        self.seeds.append((path, options))

    @precondition(lambda self: self.seeds)
    @on_searches
    @rule(data=st.data())
    def unseed(self, data):
        path, options = data.draw(st.sampled_from(self.seeds))
        with self.engine.begin() as connection:
            # Of several seeds with the same rows, the latest is taken back.
            twins = [each for each in self.seeds if self.same_rows(each, (path, options))]
            seeding.unseed(connection, path, self.name, **options)
        self.seeds.remove(twins[-1])
        self.model.unseed(str(twins[-1][0]))

    @staticmethod
    def same_rows(*seeds):
        def rows(path, options):
            lines = list(map(json.loads, path.read_text().splitlines()))
            named = "visitor_column" in options
            return options["learned"], [
                x | {"visitor": x.get("visitor") if named else None} for x in lines
            ]

        return rows(*seeds[0]) == rows(*seeds[1])

    @on_searches
    @rule(name=st.sampled_from("ab"), rows=SOURCE_ROWS)
    def replace_source(self, name, rows):
        done = self.history.replace_source(name, rows, self.name, force=True)
        expected = self.model.replace_source(name, rows)
        assert (done.added, done.changed, done.removed, done.unchanged) == expected
        counted = [row["text"].lower() for row in rows if row["count"]]
        assert done.skipped == len(rows) - len(counted)
        assert done.merged == len(counted) - len(set(counted))

    @on_searches
    @rule(name=st.sampled_from("ab"))
    def remove_source(self, name):
        stored, before = self.exported(), set(map(str.lower, self.shown()))
        seen = self.history.runtime.removals.of_source(self.name, name)
        assert self.exported() == stored
        assert self.history.remove_source(name, self.name) == self.model.replace_source(name, [])[2]
        gone, after = stored.keys() - self.exported(), set(map(str.lower, self.shown()))
        outcome = len(gone), len(before - after - gone), len(after - before)
        assert (seen.deletes, seen.hides, seen.reveals) == outcome

    @on_searches
    @rule(key=KEY, number=st.sampled_from([1, 4, 20, 0]), tags=st.none() | SOME_TAGS)
    def set_count(self, key, number, tags):
        if self.model.set_count(key, number, tags, self.visitors_of(self.exported())):
            self.history.set_count(key, number, self.name, tags=tags)
        else:
            with pytest.raises(InvalidInputError, match="tags that still wait"):
                self.history.set_count(key, number, self.name, tags=tags)

    @on_searches
    @rule(
        key=KEY,
        edit=st.sampled_from(["pin", "pin later", "unpin", "approve", "unapprove", "delete"]),
    )
    def edit(self, key, edit):
        model, start = self.model, self.time.now + 25 * DAY
        if edit == "pin later":
            self.history.pin(key, self.name, start=datetime.fromtimestamp(start, UTC))
        elif edit == "delete":
            seen = self.history.runtime.removals.of_sentence(self.name, key)
            assert self.history.delete(key, self.name) == seen.deletes
        else:
            getattr(self.history, edit)(key, self.name)
        if "pin" in edit:
            model.pin(key, {"pin": 0, "pin later": start, "unpin": None}[edit])
        elif edit == "delete":
            model.delete(key)
        elif sentence := model.sentences.get(key):
            sentence.approved = {None, *sentence.tags} if edit == "approve" else set()

    @on_searches
    @rule(key=KEY, added=SOME_TAGS, removed=SOME_TAGS, url=st.sampled_from([None, "/c"]))
    def edit_tags_and_data(self, key, added, removed, url):
        sentence = self.model.sentences.get(key)
        if sentence and sentence.count():
            changes = {"add_tags": added, "remove_tags": removed, "data": {"url": url}}
            assert self.history.edit(key, self.name, **changes)
            self.model.edit_tags(key, added, set(removed) - set(added))
            merged = (sentence.data or {}) | {"url": url}
            sentence.data = {name: value for name, value in merged.items() if value} or None

    @on_searches
    @rule(key=KEY, results=RESULTS, data=DATA)
    def set_results_and_data(self, key, results, data):
        self.history.set_results({key: results}, self.name)
        self.history.set_data(key, data, self.name)
        if sentence := self.model.sentences.get(key):
            sentence.reports.append(Report(results))
            sentence.data = data

    @on_searches
    @rule()
    def move_by_export_and_import(self):
        """The copy must be the same history, and the run goes on in it."""
        history, old = self.history, self.name
        before = self.export()
        Path("export.jsonl").write_text(before)
        self.name = self.new_collection(**self.model.settings | {"ignore_personal_data": False})
        history.import_file("export.jsonl", self.name)
        history.configure(self.name, **self.model.settings)
        if self.model.blocks:
            Path("blocks.json").write_text(self.command("blocks", "--json", "--collection", old))
            self.command("block", "--from", "blocks.json", "--collection", self.name)
        assert self.export() == before
        if self.model.settings["half_life_days"]:  # A restart ranks both as of now.
            self.restart()
            assert self.history.suggest("", 10, self.name) == self.history.suggest("", 10, old)
        self.history.drop_collection(old)
        self.model.move_by_export()
        self.seeds.clear()

    def command(self, *arguments):
        done = CliRunner().invoke(cli, ["--database-url", self.url, *arguments])
        assert done.exit_code == 0, done.exception
        return done.stdout

    def exported(self):
        return {row["text"].lower(): row for row in map(json.loads, self.export().splitlines())}

    @staticmethod
    def visitors_of(exported):
        def visitors(key, tag, part="visitors"):
            return (exported[key]["tag_counts"][tag] if tag else exported[key]).get(part, 0)

        return visitors

    @on_searches
    @invariant()
    def searches_agree_with_the_model(self):
        self.history.runtime.registry.sync(self.name)  # Seeds come through another connection.
        exported = self.exported()
        assert exported.keys() == self.model.sentences.keys()
        for key, row in exported.items():
            self.check_counts(key, row)
        self.check_what_is_shown(self.visitors_of(exported))
        self.check_records()
        self.check_audit_trail()

    def check_counts(self, key, row):
        model, sentence = self.model, self.model.sentences[key]
        assert (row.get("data"), row.get("results")) == (sentence.data, sentence.results)
        assert row.get("tag_counts", {}).keys() == sentence.tags.keys()
        total = row | {"seeded": row["count"] - row.get("learned", 0)}
        for tag, counts in {None: total, **row.get("tag_counts", {})}.items():
            assert counts.get("seeded", 0) == sentence.count(tag, seeded=True)
            assert counts.get("learned", 0) == sentence.count(tag, seeded=False)
            assert counts.get("approved", False) == (tag in sentence.approved)
            if not (tag and sentence.has_copied_tags):
                assert counts.get("from_visitors", 0) == sentence.searches_by("visitor", tag)
                assert counts.get("from_logs", 0) == sentence.searches_by("log", tag)
            if sentence.has_lost_records:
                assert counts.get("visitors", 0) <= len(sentence.all_visitors)
            else:
                assert counts.get("visitors", 0) == sentence.visitors(tag)
            if (days := model.settings["half_life_days"]) and model.is_decay_exact:
                weight, at, _ = counts.get("heat", (0, 0, 0))
                worth = weight * 2 ** ((at - model.now) / (days * DAY))
                assert worth == pytest.approx(model.decayed(key, tag), abs=1e-6)

    def check_what_is_shown(self, visitors_of):
        history, name, model = self.history, self.name, self.model
        reasons = {key: model.hidden_by(key, visitors_of) for key in model.sentences}

        def as_list(**query):
            page = history.sentences(name, **query).sentences
            return sorted((each.text.lower(), each.hidden_by) for each in page)

        def having(*wanted):
            return sorted(each for each in reasons.items() if each[1] in wanted)

        assert as_list() == sorted(reasons.items())
        assert as_list(hidden=True) == sorted(each for each in reasons.items() if each[1])
        groups = {group: having(*wanted) for group, wanted in GROUPS.items()}
        # A pin that is not in force is nobody's search.
        groups["waiting"] = [each for each in groups["waiting"] if model.sentences[each[0]].count()]
        for group, expected in groups.items():
            assert as_list(only=group) == expected
        under_a_tag = {
            key
            for key, _ in having(None)
            if not model.unmet(key, None, visitors_of)
            and any(model.unmet(key, tag, visitors_of) for tag in model.sentences[key].tags)
        }
        listed = {key for key, reason in as_list(only="waiting_under_a_tag") if not reason}
        assert listed == under_a_tag
        stats = history.stats(name)
        assert stats.below_threshold == len(groups["waiting"])
        assert stats.no_results == len(having("no_results"))
        assert stats.seeded + stats.learned == sum(s.count() for s in model.sentences.values())
        for tag in (None, *TAGS):
            shown = [
                (key, model.sentences[key].count(tag))
                for key, _ in having(None)
                if not tag
                or (tag in model.sentences[key].tags and not model.unmet(key, tag, visitors_of))
            ]
            shown.sort(key=lambda pair: (not model.is_pinned(pair[0]), -pair[1]))
            found = [
                (each.text.lower(), each.count) for each in history.suggest("", 10, name, tags=tag)
            ]
            order = sorted if model.settings["half_life_days"] else list
            assert order(found) == order(shown)
        if "lamp" in reasons:
            reason = history.explain("lamp", name).reason
            assert reason.startswith("Hidden") == bool(reasons["lamp"])

    def check_audit_trail(self):
        """No entry quotes a sentence that was learned when it went, nor one that is personal."""
        sentences = self.model.sentences
        trail = self.history.audit(self.name, limit=1000)
        quoted = {each.detail["text"].lower() for each in trail if "text" in each.detail}
        assert quoted.isdisjoint((self.learned | {PERSONAL}) - sentences.keys())
        self.learned = {key for key, each in sentences.items() if each.count(seeded=False)}

    def check_records(self):
        history, model = self.history, self.model
        for visitor in VISITORS:
            held = [
                each for data in history.visitor_data(visitor, self.name) for each in data.sentences
            ]
            expected = {
                key: sum(item.count for item in own)
                for key, sentence in model.sentences.items()
                if (own := [i for i in sentence.items if i.visitor == visitor and i.is_on_record])
                or any(report.visitor == visitor for report in sentence.reports)
            }
            assert {each.text.lower(): each.count for each in held} == expected
        sizes = {each.name: each.sentences for each in history.sources(self.name) if each.sentences}
        assert sizes == {name: len(own) for name, own in model.sources.items() if own}
        items = [item for sentence in model.sentences.values() for item in sentence.items]
        picks = sum(i.count for i in items if i.is_picked and i.at > model.now - 90 * DAY)
        assert history.insight(self.name, days=90).picked == picks
