"""Catalogues through the Python API: items, picks, and the admin's features on them."""

import io
import json
from functools import partial
from pathlib import Path
from uuid import UUID

import pytest

from autocomplete import Autocomplete, ConflictError, InvalidInputError, seeding
from autocomplete.errors import UnknownItemError
from autocomplete.results import Replaced
from tests.conftest import marked, sql, texts

ITEMS = [
    {
        "id": "P40",
        "text": "Pegasus 40 Men's Running Shoes",
        "count": 9,
        "keywords": ["Nike", "DV-3853"],
        "tags": ["Sport", "Men"],
        "data": {"url": "/p/40"},
    },
    {"id": "S1", "text": "Running Socks", "count": 5, "keywords": ["Acme"], "tags": ["Sport"]},
    {"id": "S2", "text": "Running Socks", "count": 3, "keywords": ["Nike"], "tags": ["Men"]},
    {"id": 7, "text": "Cable DV 3853 for Cameras", "count": 50},
]


def ids(history, typed, **options):
    return [each.id for each in history.suggest(typed, 10, "products", **options)]


def exported(history, collection="products", format="jsonl"):
    history.export(out := io.StringIO(newline=""), collection, format=format)
    return out.getvalue()


@pytest.fixture
def products(history):
    history.create_collection("products", kind="items")
    assert history.put_items(ITEMS, "products") == 4
    return history


@pytest.fixture(params=["overlay", "segment"])
def loaded(request, url, products):
    """The catalogue as the writing process has it, and as one that has just started has it."""
    if request.param == "overlay":
        yield products
    else:
        with Autocomplete(url) as restarted:
            yield restarted


def test_items_match_by_words_in_any_order_across_text_and_keywords(loaded):
    assert ids(loaded, "running") == ["S1", "S2", "P40"]
    assert ids(loaded, "shoes run") == ["P40"]
    assert ids(loaded, "nike runn") == ["P40", "S2"]
    [found] = loaded.suggest("nike shoes", 3, "products")
    assert (found.text, found.count, found.data) == (ITEMS[0]["text"], 9, {"url": "/p/40"})
    assert marked(found) == ["Shoes"]
    assert ids(loaded, "") == ["7", "P40", "S1", "S2"]


@pytest.mark.parametrize("typed", ["DV-3853", "dv 3853", "dv3853"])
def test_a_whole_keyword_puts_its_item_first(loaded, typed):
    assert ids(loaded, typed)[0] == "P40"


@pytest.fixture(params=["overlay", "segment"])
def stocked(request, memory):
    """Makes a catalogue of items that are given as an id, a text, a count and keywords."""

    def stock(*rows, tags=()):
        memory.create_collection("products", kind="items")
        names = "id", "text", "count", "keywords"
        memory.put_items([dict(zip(names, r, strict=True), tags=tags) for r in rows], "products")
        if request.param == "segment":
            memory.configure("products", languages="de")
        return memory

    return stock


def test_a_title_beats_the_keyword_of_however_many_items(stocked):
    straps = [(n, f"Strap {n}", 3, ["Camera"]) for n in range(400)]
    history = stocked(*straps, ("Z", "Zelko Instant Camera", 1, []))
    assert ids(history, "camera")[0] == "Z"


@pytest.mark.parametrize(
    ("keyword", "sharing", "tags"),
    [("Zelko", 1, []), ("500 ml", 1, []), ("42", 1, []), ("PS5", 1, ["PS5"]), ("PS5", 3, [])],
)
def test_a_keyword_that_is_no_identifier_does_not_go_first(stocked, keyword, sharing, tags):
    others = [(n, "Strap", 2, [keyword]) for n in range(sharing)]
    history = stocked(*others, ("Z", f"New {keyword} box", 1, []), tags=tags)
    assert ids(history, keyword)[0] == "Z"


def test_an_identifier_with_the_same_separators_goes_first(stocked):
    rows = [
        ("same", "Washer", 1, ["KT-11-2"]),
        ("same places", "Bolt", 5, ["KT.11.2"]),
        ("other places", "Spring", 50, ["KT-1-12"]),
        ("title", "KT-11-2 adapter", 500, []),
    ]
    history = stocked(*rows)
    assert [each.id for each in history.suggest("кт-11-2", 3, "products")] == [
        "same",
        "same places",
        "other places",
    ]
    assert ids(history, "kt-1-12")[0] == "other places"


def test_a_large_catalogue_fills_its_places_with_compounds(stocked):
    others = [(n, f"Hut {n}", 1, []) for n in range(1000)]
    history = stocked(*others, ("A", "Ledergürtel", 1, []), ("B", "Gürtel aus Leder", 1, []))
    history.configure("products", languages="de")
    assert ids(history, "ledergürtel") == ["A", "B"]


def test_tags_filter_a_catalogue(loaded):
    assert ids(loaded, "run", tags="Men") == ["S2", "P40"]
    assert ids(loaded, "run", tags=["Men", "Sport"]) == ["S1", "S2", "P40"]
    assert ids(loaded, "run", all_tags=["Men", "Sport"]) == ["P40"]
    assert ids(loaded, "run", prefer="Men") == ["S2", "P40", "S1"]
    assert ids(loaded, "run", all_tags=["Men", "unknown"]) == []


