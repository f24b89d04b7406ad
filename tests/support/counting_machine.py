"""What the model tests share: the steps that apply to both searches and items.

CI runs a few seeded examples. For a long run, set TEST_MODEL_EXAMPLES to a number of examples,
which are then also drawn afresh.
"""

import io
import os
from contextlib import ExitStack, suppress
from itertools import count
from types import SimpleNamespace

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from sqlalchemy import NullPool, create_engine

from autocomplete import Autocomplete, ConflictError, clock, runtime
from tests.conftest import host_address
from tests.support.counting_model import DAY, Model

LONG_RUN = int(os.environ.get("TEST_MODEL_EXAMPLES", 0))
TIMEOUT = 0 if LONG_RUN else 300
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


class BaseMachine(RuleBasedStateMachine):
    """Does each step to a collection and to the model. A subclass compares the two."""

    kind, model_class = "searches", Model

    def __init__(self, url, time):
        super().__init__()
        self.url, self.time, self.stack = url, time, ExitStack()
        self.engine = create_engine(host_address(url), poolclass=NullPool)
        self.model, self.rules = self.model_class(time.now), []
        self.history = self.stack.enter_context(Autocomplete(url))
        self.name = self.new_collection()

    def teardown(self):
        self.history.drop_collection(self.name)
        self.stack.close()

    def new_collection(self, **values):
        name = f"c{next(self.time.numbers)}"
        self.history.create_collection(name, kind=self.kind, **values)
        return name

    def export(self):
        self.history.export(out := io.StringIO(), self.name)
        return out.getvalue()

    @initialize(values=st.fixed_dictionaries(SETTINGS))
    def start(self, values):
        self.history.configure(self.name, **values)
        self.model.settings |= values

    @rule(
        values=st.sampled_from(list(SETTINGS)).flatmap(lambda k: st.tuples(st.just(k), SETTINGS[k]))
    )
    def configure(self, values):
        self.history.configure(self.name, **dict([values]))
        self.model.configure(dict([values]))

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
        method = self.history.unblock if block in self.model.blocks else self.history.block
        method(block[0], self.name, exact=block[1])
        self.model.blocks ^= {block}

    @rule(days=st.sampled_from([1, 16, 16]))
    def pass_time(self, days):
        self.time.now += days * DAY
        self.model.pass_time(days * DAY)
        self.history.runtime.housekeeper.tidy()

    @rule()
    def clear(self):
        assert self.history.clear(self.name) == len(self.model.sentences)
        self.model.clear()

    @rule(data=st.data())
    def apply_earlier_rules(self, data):
        """Note the present rules, and go back to any that were noted."""
        model = self.model
        pins = {key: s.pin_start for key, s in model.sentences.items() if s.pin_start is not None}
        dumped = self.history.dump_rules(self.name)
        self.rules.append((dumped, dict(model.settings), set(model.blocks), pins))
        text, values, blocks, wanted = data.draw(st.sampled_from(self.rules))
        self.history.apply_rules(text, collection=self.name)
        model.configure(values)
        model.blocks = set(blocks)
        for key in pins.keys() | wanted.keys():
            if self.kind == "searches" or key in model.sentences:
                model.pin(key, wanted.get(key))

    @rule()
    def restart(self):
        self.stack.close()
        self.history = self.stack.enter_context(Autocomplete(self.url))


def run(machine, url, monkeypatch):
    """Run the machine against a database, with a clock that only its steps advance."""
    time = SimpleNamespace(now=1_800_000_000, numbers=count())
    monkeypatch.setattr(clock, "time", SimpleNamespace(time=lambda: time.now))
    monkeypatch.setattr(runtime, "CHECK_SECONDS", 3600)  # Only `pass_time` does the housekeeping.
    phases = [Phase.generate, Phase.shrink] if LONG_RUN else [Phase.generate]
    chosen = settings(
        max_examples=LONG_RUN or 12, stateful_step_count=40, derandomize=not LONG_RUN, phases=phases
    )
    run_state_machine_as_test(lambda: machine(url, time), settings=chosen)
