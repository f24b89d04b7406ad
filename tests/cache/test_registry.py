"""Few collections, and many."""

import pytest
from sqlalchemy import event

from autocomplete import AutocompleteError, UnknownCollectionError
from tests.conftest import sql

MANY = [f"c{number}" for number in range(12)]


def filled(runtime, names):
    runtime.create(*names)
    for name in names:
        runtime.commit(name, collection=name)
    return runtime


def statements(runtime):
    seen = []
    event.listen(runtime.database.engine, "before_cursor_execute", lambda *a: seen.append(a[2]))
    return seen


def test_a_few_are_loaded_from_the_start_and_for_good(open_):
    writer = filled(open_(collections=[]), ["a"])
    runtime = open_(limits={"idle_seconds": 0})
    filled(writer, ["b"])
    for _ in range(3):
        runtime.step()
    assert set(runtime.registry.replicas) == {"default", "a", "b"}
    seen = statements(runtime)
    with pytest.raises(UnknownCollectionError):
        runtime.suggest(collection="nope")
    assert (runtime.suggest(collection="b"), seen) == ([("b", 1)], [])


def test_many_are_loaded_on_demand_and_unloaded_when_idle(open_):
    writer = filled(open_(collections=[]), MANY)
    runtime = open_(limits={"idle_seconds": 0})
    assert runtime.registry.replicas == {}
    assert runtime.suggest(collection="c1") == [("c1", 1)]
    for _ in range(3):
        assert runtime.suggest(collection="c2") == [("c2", 1)]
        runtime.step()
    assert set(runtime.registry.replicas) == {"c2"}
    writer.commit("c1", collection="c1")
    assert runtime.commit("c1", collection="c1")[0].count == 3
    assert runtime.suggest(collection="c1") == [("c1", 3)]
    with pytest.raises(UnknownCollectionError):
        runtime.suggest(collection="nope")
    assert set(runtime.registry.loaders) == {"c1", "c2"}


def test_those_that_are_named_are_loaded_however_many(open_):
    filled(open_(collections=[]), MANY)
    assert set(open_(collections=[*MANY, "missing"]).registry.replicas) == set(MANY)


def test_among_many_a_change_shows_at_the_next_poll_or_in_its_turn(open_, clock):
    writer, runtime = filled(open_(collections=[]), MANY), open_()
    for name in MANY:
        runtime.replica(name)
    clock.now += 60
    for name in MANY[:5]:
        writer.commit(name, collection=name)
        runtime.follower.poll()
        assert runtime.suggest(collection=name) == [(name, 2)]
    writer.commit("c9", collection="c9")
    writer.writer.drop("c8")
    clock.now += 60  # As if the writer's clock were slow.
    for _ in range(8):
        runtime.follower.poll()
    assert runtime.suggest(collection="c9") == [("c9", 2)]
    assert "c8" not in runtime.registry.replicas


def test_one_that_cannot_be_loaded_stops_no_other(open_, caplog):
    writer = filled(open_(collections=[]), ["broken"])
    sql(str(writer.database.engine.url), "UPDATE autocomplete_sentences SET seeded = 'x'")
    runtime = open_()
    writer.commit("oak")
    runtime.step()
    assert runtime.suggest() == [("oak", 1)]
    assert 'The collection "broken"' in caplog.text
    with pytest.raises(AutocompleteError, match="Cannot load"):
        runtime.suggest(collection="broken")


def test_idle_collections_need_no_housekeeping_until_their_feed_expires(open_, clock):
    runtime = filled(open_(collections=[]), MANY)
    seen = statements(runtime)

    def writes(seconds_later):
        clock.now += seconds_later
        seen.clear()
        runtime.housekeeper.tidy()
        return sum(statement.startswith("UPDATE") for statement in seen)

    assert [bool(writes(seconds)) for seconds in (5, 300, 300, 300, 9000)] == [
        False,
        False,
        True,
        False,
        False,
    ]
