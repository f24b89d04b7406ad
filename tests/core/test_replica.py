"""One collection in two processes, a step at a time."""

import threading
from pathlib import Path

import pytest
from sqlalchemy import event

from autocomplete.core import collection_rows, lifecycle
from autocomplete.features.blocks import lists
from autocomplete.features.editing import edits
from autocomplete.results import Block
from tests.support import backups

FULL = 42  # What the small limits allow in the overlay of a small segment.


def seeds(size, word="row"):
    return [(f"{word} {number}", number + 1) for number in range(size)]


def test_another_process_shows_a_change_at_its_next_poll(open_):
    one, two = open_(), open_()
    one.commit("oak", "elm")
    one.edit(edits.delete, text="elm")
    assert (one.suggest(), two.suggest()) == ([("oak", 1)], [])
    two.follower.poll()
    assert two.suggest() == [("oak", 1)]


def test_an_older_row_from_the_feed_does_not_undo_an_own_write(open_):
    one, two = open_(), open_()
    two.commit("oak")
    replica = one.replica()
    own = replica.own_positions()
    with one.database.read() as tx:
        collection_row = collection_rows.one(tx, "default")
        one.commit("oak")
        replica.catch_up(tx, collection_row, own)
    assert one.suggest() == [("oak", 2)]


def test_its_own_commits_are_not_read_back(open_):
    runtime, statements = open_(), []
    runtime.commit("oak")
    runtime.follower.poll()
    runtime.commit("oak")
    runtime.commit("oak")
    event.listen(runtime.database.engine, "before_cursor_execute", lambda *_: statements.append(1))
    runtime.follower.poll()
    assert (len(statements), runtime.replica().position.number) == (1, 3)


def test_an_own_commit_does_not_hide_a_restore_that_came_before_it(open_):
    runtime, other = open_(), open_(collections=[])
    url = str(runtime.database.engine.url)
    backups.dump(url, Path("backup"))
    runtime.commit("lost")
    runtime.follower.poll()
    backups.restore(url, Path("backup"))
    other.commit("kept")
    runtime.commit("own")
    runtime.step()
    assert runtime.suggest() == [("kept", 1), ("own", 1)]


def test_rules_apply_before_the_next_segment(open_):
    one, two = open_(), open_()
    one.commit("bad oak", "bäd elm", "rare", *(text for text, _ in seeds(5)))
    one.commit("bad oak", "bäd elm", "fir")
    one.commit("fir")
    two.step()
    for change, arguments, expected in [
        (lifecycle.configure, {"values": {"min_count": 2}}, ["bäd elm", "bad oak", "fir"]),
        (lists.set_blocks, {"blocks": [Block("bad", False)], "blocked": True}, ["fir"]),
        (
            lists.set_blocks,
            {"blocks": [Block("bad", False)], "blocked": False},
            ["bäd elm", "bad oak", "fir"],
        ),
    ]:
        one.edit(change, **arguments)
        before = two.replica()
        two.follower.poll()
        assert two.replica() is before
        assert two.suggest() == one.suggest() == [(text, 2) for text in expected]
        two.follower.refresh_segments()
        assert two.replica() is not before
        assert two.suggest() == one.suggest()


def test_a_full_overlay_leaves_bulk_changes_to_the_next_segment_but_hides_at_once(open_):
    writer, runtime = open_(collections=[]), open_()
    runtime.commit("gone")
    writer.edit(edits.set_seeds, rows=seeds(500))
    writer.edit(edits.delete, text="gone")
    writer.commit("live")
    runtime.follower.poll()
    assert runtime.replica().index.changes <= FULL + 1
    assert (runtime.suggest("go"), runtime.suggest("li")) == ([], [("live", 1)])
    runtime.follower.refresh_segments()
    assert runtime.suggest("row")[0] == ("row 499", 500)
    assert runtime.replica().index.changes == 0


def test_an_own_bulk_change_is_shown_on_return_all_the_same(open_):
    runtime = open_()
    for word in ("a", "b"):
        runtime.edit(edits.set_seeds, rows=seeds(100, word))
        assert runtime.suggest(word)[0] == (f"{word} 99", 100)


def test_the_overlay_stays_bounded_while_no_segment_comes(open_):
    writer, runtime = open_(collections=[]), open_()
    for start in range(0, 300, 30):
        writer.commit(*(f"row {number}" for number in range(start, start + 30)))
        runtime.follower.poll()
    assert runtime.replica().index.changes == 2 * FULL
    runtime.follower.refresh_segments()
    assert len(runtime.replica().index) == 300


