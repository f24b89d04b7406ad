"""Copying a collection with its rules, and taking an import back."""

from pathlib import Path

import pytest

from autocomplete import ConflictError, InvalidInputError
from tests.conftest import stored, texts


def copy_of(history, collection="default"):
    with Path("copy.jsonl").open("w", encoding="utf-8") as out:
        history.export(out, collection, format="copy")
    return "copy.jsonl"


def test_a_copy_suggests_the_same(history):
    history.configure(min_count=2, matches="prefix,word")
    history.commit_many({"oak sofa": 5, "oak gun": 9, "oak glue gun": 4, "oak typo": 1}, tags="a")
    history.block("gun")
    history.allow("glue gun")
    history.set_synonyms([["sofa", "couch"]])
    history.pin("oak sale")
    history.set_data("oak sofa", {"url": "/sofa"})
    history.create_collection("other")
    history.block("its own", "other")
    assert history.import_file(copy_of(history), "other", dry_run=True).added == 5
    assert texts(history.blocks("other")) == ["its own"]
    history.import_file("copy.jsonl", "other")
    assert texts(history.suggest("oak", 9, "other")) == ["oak sale", "oak sofa", "oak glue gun"]
    for typed, tags in (("oak", None), ("couch", None), ("oak", "a")):
        assert history.suggest(typed, 9, "other", tags=tags) == history.suggest(typed, 9, tags=tags)
    assert texts(history.blocks("other")) == ["gun", "its own"]


def test_a_catalogue_is_copied_only_into_a_catalogue(history):
    for name in ("products", "other"):
        history.create_collection(name, kind="items")
    history.put_items([{"id": 1, "text": "Oak desk"}, {"id": 2, "text": "Oak gun"}], "products")
    history.block("gun", "products")
    with pytest.raises(InvalidInputError):
        history.import_file(copy_of(history, "products"))
    history.import_file("copy.jsonl", "other")
    assert (texts(history.suggest("oak", 9, "other")), history.blocks()) == (["Oak desk"], [])


def test_a_copy_with_a_bad_row_changes_no_rule(history):
    history.commit("oak")
    history.block("gun")
    history.create_collection("other")
    path = Path(copy_of(history))
    path.write_text(path.read_text() + '{"text": "elm", "count": "many"}\n')
    with pytest.raises(InvalidInputError):
        history.import_file(path, "other")
    assert (history.blocks("other"), stored(history, "other")) == ([], {})


def test_the_same_rows_with_other_line_ends_warn_and_can_be_taken_back(history):
    Path("unix.csv").write_bytes(b"query,count\noak,5\nelm,2\n")
    Path("dos.csv").write_bytes(b"query,count\r\noak,5\r\nelm,2\r\n")
    assert history.import_file("unix.csv").warning is None
    assert "2 of the file's 2" in history.import_file("dos.csv", dry_run=True).warning
    assert "doubles" in history.import_file("dos.csv").warning
    history.commit("oak")
    assert history.import_file("dos.csv", undo=True, dry_run=True).taken_back == 2
    assert stored(history) == {"oak": 11, "elm": 4}
    assert history.import_file("dos.csv", undo=True).taken_back == 2
    assert stored(history) == {"oak": 6, "elm": 2}
    with pytest.raises(ConflictError, match="not in this collection"):
        history.import_file("dos.csv", undo=True)
    assert not history.import_file("dos.csv").already_imported


def test_taking_back_a_collections_own_export_keeps_its_pins_and_data(history):
    history.commit("oak", count=3, tags="wood")
    history.edit("oak", data={"url": "/oak"}, pin=True)
    before = history.sentences().sentences
    assert history.import_file(copy_of(history)).warning
    history.import_file("copy.jsonl", undo=True)
    assert history.sentences().sentences == before


def test_the_command_takes_an_import_back(cli):
    Path("a.txt").write_text("oak\n")
    cli("import", "a.txt")
    assert "took back the counts of 1 row" in cli("import", "a.txt", "--undo")
    assert cli("suggest", "o") == ""


def test_a_copy_neither_loosens_nor_prunes_a_collection_that_has_sentences(history):
    loose = {"max_sentences": 1, "min_visitors": 2, "guard": False, "visitor_days": 1}
    history.create_collection("products", kind="items")
    history.create_collection("staging", "exact", min_count=2, matches="prefix,word", **loose)
    history.configure("staging", phrases_from="products")
    history.set_count("Elm", 3, "staging")
    history.allow("oak gun", "staging")
    history.commit_many([("oak", 1, "ann"), ("oak", 1, "bob"), ("oak gun", 5), ("ash", 5)])
    history.block("gun")
    before = history.collections()[0].settings
    seen = history.import_file(copy_of(history, "staging"), dry_run=True).notes
    assert history.import_file("copy.jsonl").notes == seen
    assert history.collections()[0].settings == before | {
        "min_count": 2,
        "matches": ["prefix", "word"],
    }
    assert (history.prune(), texts(history.suggest("", 9))) == (0, ["ash", "Elm"])
    for left_out in (*loose, "phrases_from", "allowed words"):
        assert left_out in seen[1]
    assert 'matching="exact"' in seen[2]


def test_a_newer_copy_with_the_same_sentences_brings_its_new_rules(history):
    history.commit("gun shop")
    history.create_collection("live")
    history.import_file(copy_of(history), "live")
    assert history.import_file("copy.jsonl", "live").already_imported
    history.block("gun")
    assert not history.import_file(copy_of(history), "live", dry_run=True).already_imported
    assert not history.import_file("copy.jsonl", "live").already_imported
    assert (history.suggest("g", collection="live"), stored(history, "live")) == (
        [],
        {"gun shop": 1},
    )