def test_tails_and_merging_never_apply(products):
    changed = products.configure("products", matches="prefix,word,typo,tail", merge_similar=True)
    assert changed.settings["matches"] == ["prefix", "word", "typo"]
    assert ids(products, "purple running so") == []
    assert ids(products, "runnign socks") == ["S1", "S2"]


def test_picks_survive_a_rename_and_a_replacement(products):
    for _ in range(3):
        picked = products.record_pick("S2", "products")
    assert (picked.text, picked.count) == ("Running Socks", 6)
    renamed = [
        *ITEMS[:2],
        {"id": "S2", "text": "Running Tights", "count": 4},
        {"id": 8, "text": "x"},
    ]
    assert products.replace_items(renamed, "products") == Replaced(1, 1, 1, 2)
    assert [(s.id, s.text, s.count) for s in products.suggest("running", 1, "products")] == [
        ("S2", "Running Tights", 7)
    ]
    assert ids(products, "socks") == ["S1"]
    assert ids(products, "nike") == ["P40"]


def test_an_unchanged_replacement_writes_nothing(products, url):
    written = "SELECT key, change_number FROM autocomplete_sentences ORDER BY key"
    before = sql(url, written)
    assert products.replace_items(iter(ITEMS), "products") == Replaced(0, 0, 0, 4)
    assert products.put_items(ITEMS, "products") == 0
    assert sql(url, written) == before


@pytest.mark.parametrize("kept", [0, 1])
def test_an_empty_or_halved_replacement_needs_force(products, kept):
    with pytest.raises(InvalidInputError, match="force"):
        products.replace_items(ITEMS[:kept], "products")
    assert len(ids(products, "")) == 4
    assert products.replace_items(ITEMS[:kept], "products", force=True).removed == 4 - kept


def test_a_hidden_item_keeps_its_picks(products):
    products.record_pick("S1", "products")
    products.pin("S1", "products")
    products.put_items([ITEMS[1] | {"hidden": True}], "products")
    assert ids(products, "socks") == ["S2"]
    products.put_items([ITEMS[1]], "products")
    assert products.suggest("socks", 1, "products")[0].count == 6


def test_picks_obey_the_visitor_cap_and_are_forgotten(products):
    products.configure("products", max_per_visitor=2)
    assert [products.record_pick(7, "products", user="ann").count for _ in "123"] == [51, 52, 52]
    [held] = products.visitor_data("ann", "products")[0].sentences
    assert (held.id, held.count) == ("7", 2)
    assert products.forget("ann", "products") == 1
    assert products.suggest("cable", 1, "products")[0].count == 50


def test_a_pick_with_a_key_counts_once(products):
    counts = [products.record_pick(7, "products", idempotency_key="k").count for _ in "12"]
    assert counts == [51, 51]


def test_nothing_but_putting_makes_an_item(products):
    before = exported(products)
    for unknown in (
        lambda: products.record_pick("nope", "products"),
        lambda: products.pin("nope", "products"),
        lambda: products.set_count("nope", 3, "products"),
    ):
        with pytest.raises(UnknownItemError):
            unknown()
    for refused in (
        lambda: products.commit("S1", "products"),
        lambda: products.commit_many(["new thing"], "products"),
        lambda: products.replace_source("a", {"new thing": 1}, "products"),
    ):
        with pytest.raises(InvalidInputError, match="is a catalogue"):
            refused()
    assert exported(products) == before


def test_searches_take_no_items_and_the_kind_is_fixed(products):
    for refused in (
        lambda: products.put_items(ITEMS),
        lambda: products.remove_items(["S1"]),
        lambda: products.record_pick("S1"),
    ):
        with pytest.raises(InvalidInputError, match="--kind items"):
            refused()
    with pytest.raises(InvalidInputError, match="chosen when it is made"):
        products.configure("products", kind="searches")
    assert [each.kind for each in products.collections()] == ["searches", "items"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"text": "Lamp"}, "Item 2: The id is missing"),
        ({"id": "L"}, "Item 2: The text is missing"),
        ({"id": "new", "text": "Lamp"}, "Item 2: the id .new. was used before, at item 1"),
        ({"id": "x" * 256, "text": "Lamp"}, "1 to 255"),
        ({"id": "a\0", "text": "Lamp"}, "printable"),
        ({"id": True, "text": "Lamp"}, "whole number"),
        ({"id": "L", "text": "Lamp", "keywords": list(range(201))}, "at most 200 keywords"),
        ({"id": "L", "text": "Lamp", "keywords": ["x" * 101]}, "100 characters"),
        ({"id": "L", "text": "Lamp", "count": -1}, "count"),
        ({"id": "L", "text": "Lamp", "keyword": "x"}, "keywords"),
        ("Lamp", "Give a mapping"),
    ],
)
def test_a_bad_item_is_named_and_changes_nothing(memory, bad, cause):
    memory.create_collection("products", kind="items")
    for write in (memory.put_items, memory.replace_items):
        with pytest.raises(InvalidInputError, match=cause):
            write([{"id": "new", "text": "Rug"}, bad], "products")
    assert exported(memory) == ""


