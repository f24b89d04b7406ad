import pytest

from autocomplete.core import checkpoints, collection_rows, feed
from autocomplete.core.collection_rows import FeedPosition
from autocomplete.db.deadline import Deadline
from autocomplete.features.editing import edits


@pytest.fixture
def runtime(open_):
    return open_(collections=[])


def position(runtime):
    with runtime.database.read() as tx:
        return collection_rows.one(tx, "default").position


def since(runtime, cursor, later=()):
    with runtime.database.read() as tx:
        if feed.changes_after(tx, "default", cursor, later) is None:
            return None
        pages = feed.rows_after(tx, "default", cursor.number)
        return [(row.key, row.learned) for rows in pages for row in rows]


def trim(runtime, clock):
    clock.now += 601
    runtime.housekeeper.tidy()


def checkpoint(runtime):
    made = position(runtime)
    runtime.database.write(lambda tx: checkpoints.make(tx, "default", made), Deadline(5))
    return made


def test_it_gives_each_changed_row_once_as_it_is_now(runtime):
    runtime.commit("old", "gone")
    cursor = position(runtime)
    runtime.commit("oak")
    runtime.edit(edits.delete, text="gone")
    runtime.commit("oak", times=2)
    assert since(runtime, cursor) == [("gone", 0), ("oak", 3)]


def test_pages_lose_no_row_of_a_change_that_straddles_them(runtime):
    cursor = position(runtime)
    for size in (3000, 3000, 6000, 1):
        start = len(since(runtime, cursor))
        runtime.edit(edits.set_seeds, rows=[(f"row {n}", 1) for n in range(start, start + size)])
    keys = [key for key, _ in since(runtime, cursor)]
    assert len(keys) == len(set(keys)) == 12_001


def test_a_position_from_another_history_is_unknown(runtime):
    runtime.commit("oak")
    here = position(runtime)
    assert since(runtime, here) == []
    assert since(runtime, FeedPosition(here.number, here.id + 1)) is None
    assert since(runtime, here, [FeedPosition(here.number + 1, 7)]) is None


def test_the_feed_reaches_back_for_its_retention(runtime, clock):
    cursor = position(runtime)
    runtime.commit("oak")
    clock.now += 599
    runtime.housekeeper.tidy()
    assert since(runtime, cursor) == [("oak", 1)]
    trim(runtime, clock)
    assert since(runtime, cursor) is None


def test_a_checkpoint_lasts_until_a_later_tombstone_is_trimmed(runtime, clock):
    runtime.commit("early", "late")
    runtime.edit(edits.delete, text="early")
    cursor = checkpoint(runtime)
    for count in (1, 2):
        runtime.commit("oak")
        trim(runtime, clock)
        assert since(runtime, cursor) == [("oak", count)]
    runtime.edit(edits.delete, text="late")
    assert since(runtime, cursor) == [("oak", 2), ("late", 0)]
    trim(runtime, clock)
    assert since(runtime, cursor) is None