def with_a_segment(open_, size, **limits):
    """Return a writer, and a process whose segment holds that many sentences."""
    writer = open_(collections=[])
    writer.edit(edits.set_seeds, rows=seeds(size))
    return writer, open_(limits=limits)


@pytest.mark.parametrize("own", [True, False])
def test_commits_show_at_once_while_their_rebuild_is_put_off(open_, clock, own):
    writer, runtime = with_a_segment(open_, 4000)  # The delay is three seconds.
    before = runtime.replica()
    for word in ("oak", "elm", "fir"):
        (runtime if own else writer).commit(*(text for text, _ in seeds(200, word)))
        runtime.step()
        assert runtime.replica() is before
        assert runtime.suggest(f"{word} 199") == [(f"{word} 199", 1)]
        clock.now += 1
    assert open_().suggest("fir 199") == [("fir 199", 1)]
    runtime.step()  # Nothing more was written.
    assert (runtime.replica().index.segment_size, runtime.replica().index.changes) == (4600, 0)


def test_commits_beyond_their_allowance_get_a_segment_at_once(open_):
    writer, runtime = with_a_segment(open_, 200, most_commit_allowance=50)
    for word, size, changes in [("oak", 50, 50), ("elm", 2, 0)]:
        writer.commit(*(text for text, _ in seeds(size, word)))
        runtime.step()
        assert runtime.replica().index.changes == changes


def test_a_rebuild_that_is_put_off_makes_no_bulk_change_wait(open_):
    writer, runtime = with_a_segment(open_, 200)
    writer.commit(*(text for text, _ in seeds(150, "oak")))
    writer.edit(edits.set_seeds, rows=seeds(20, "elm"))
    runtime.follower.poll()
    assert runtime.suggest("elm")[0] == ("elm 19", 20)


def test_a_block_of_very_many_leaks_no_tail(open_):
    writer, runtime = open_(collections=[]), open_()
    writer.edit(lifecycle.configure, values={"matches": "prefix,tail"})
    writer.edit(edits.set_seeds, rows=[*seeds(200, "bad thing"), ("good thought", 1)])
    runtime.step()
    writer.edit(lists.set_blocks, blocks=[Block("bad", False)], blocked=True)
    runtime.follower.poll()
    assert runtime.suggest("my thi") == []
    runtime.follower.refresh_segments()
    assert runtime.suggest("my tho") == [("my thought", None)]


def test_a_commit_during_a_build_is_shown_and_survives_the_switch(open_):
    runtime = open_()
    runtime.edit(edits.set_seeds, rows=seeds(9))
    build = runtime.segments.build

    def build_then_commit(name):
        built = build(name)
        runtime.commit("late")
        runtime.edit(edits.delete, text="row 0")
        assert runtime.suggest("la") == [("late", 1)]
        return built

    runtime.segments.build = build_then_commit
    runtime.step()
    assert runtime.replica().stamp
    assert (runtime.suggest("la"), runtime.suggest("row 0")) == ([("late", 1)], [])


def test_one_that_fell_behind_the_feed_answers_until_it_is_replaced(open_, clock):
    writer, runtime = open_(collections=[]), open_()
    runtime.commit("gone", "kept")
    runtime.step()
    writer.edit(edits.delete, text="gone")
    clock.now += 601
    writer.housekeeper.tidy()
    runtime.follower.poll()
    assert runtime.replica().needs_reload and len(runtime.suggest()) == 2
    runtime.follower.refresh_segments()
    assert runtime.suggest() == [("kept", 1)]


def test_a_build_that_missed_a_deletion_does_not_bring_the_sentence_back(open_, clock):
    writer, runtime = open_(collections=[]), open_()
    runtime.commit("gone", "kept")
    runtime.edit(lists.set_blocks, blocks=[Block("spam", False)], blocked=True)
    build = runtime.segments.build

    def build_across_a_freeze(name):
        runtime.segments.build, built = build, build(name)
        writer.edit(edits.delete, text="gone")
        clock.now += 601
        writer.housekeeper.tidy()
        runtime.follower.poll(after_thaw=True)
        return built

    runtime.segments.build = build_across_a_freeze
    runtime.step()
    assert runtime.segments.build is build
    assert runtime.suggest() == [("kept", 1)]


def test_the_poll_after_a_thaw_waits_for_a_thread_that_is_following(open_):
    writer, runtime = open_(collections=[]), open_()
    runtime.commit("gone", "kept")
    writer.edit(edits.delete, text="gone")
    following = runtime.registry.loaders["default"]._follow_lock
    following.acquire()
    threading.Timer(0.1, following.release).start()
    runtime.follower.poll(after_thaw=True)
    assert runtime.suggest() == [("kept", 1)]
