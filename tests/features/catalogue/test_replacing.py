"""A replacement leaves exactly one file's items, and a bad row costs its item nothing."""

from pathlib import Path

import pytest

from autocomplete import Autocomplete, ConflictError
from tests.conftest import sql, stored


@pytest.mark.parametrize("into", [{"replace": True}, {"source": "feed"}])
def test_of_two_overlapping_replacements_one_stops(history, url, into):
    history.create_collection("c", kind="items" if "replace" in into else "searches")
    for name, ids in (("a", range(1500)), ("b", range(100, 1600))):
        Path(name).write_text("id,title\n" + "".join(f"i{n:05},{name} {n}\n" for n in ids))
    options = into | {"text_column": "title", "force": True}
    waiting = ["b"]

    def overtake(stage, done, total):
        if stage == "writing" and waiting:
            with Autocomplete(url) as other:
                other.import_file(waiting.pop(), "c", **options)

    with pytest.raises(ConflictError, match="Somebody else has replaced"):
        history.import_file("a", "c", progress=overtake, **options)
    alive = sql(url, "SELECT coalesce(text, key) FROM autocomplete_sentences WHERE seeded > 0")
    assert {text for (text,) in alive} == {f"b {n}" for n in range(100, 1600)}


def test_a_skipped_row_leaves_its_item_alone(history):
    history.create_collection("c", kind="items")
    Path("a.csv").write_text("sku,title,sales\n1,a,1\n2,b,2\n3,c,3\n4,d,4\n")
    history.import_file("a.csv", "c", replace=True)
    history.record_pick("2", "c")
    history.pin("2", "c")
    Path("a.csv").write_text("sku,title,sales\n1,a,9\n2,b,x\n3,c,3\n")
    assert history.import_file("a.csv", "c", replace=True, skip_bad_rows=True).replaced.removed == 1
    assert stored(history, "c") == {"a": 9, "b": 3, "c": 3}
    assert history.suggest("", 1, "c")[0].id == "2"
