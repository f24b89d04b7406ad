"""Every operation on searches and items, mixed at random and compared with a plain model.

An operation that has a preview is previewed first, and must then do just that. Each new operation
must join the steps.

CI runs a few seeded examples. For a long run, set TEST_MODEL_EXAMPLES to a number of examples,
which are then also drawn afresh.
"""

import os
from itertools import count
from types import SimpleNamespace

import pytest
from hypothesis import Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from autocomplete import clock, runtime
from tests.model.item_steps import ItemSteps
from tests.model.search_steps import SearchSteps

LONG_RUN = int(os.environ.get("TEST_MODEL_EXAMPLES", 0))


class Machine(SearchSteps, ItemSteps):
    pass


@pytest.mark.timeout(0 if LONG_RUN else 400)
@pytest.mark.filterwarnings("ignore:.*hold personal data")
@pytest.mark.slow
def test_any_mix_of_operations_agrees_with_the_model(url, monkeypatch):
    """Only the machine's own steps advance the clock, and do the housekeeping."""
    time = SimpleNamespace(now=1_800_000_000, numbers=count())
    monkeypatch.setattr(clock, "time", SimpleNamespace(time=lambda: time.now))
    monkeypatch.setattr(runtime, "CHECK_SECONDS", 3600)
    chosen = settings(
        max_examples=LONG_RUN or 20,
        stateful_step_count=50,
        derandomize=not LONG_RUN,
        phases=[Phase.generate],
    )
    run_state_machine_as_test(lambda: Machine(url, time), settings=chosen)