def test_ids_are_texts_whose_case_matters(products):
    given = ["s1", UUID(int=1), "ü/1"]
    products.put_items([{"id": each, "text": "Rug"} for each in given], "products")
    assert sorted(ids(products, "rug")) == sorted(map(str, given))
    assert products.remove_items([*given, "absent"], "products") == 3
    assert products.remove_items(7, "products") == 1
    assert ids(products, "") == ["P40", "S1", "S2"]


def test_blocks_pins_and_explain_work_on_items(products):
    products.pin("S2", "products")
    assert ids(products, "running") == ["S2", "S1", "P40"]
    assert products.explain("S1", "products", prefix="running").place == 2
    assert products.explain("Cable DV 3853 for Cameras", "products").sentence.id == "7"
    with pytest.raises(InvalidInputError, match="2 items have this text"):
        products.explain("running socks", "products")
    assert products.block("socks", "products").hides == 2
    assert ids(products, "running") == ["P40"]
    assert products.explain("S1", "products").block.text == "socks"
    products.unblock("socks", "products")
    assert len(ids(products, "running")) == 3


def test_an_edit_never_takes_an_id_for_another_items_text(products):
    products.put_items([{"id": "B-1", "text": "1984"}], "products")
    before = products.sentences("products").sentences
    assert not products.delete("1984", "products")
    assert not products.set_data("1984", {"url": "/a"}, "products")
    for edit in (products.pin, partial(products.set_count, count=9)):
        with pytest.raises(InvalidInputError, match="no such item"):
            edit("1984", collection="products")
    with pytest.raises(ConflictError):
        products.edit("1984", "products", pin=True)
    assert products.sentences("products").sentences == before


def test_an_admin_finds_items_by_text_id_or_keyword(products):
    def found(search):
        return [each.id for each in products.sentences("products", search=search).sentences]

    assert (found("socks"), found("p40"), found("acme")) == (["S1", "S2"], ["P40"], ["S1"])


def test_pruning_never_removes_an_item(products):
    products.record_pick("S1", "products")
    products.configure("products", max_sentences=1)
    assert products.prune("products") == 0
    assert len(ids(products, "")) == 4


@pytest.mark.parametrize("format", ["jsonl", "csv", "tsv"])
def test_an_export_is_read_back_whole(products, format):
    odd = {"id": "=1", "text": '=HYPERLINK("x")', "keywords": ["a, b"], "hidden": True}
    products.put_items([odd], "products")
    products.record_pick("S1", "products")
    products.pin("S2", "products")
    written = exported(products, format=format)
    assert format == "jsonl" or '"=' not in written
    Path(f"items.{format}").write_text(written, newline="")
    products.create_collection("copy", kind="items")
    products.import_file(f"items.{format}", "copy")
    assert exported(products, "copy", format) == written
    assert products.import_file(f"items.{format}", "products").replaced == Replaced(0, 0, 0, 5)


def test_a_migration_puts_replaces_and_removes_items(engine, url):
    Path("more.jsonl").write_text("\n".join(map(json.dumps, ITEMS[1:])))
    with engine.begin() as bind:
        seeding.upgrade_schema(bind)
        seeding.put_items(bind, ITEMS[:2], "products")
        seeding.replace_items(bind, "more.jsonl", "products")
        seeding.remove_items(bind, [7], "products")
        seeding.pin(bind, "S2", "products")
    with pytest.raises(ZeroDivisionError), engine.begin() as bind:
        seeding.put_items(bind, [{"id": "R", "text": "Running Rug"}], "products")
        raise ZeroDivisionError
    with Autocomplete(url) as history:
        assert ids(history, "") == ["S2", "S1"]


def test_sections_answer_several_collections_with_their_own_limits(products):
    products.commit_many(["running shoes", "running", "rug"])
    found = products.suggest_sections("run", {"products": 1, "default": 2})
    assert [(name, texts(own)) for name, own in found.items()] == [
        ("products", ["Running Socks"]),
        ("default", ["running", "running shoes"]),
    ]
    for bad in ({}, {f"c{n}": 1 for n in range(9)}, ["default"]):
        with pytest.raises(InvalidInputError, match="1 to 8 sections"):
            products.suggest_sections("run", bad)


def test_top_tags_are_those_that_passed_the_thresholds(memory):
    memory.configure(min_count=2)
    for tag, count in {"Sport": 3, "Sale": 5, "Secret": 1, "Men": 2}.items():
        memory.commit("running shoes", count=count, tags=tag)
    memory.commit("running socks", count=20, tags="Sport")
    assert memory.suggest("running sh")[0].tags == []
    assert memory.suggest("running sh", top_tags=2)[0].tags == ["sale", "sport"]
    assert memory.suggest("running sh", top_tags=9)[0].tags == ["sale", "sport", "men"]
    assert texts(memory.suggest("run", all_tags="Sport")) == ["running socks", "running shoes"]
    assert texts(memory.suggest("run", all_tags="Sport,Men")) == ["running shoes"]
    assert memory.suggest("run", all_tags="Sport,Secret") == []
