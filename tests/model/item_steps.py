"""The steps of the model test that apply to a catalogue, and the comparison after each.

In the model, an item is a sentence whose key is its id.
"""

import json
from pathlib import Path

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import invariant, precondition, rule

from autocomplete import InvalidInputError, seeding
from tests.model.shared_steps import TAGS, VISITOR, VISITORS, SharedSteps

ID = st.sampled_from(["a", "a", "b", "c"])
ITEM = st.fixed_dictionaries(
    {"id": ID, "text": st.sampled_from(["lamp", "lamp", "lamp shade", "oak lamp", "rug"])},
    optional={
        "count": st.integers(0, 3),
        "keywords": st.just(["acme"]),
        "tags": st.lists(st.sampled_from(TAGS), unique=True),
        "data": st.sampled_from([{"url": "/a"}, {"url": "/b"}]),
        "hidden": st.sampled_from([False, False, True]),
    },
)
ITEMS = st.lists(ITEM, max_size=3, unique_by=lambda item: item["id"])
FILTERS = [{}, {"tags": ["x"]}, {"tags": TAGS}, {"all_tags": TAGS}]

on_items = precondition(lambda self: self.kind == "items")


class ItemSteps(SharedSteps):
    def write_items(self, items):
        Path("items.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in items))
        return "items.jsonl"

    @on_items
    @rule(items=ITEMS, by=st.sampled_from(["call", "call", "file", "migration"]))
    def put(self, items, by):
        added, changed, _ = self.model.put_items(items)
        if by == "call":
            assert self.history.put_items(items, self.name) == added + changed
        elif by == "file":
            done = self.import_as_previewed(self.write_items(items)).replaced
            assert (done.added, done.changed) == (added, changed)
        else:
            with self.engine.begin() as connection:
                seeding.put_items(connection, items, self.name)

    @on_items
    @rule(items=ITEMS, by_file=st.booleans())
    def replace(self, items, by_file):
        gone = self.model.items.keys() - {item["id"] for item in items}
        added, changed, unchanged = self.model.put_items(items)
        for id_ in gone:
            self.model.delete(id_)
        if by_file:
            path = self.write_items(items)
            done = self.import_as_previewed(path, replace=True, force=True).replaced
        else:
            done = self.history.replace_items(items, self.name, force=True)
        assert (done.added, done.changed, done.removed) == (added, changed, len(gone))
        assert done.unchanged == unchanged

    @on_items
    @rule(id_=ID | st.just("rug"), method=st.sampled_from(["remove_items", "delete"]))
    def remove(self, id_, method):
        """No item has the id "rug", although some have that text."""
        assert getattr(self.history, method)(id_, self.name) == (id_ in self.model.items)
        self.model.delete(id_)

    @on_items
    @rule(picks=st.lists(st.tuples(ID, VISITOR, st.booleans()), min_size=1, max_size=4))
    def pick(self, picks):
        for id_, visitor, is_user in picks:
            who = {"user" if is_user else "visitor": visitor}
            if id_ in self.model.items:
                count = self.history.record_pick(id_, self.name, **who).count
                assert count == self.model.pick(id_, who)
            else:
                with pytest.raises(InvalidInputError, match="no such item"):
                    self.history.record_pick(id_, self.name, **who)

    @on_items
    @rule(id_=ID, is_pinned=st.booleans())
    def pin_or_unpin(self, id_, is_pinned):
        if id_ in self.model.items:
            (self.history.pin if is_pinned else self.history.unpin)(id_, self.name)
            self.model.pin(id_, 0 if is_pinned else None)

    @on_items
    @rule()
    def move_items_by_export_and_import(self):
        """The copy must be the same catalogue, and the run goes on in it."""
        before, old = self.export(), self.name
        Path("export.jsonl").write_text(before)
        self.name = self.new_collection(**self.model.settings)
        self.history.import_file("export.jsonl", self.name)
        self.history.block(self.history.blocks(old), self.name)
        assert self.export() == before
        self.history.drop_collection(old)
        self.model.move_by_export()

    @on_items
    @invariant()
    def items_agree_with_the_model(self):
        history, name, model = self.history, self.name, self.model
        history.runtime.registry.sync(name)  # Migrations come through another connection.
        listed = {each.id: each for each in history.sentences(name).sentences}
        assert listed.keys() == model.items.keys()
        for id_, each in listed.items():
            item, counts = model.items[id_], model.sentences[id_]
            assert (each.text, each.keywords, each.data) == (item.text, item.keywords, item.data)
            assert (each.seeded, each.learned) == (item.count, counts.count(seeded=False))
            assert (each.tags.keys(), each.hidden_by) == (item.tags, model.hidden_by(id_))
        for typed in ("", "lamp", "acme la"):
            for options in FILTERS:
                found = [(s.id, s.count) for s in history.suggest(typed, 10, name, **options)]
                expected = model.suggest(typed, **options)
                order = sorted if model.settings["half_life_days"] or typed else list
                assert order(found) == order(expected)
        for visitor in VISITORS:
            held = [s for data in history.visitor_data(visitor, name) for s in data.sentences]
            assert {each.id: each.count for each in held} == model.on_record(visitor)
