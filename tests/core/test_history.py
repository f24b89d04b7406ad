"""The Python API on both databases."""

import gc
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from autocomplete import (
    Autocomplete,
    Committed,
    ConflictError,
    DatabaseUnavailableError,
    InvalidInputError,
    Suggestion,
    UnknownCollectionError,
)
from autocomplete.core import collection_rows, housekeeping
from autocomplete.core.housekeeping_schedule import HousekeepingSchedule
from autocomplete.db.deadline import Deadline
from tests.conftest import pairs, stored, texts
from tests.support.oracle import Oracle
from tests.support.processes import eventually

WORDS = st.sampled_from(["ab", "abba", "áb", "ba", "babb"])
TEXT = st.lists(WORDS, min_size=1, max_size=3).map(" ".join)
VISITOR = st.sampled_from(["ann", "bob", "eve"])
RESULTS = st.sampled_from([None, None, None, 0, 7])
USE = st.fixed_dictionaries(
    {
        "text": TEXT,
        "count": st.integers(1, 3),
        "visitor": VISITOR | st.none(),
        "tags": st.lists(st.sampled_from(["x", "y", "z"]), max_size=2, unique=True),
        "results": RESULTS,
        "picked": st.sampled_from([None, 1]),
    }
)
NEXT_YEAR = datetime.now(UTC) + timedelta(days=365)
SETTINGS = st.fixed_dictionaries(
    {},
    optional={
        "min_count": st.integers(1, 4),
        "min_visitors": st.integers(1, 3),
        "max_per_visitor": st.sampled_from([None, 2]),
    },
)
STEP = st.one_of(
    st.tuples(st.just("commit"), USE),
    st.tuples(st.just("commit_many"), st.lists(USE, min_size=20, max_size=60)),
    st.tuples(st.sampled_from(["delete", "pin", "pin later", "unpin"]), TEXT),
    st.tuples(st.sampled_from(["approve", "approve", "unapprove", "set_data"]), TEXT),
    st.tuples(st.just("set_results"), st.dictionaries(TEXT, RESULTS, min_size=3)),
    st.tuples(st.just("set_count"), st.tuples(TEXT, st.integers(0, 5))),
    st.tuples(st.sampled_from(["block", "unblock"]), st.tuples(WORDS | TEXT, st.booleans())),
    st.tuples(st.just("forget"), VISITOR),
    st.tuples(st.just("configure"), SETTINGS),
    st.tuples(st.sampled_from(["reopen", "reopen", "rewrite", "trim", "damage"]), st.none()),
)
KINDS = ["prefix", "word", "typo", "tail"]
PREFIXES = ["", "a", "ab ", "ba ab", "abba b", "bab", "abba bbab"]


def apply(history, oracle, action, argument):
    if action == "commit":
        assert history.commit(**argument).count == oracle.commit(**argument)
    elif action == "commit_many":
        counts = [each.count for each in history.commit_many(argument)]
        assert counts == [oracle.commit(**use) for use in argument]
    elif action == "delete":
        history.delete(argument)
        oracle.delete(argument)
    elif action == "forget":
        on_record = sum(argument in entry.visitors for entry in oracle.entries.values())
        if on_record or oracle.min_visitors > 1 or oracle.max_per_visitor:
            assert history.forget(argument) == on_record
        else:
            with pytest.raises(ConflictError):
                history.forget(argument)
        oracle.forget(argument)
    elif action == "set_count":
        with nullcontext() if oracle.set_count(*argument) else pytest.raises(InvalidInputError):
            history.set_count(*argument)
    elif action.endswith("pin"):
        getattr(history, action)(argument)
        oracle.pin(argument, action == "pin")
    elif action == "pin later":
        history.pin(argument, start=NEXT_YEAR)
        oracle.pin(argument, in_season=False)
    elif action.endswith("approve"):
        getattr(history, action)(argument)
        oracle.approve(argument, action == "approve")
    elif action == "set_data":
        assert history.set_data(argument, {"url": argument}) == (argument in oracle.counts())
        oracle.stored(argument).data = {"url": argument}
    elif action == "set_results":
        assert history.set_results(argument) == len(argument.keys() & oracle.counts())
        for text, results in argument.items():
            oracle.set_results(text, results)
    elif action.endswith("block"):
        getattr(history, action)(argument[0], exact=argument[1])
        (oracle.blocks.add if action == "block" else oracle.blocks.discard)(argument)
    else:
        history.configure(**argument)
        vars(oracle).update(argument)


