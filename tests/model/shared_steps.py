"""The state of the model test, and its steps that apply to both searches and items."""

import io
from contextlib import ExitStack, suppress
from functools import partial

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule
from sqlalchemy import NullPool, create_engine

from autocomplete import Autocomplete, ConflictError
from autocomplete.features.plans.following import Planner
from autocomplete.results import Block
from tests.conftest import host_address
from tests.model.model import DAY, CatalogueModel, Model

VISITORS = ["ann", "bob", "eve"]
TAGS = ["x", "y"]
VISITOR = st.sampled_from([*VISITORS, *VISITORS, None])
SETTINGS = {
    "min_count": st.sampled_from([1, 1, 3]),
    "min_visitors": st.sampled_from([None, None, None, 2, 3, 1]),
    "guard": st.sampled_from([True, True, True, False]),
    "private": st.sampled_from([False, False, False, True]),
    "max_per_visitor": st.sampled_from([None, 1, 4]),
    "user_history": st.sampled_from([0, 2]),
    "ignore_personal_data": st.booleans(),
    "half_life_days": st.sampled_from([None, 20]),
}


class SharedSteps(RuleBasedStateMachine):
    """Does each step to a collection and to its model.

    There is one collection of searches and one catalogue. `kind`, `name`, `model` and `noted_rules`
    are those of the one whose turn it is.
    """

    def __init__(self, url, time):
        super().__init__()
        self.url, self.time, self.stack = url, time, ExitStack()
        self.engine = create_engine(host_address(url), poolclass=NullPool)
        self.history = self.stack.enter_context(Autocomplete(url))
        self.kind = "items"
        self.other = self.kind, self.new_collection(), CatalogueModel(time.now), []
        self.kind = "searches"
        self.name, self.model, self.noted_rules = self.new_collection(), Model(time.now), []

    def teardown(self):
        for name in (self.name, self.other[1]):
            self.history.drop_collection(name)
        self.stack.close()

    @rule()
    def turn_to_the_other_collection(self):
        mine = self.kind, self.name, self.model, self.noted_rules
        (self.kind, self.name, self.model, self.noted_rules), self.other = self.other, mine

    def shown(self):
        stored = self.history.sentences(self.name).sentences
        return {each.id or each.text for each in stored if not each.hidden_by}

    def import_as_previewed(self, path, **options):
        """Import the file, check that the dry run had foreseen the report, and return that."""
        before = self.export()
        seen = self.history.import_file(path, self.name, dry_run=True, **options)
        assert self.export() == before
        done = self.history.import_file(path, self.name, **options)
        assert (seen, seen.taken_back) == (done, done.taken_back)
        return done

    def new_collection(self, **values):
        name = f"c{next(self.time.numbers)}"
        self.history.create_collection(name, kind=self.kind, **values)
        return name

    def export(self):
        self.history.export(out := io.StringIO(), self.name)
        return out.getvalue()

    @initialize(values=st.fixed_dictionaries(SETTINGS), turns=st.sampled_from([2, 2, 3]))
    def start(self, values, turns):
        for _ in range(turns):
            self.history.configure(self.name, **values)
            self.model.settings |= values
            self.turn_to_the_other_collection()

    @rule(
        values=st.sampled_from(list(SETTINGS)).flatmap(lambda k: st.tuples(st.just(k), SETTINGS[k]))
    )
    def configure(self, values):
        self.configure_as_previewed(dict([values]))

    def configure_as_previewed(self, values):
        before, seen = self.shown(), self.history.preview_settings(self.name, **values)
        self.history.configure(self.name, **values)
        self.model.configure(values)
        after = self.shown()
        assert (seen.hides, seen.reveals, seen.deletes) == (
            len(before - after),
            len(after - before),
            0,
        )
        assert self.kind == "items" or set(seen.examples) == before - after

    @rule(visitor=st.sampled_from(VISITORS))
    def forget(self, visitor):
        with suppress(ConflictError):  # It says so if it has no record and keeps none.
            self.history.forget(visitor, self.name)
        self.model.forget(visitor)

    @rule(tag=st.sampled_from(TAGS))
    def drop_tag(self, tag):
        self.history.drop_tag(tag, self.name)
        self.model.drop_tag(tag)

    @rule(block=st.sampled_from([("shade", False), ("lamp", True)]))
    def block_or_unblock(self, block):
        text, exact = block
        before = self.shown()
        if block in self.model.blocks:
            preview = self.history.runtime.previews.of_unblocking(self.name, [Block(*block)])
            self.history.unblock(text, self.name, exact=exact)
            assert preview.reveals == len(self.shown() - before)
        else:
            seen = self.history.block(text, self.name, exact=exact, dry_run=True)
            self.history.block(text, self.name, exact=exact)
            assert seen.hides == len(before - self.shown())
        self.model.blocks ^= {block}

    @rule(days=st.sampled_from([1, 16, 16]))
    def pass_time(self, days):
        self.time.now += days * DAY
        for model in (self.model, self.other[2]):
            model.pass_time(days * DAY)
        self.history.runtime.housekeeper.tidy()

    @rule()
    def clear(self):
        seen = self.history.runtime.removals.of_clearing(self.name)
        assert self.history.clear(self.name) == seen.deletes == len(self.model.sentences)
        self.model.clear()

    @rule(data=st.data())
    def apply_earlier_rules(self, data):
        """Note the present rules, and go back to any that were noted."""
        model = self.model
        pins = {key: s.pin_start for key, s in model.sentences.items() if s.pin_start is not None}
        dumped = self.history.dump_rules(self.name)
        self.noted_rules.append((dumped, dict(model.settings), set(model.blocks), pins))
        text, values, blocks, wanted = data.draw(st.sampled_from(self.noted_rules))
        apply = partial(self.history.apply_rules, text, collection=self.name)
        planner = Planner(self.history.runtime.database, [self.name], partial(apply, dry_run=True))
        seen, plan = planner.plan()
        if data.draw(st.booleans(), label="A colleague gets in between"):
            self.block_or_unblock(("shade", False))
            with pytest.raises(ConflictError), planner.following(plan):
                apply()
            return
        with planner.following(plan):
            assert apply() == seen
        assert [each for each in apply(dry_run=True) if not each.warning] == []
        model.configure(values)
        model.blocks = set(blocks)
        for key in pins.keys() | wanted.keys():
            if self.kind == "searches" or key in model.sentences:
                model.pin(key, wanted.get(key))

    @rule()
    def restart(self):
        self.stack.close()
        self.history = self.stack.enter_context(Autocomplete(self.url))