def disturb(history, action):
    """What must make no difference to any answer."""
    runtime = history.runtime
    if action == "rewrite":
        loader = runtime.registry.loaders["default"]
        loader.replica.has_deferred_rows = True
        loader.wait_until_complete()
    elif action == "trim":
        round_ = housekeeping.HousekeepingRound(
            HousekeepingSchedule(feed_retention=0), collections=1
        )
        runtime.database.write(
            lambda tx: round_.trim_some(tx, collection_rows.one(tx, "default")), Deadline(9)
        )
    else:
        for path in runtime.segments.folder.files():
            half = path.read_bytes()[: path.stat().st_size // 2]
            path.with_suffix(".new").write_bytes(half)
            path.with_suffix(".new").replace(path)


def check_pages(history, oracle):
    visible, counts = dict(oracle.visible()), oracle.counts()
    listed = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    hidden = [(text, count) for text, count in listed if text not in visible]
    for expected, query in ((listed, {}), (hidden, {"hidden": True})):
        for offset in (0, max(len(expected) - 3, 0)):
            page = history.sentences(limit=4, offset=offset, **query)
            assert pairs(page.sentences) == expected[offset : offset + 4]
            assert (page.next_offset is None) == (offset + 4 >= len(expected))
    stats = history.stats()
    assert (stats.sentences, stats.seeded + stats.learned) == (len(counts), sum(counts.values()))
    assert history.insight().picked == sum(e.picks.total() for e in oracle.entries.values())
    for rank, text in list(enumerate(visible, 1))[-1:]:
        assert history.explain(text, prefix="").rank == rank


def check_tags(history, oracle):
    for typed in ("", "ab"):
        found = history.suggest(typed, 10, matches=["prefix"], tags=["x", "y"])
        assert pairs(found) == oracle.suggest(typed, 10, ["x", "y"])
        assert [each.data for each in found] == [oracle.entries[each.text].data for each in found]
        first = [text for text, _ in oracle.suggest(typed, 10, ["z"])]
        rest = [text for text, _ in oracle.suggest(typed, 10) if text not in first]
        assert (
            texts(history.suggest(typed, 10, matches="prefix", prefer="z")) == (first + rest)[:10]
        )
    for typed in ("ba ab", "abab"):
        found = [(each.text, each.match) for each in history.suggest(typed, 10, tags="x")]
        assert found == oracle.suggest_all(typed, 10, KINDS, tag="x")


@pytest.mark.usefixtures("small_limits")
@given(first=SETTINGS, steps=st.lists(STEP, min_size=10, max_size=25))
@settings(max_examples=6, phases=[Phase.generate])
def test_any_steps_and_restarts_agree_with_the_oracle(new_url, first, steps):
    oracle = Oracle()

    def answers(history):
        return [[(s.text, s.match) for s in history.suggest(typed, 10)] for typed in PREFIXES]

    with new_url() as url, Autocomplete(url) as follower:
        history = Autocomplete(url)
        history.configure(matches=KINDS, guard=False)  # The counting model covers the guard.
        try:
            for action, argument in [("configure", first), *steps]:
                if action == "reopen":
                    history.close()
                    history = Autocomplete(url)
                elif action in ("rewrite", "trim", "damage"):
                    disturb(history, action)
                else:
                    apply(history, oracle, action, argument)
                expected = [oracle.suggest_all(typed, 10, KINDS) for typed in PREFIXES]
                assert answers(history) == expected
                assert pairs(history.suggest("a", 10, matches=["prefix"])) == oracle.suggest(
                    "a", 10
                )
                check_pages(history, oracle)
                check_tags(history, oracle)
            assert stored(history) == oracle.counts()
            eventually(lambda: answers(follower) == expected)
            eventually(lambda: pairs(follower.suggest("", tags="x")) == oracle.suggest("", 3, "x"))
        finally:
            history.close()


def test_the_contract(url):
    with Autocomplete(url) as history:
        assert history.commit("hello world") == Committed("hello world", 1)
    with Autocomplete(url) as history:
        found = history.suggest("he", limit=3, collection="default")
        assert found == [Suggestion(text="hello world", count=1)]
        assert history.delete("Hello  World") is True
        assert history.delete("hello world") is False
        assert history.suggest("he") == []


def test_deleting_the_leader_promotes_the_fourth(history):
    history.commit_many([(f"pen {n}", n) for n in range(1, 100)])
    history.delete("pen 99")
    assert texts(history.suggest("pen")) == ["pen 98", "pen 97", "pen 96"]


def test_counts_stop_at_the_largest_safe_integer(history):
    history.commit("a", count=2**53 - 2)
    assert history.commit("a", count=5).count == 2**53 - 1
    assert pairs(history.suggest("a")) == [("a", 2**53 - 1)]


@pytest.mark.parametrize(
    "text", ["ΐ" * 256, "ﷺ" * 256, "𐐀" * 256, "닭" * 256, '\'; --%_\\ :x "{}" \U0010ffff']
)
def test_awkward_text_survives_a_restart(url, text):
    with Autocomplete(url) as history:
        history.configure(max_per_visitor=5, min_visitors=1)
        history.commit(text, visitor="ann")
    with Autocomplete(url) as history:
        assert pairs(history.suggest(text[:3])) == [(text, 1)]


def test_collections_are_independent(history):
    history.create_collection("codes", "exact")
    history.commit_many(["Hi ", "hi", "Hi "], "codes")
    assert pairs(history.suggest("H", collection="codes")) == [("Hi ", 2)]
    assert history.suggest("H") == []
    with pytest.raises(ConflictError):
        history.create_collection("codes")
    history.drop_collection("codes")
    for call in (history.suggest, history.commit, history.delete):
        with pytest.raises(UnknownCollectionError, match="collections create codes"):
            call("a", collection="codes")
    history.create_collection("codes")
    assert history.suggest("", collection="codes") == []


@pytest.mark.parametrize(
    "call",
    [
        lambda h: h.suggest("a", limit=0),
        lambda h: h.suggest("a", limit=11),
        lambda h: h.suggest("a", limit=True),
        lambda h: h.suggest(None),
        lambda h: h.suggest("a\0"),
        lambda h: h.suggest("a" * 257),
        lambda h: h.suggest("a", matches=["fuzzy"]),
        lambda h: h.commit("   "),
        lambda h: h.commit("a", count=0),
        lambda h: h.commit("a", count=1.0),
        lambda h: h.commit("a", "no such name"),
        lambda h: h.commit("a", idempotency_key=""),
        lambda h: h.commit_many([("a", 1), ("b\0", 1)]),
        lambda h: h.commit_many(["a"] * 1001),
        lambda h: h.commit_many("abc"),
        lambda h: h.configure(min_visitors=2, min_cuont=2),
        lambda h: h.configure(show_counts=False, min_count=0),
        lambda h: h.configure(matching="exact"),
        lambda h: h.drop_collection("default"),
    ],
)
def test_bad_input_changes_nothing(memory, call):
    before = memory.collections()
    with pytest.raises(InvalidInputError):
        call(memory)
    assert (stored(memory), memory.collections()) == ({}, before)


def test_concurrent_commits_are_merged_and_each_counts_once(history):
    sizes = []
    history.runtime.committer.on_batch.append(sizes.append)

    def commit(_):
        count = history.commit("same").count
        assert history.suggest("sa")[0].count >= count
        return count

    with ThreadPoolExecutor(32) as pool:
        assert sorted(pool.map(commit, range(1000))) == list(range(1, 1001))
    assert max(sizes) > 1


@pytest.mark.slow
def test_an_idempotency_key_counts_once_across_processes_and_restarts(url):
    program = """if True:
        import autocomplete, sys
        with autocomplete.Autocomplete(sys.argv[1]) as history:
            print(flush=True); input()
            print([history.commit("oak", idempotency_key=f"k{n}").count for n in range(20)])"""
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        command = [sys.executable, "-c", program, url]
        both = [stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(2)]
        for process in both:
            process.stdout.readline()
        for process in both:
            process.stdin.write(b"\n")
        assert {process.stdout.read().decode() for process in both} == {f"{[*range(1, 21)]}\n"}
    with Autocomplete(url) as history:
        assert history.commit("oak", idempotency_key="k0").count == 1
        with pytest.raises(ConflictError):
            history.commit("elm", idempotency_key="k0")
        assert stored(history) == {"oak": 20}


def test_a_refused_commit_does_not_harm_those_beside_it(url):
    def commit(text):
        try:
            return history.commit(text).count
        except InvalidInputError:
            return 0

    # Without a cache, only the store can tell that the blank text is empty.
    with Autocomplete(url, collections=[]) as history, ThreadPoolExecutor(16) as pool:
        assert sum(map(bool, pool.map(commit, ["good", "  "] * 50))) == 50
        assert stored(history) == {"good": 50}


def test_a_process_loads_only_the_collections_it_is_told_to(history, url):
    history.create_collection("books")
    history.commit("emma", "books")
    with Autocomplete(url, collections=["books"]) as some:
        assert texts(some.suggest("e", collection="books")) == ["emma"]
        with pytest.raises(UnknownCollectionError, match='"collections" setting'):
            some.suggest("e")


def test_closing_or_dropping_it_leaves_no_thread(url):
    before = set(threading.enumerate())
    with Autocomplete(url) as history:
        history.commit("a")
    with pytest.raises(DatabaseUnavailableError, match="closed"):
        history.commit("a")
    Autocomplete(url).commit("a")
    gc.collect()
    assert set(threading.enumerate()) <= before


def test_a_text_that_folds_to_thousands_of_characters_costs_little(memory):
    memory.configure(matches=KINDS)
    memory.commit("oak desk")
    costly = "\ufdfa" * 253
    tracemalloc.start()
    for number in range(3):
        memory.commit(f"{costly} {number}")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e6
    assert len(memory.suggest(costly)) == 3
    assert memory.suggest(f"x{costly} d") == []  # No tail: the prefix is past the limit.
    memory.block("1")  # Blocks see all of a text.
    assert texts(memory.suggest(costly)) == [f"{costly} 0", f"{costly} 2"]
