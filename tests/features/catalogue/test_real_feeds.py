"""Feeds as shops really export them: with drafts, faults, translations and odd separators."""

import json
from pathlib import Path

import pytest

from autocomplete import InvalidInputError
from autocomplete.features.catalogue import departments
from tests.conftest import SAMPLES

EXPECTED = json.loads((SAMPLES / "feeds-2" / "expected.json").read_text())
RSS = '<rss xmlns:g="http://base.google.com/ns/1.0"><channel>{}</channel></rss>'
WOO = "ID,Type,SKU,Name,Published,Visibility in catalog,Parent,Attribute 1 value(s)\n"
MAGENTO = "sku,product_online,name,visibility,categories,configurable_variations\n"
SHOPIFY = "Handle,Title,Option1 Value,Published,Status\n"


def exported(on_products):
    return {each["id"]: each for each in map(json.loads, on_products("export").splitlines())}


@pytest.fixture
def load(on_products):
    def replace_items(text, *options, fails=False):
        Path("feed").write_text(text)
        said = on_products("replace-items", "feed", *options, fails=fails)
        return said if fails else exported(on_products)

    return replace_items


@pytest.mark.parametrize("name", EXPECTED)
def test_the_samples(on_products, name):
    case = EXPECTED[name]
    command = case["command"], SAMPLES / "feeds-2" / name, *case["args"]
    if case.get("may_refuse"):
        assert "to English" in on_products(*command, fails=True)
        return
    on_products(*command)
    found = exported(on_products)
    assert {id_: each["text"] for id_, each in found.items()} == case["items"]
    for id_, data in case.get("data", {}).items():
        assert found[id_]["data"].items() >= data.items()
    for typed, ids in case.get("finds", {}).items():
        assert on_products("suggest", typed).splitlines() == [case["items"][id_] for id_ in ids]


@pytest.mark.parametrize(
    "feed",
    [
        SHOPIFY + "ring,Ring,Gold,true,active\nring,,Silver,,\n",
        WOO + '1,variable,R,Ring,1,visible,,"Gold, Silver"\n2,variation,,Ring,1,visible,R,\n',
        WOO
        + "1,variable-subscription,R,Ring,1,visible,,\n2,subscription_variation,,R,1,,R,Silver\n",
        MAGENTO + 'S,1,R,1,,\nR,1,Ring,4,,"sku=S,size=1,5 cm,color=Silver|sku=G,color=Gold"\n',
        "handleId,fieldType,name,productOptionDescription1\nr,Product,Ring,\nr,Variant,,#ccc:Silver",
        "handle,fieldType,name,productOptionChoices1\nr,PRODUCT,Ring,Gold;Silver\nr,MEDIA,,\n",
        "id\titem_group_id\ttitle\tcolor\n1\tr\tRing\tGold\n2\tr\tRing\tBlack/Silver\n",
        "id\titem_group_id\ttitle\n1\tr\tRing - Gold\n2\tr\tRing - Silver\n",
        "id\titem_group_id\ttitle\tvariant_option\n1\tr\tRing\tmetal:Silver,size:7\n",
        RSS.format(
            "<item><g:id>1</g:id><title>Ring</title><g:variant_option><g:name>metal</g:name>"
            "<g:value>Silver</g:value></g:variant_option></item>"
        ),
    ],
)
def test_a_variants_option_finds_its_product(load, on_products, feed):
    assert len(load(feed)) == 1
    assert on_products("suggest", "silver ring") == "Ring\n"
    assert on_products("suggest", "metal") == ""


@pytest.mark.parametrize(
    "feed",
    [
        "id,name,status\n1,Desk,publish\n2,Secret,draft\n",
        "id,name,Is Active\n1,Desk,Yes\n2,Secret,0\n",
        "id,name,discontinued\n1,Desk,\n2,Secret,TRUE\n",
        "id;Name;Aktiv\n1;Desk;WAHR\n2;Secret;FALSCH\n",
        '[{"id": 1, "name": "Desk", "visible": true}, {"id": 2, "name": "S", "visible": false}]',
        "id,name,type,catalog_visibility\n1,Desk,simple,visible\n2,Secret,simple,hidden\n",
        SHOPIFY + "1,Desk,A,WAHR,active\n2,Secret,A,FALSCH,active\n",
        "Handle,Title,Variant SKU,Status (product.metafields.custom.status),Status\n"
        "1,Desk,D,Refurbished,active\n2,Secret,S,active,draft\n",
        "Handle,Title,Variant SKU,Status (product.metafields.custom.status)\n1,Desk,D,draft\n",
        MAGENTO + '1,1,Desk,"Katalog, Suche",,\n2,1,S,Katalog,,\n3,1,S,Einzeln nicht sichtbar,,\n',
        MAGENTO + '1,1,Desk,Zoeken,,\n2,2,Secret,"Catalogus, Zoeken",,\n',
        "id\ttitle\tavailability\tstatus\n1\tDesk\tin stock\tactive\n2\tS\tin stock\tarchived\n",
        WOO + "1,simple,D,Desk,1,visible,,\n2,variation,H,Hat - Red,1,visible,,\n",
        "id,name\n1,Desk\n1,Desk\n",
        'id\tstructured_title\tlink\n1\ttrained_algorithmic_media:"Desk"\t/desk\n',
        RSS.format(
            "<item><g:id>1</g:id><g:structured_title><g:digital_source_type>default"
            "</g:digital_source_type><g:content>Desk</g:content></g:structured_title></item>"
        ),
    ],
)
def test_only_what_is_for_sale_is_loaded(load, feed):
    assert {id_: each["text"] for id_, each in load(feed).items()} == {"1": "Desk"}


@pytest.mark.parametrize(
    ("feed", "says"),
    [
        ("id,name,status\n1,Desk,active\n2,Lamp,R7\n", 'line 3: the column "status"'),
        ("id,name,hidden\n1,Desk,\n2,Lamp,maybe\n", 'line 3: the column "hidden"'),
        (SHOPIFY + "1,Desk,A,true,active\n2,Lamp,A,kyllä,\n2,,B,,\n", 'the column "published"'),
        (MAGENTO + "1,1,Desk,4,,\n2,1,Lamp,Haku,,\n", 'line 3: the column "visibility"'),
        ("id,name\n1,Desk\n1,Lamp\n", 'line 3: the id "1" is on line 2 too'),
        (SHOPIFY + "1,Desk,A,true,\n1,Lamp,A,true,\n", 'line 3: the id "1" is on line 2 too'),
        ("id\ttitle\tavailability\n1\tDesk\t\n1\tLamp\t\n", 'the id "1" is on line 2 too'),
        (WOO + "1,simple,D,Desk,1,visible,,\n2,variation,,Hat,1,,id:9,\n", "parent is missing"),
        ("handleId,fieldType,name\n1,Product,Desk\n9,Variant,\n", "parent is missing"),
    ],
)
def test_a_doubtful_row_is_refused_or_skipped(load, feed, says):
    refusal = load(feed, fails=True)
    assert says in refusal
    assert "--skip-bad-rows" in refusal
    assert [each["text"] for each in load(feed, "--skip-bad-rows").values()] == ["Desk"]


def test_a_spreadsheets_notation_neither_publishes_a_draft_nor_spoils_a_price(load):
    assert '"1-" is unknown' in load(f"{WOO}1,simple,A,Draft,1-,visible,,\n", fails=True)
    found = load("sku;product_online;name;price\nA;1;Hat;19,000000\nB;1;Rug;1.200\n")
    assert [each["data"]["price"] for each in found.values()] == ["19,00", "1.200"]


def test_a_column_that_an_option_names_says_nothing_about_sale(load):
    [item] = load("id,name,status\n1,Desk,Refurbished\n", "--keyword-columns", "status").values()
    assert item["keywords"] == ["Refurbished"]


def test_a_translated_woocommerce_export_is_refused_whatever_columns_are_named(load, cli):
    feed = "Identyfikator,Rodzaj,Nazwa,Opublikowano,Widoczność\n1,simple,Biurko,-1,visible\n"
    options = "--id-column", "Identyfikator", "--text-column", "Nazwa"
    assert '"Widoczność"' in load(feed, *options, fails=True)
    assert "WooCommerce" in cli("import", "feed", *options[2:], fails=True)


def test_a_file_of_nothing_but_drafts_does_not_advise_force(load):
    refusal = load(SHOPIFY + "1,Desk,A,true,draft\n", fails=True)
    assert "every row is left out" in refusal
    assert "force" not in refusal


@pytest.mark.parametrize("own", ["handle", "availability", "url_key,sku", "type,regular_price"])
def test_a_shops_own_table_keeps_its_links_and_prices(load, own):
    cells = ",x" * len(own.split(","))
    [item] = load(f"id,title,name,url,price,{own}\n1,Desk,Desk,/desk,9{cells}\n").values()
    assert (item["id"], item["data"]) == ("1", {"url": "/desk", "price": "9"})


@pytest.mark.parametrize(
    ("feed", "tags"),
    [
        ("id\ttitle\tavailability\tproduct_type\n1\tD\t\tA > B,C > D\n", ["a", "b", "c", "d"]),
        ("id\ttitle\tgoogle_product_category\n1\tD\tFood, Drink > Tea\n", ["food drink", "tea"]),
        (MAGENTO + '1,1,D,4,"Root/Bags, Belts,Root/AC\\/DC,Root",\n', ["ac/dc", "bags belts"]),
        ('ID,Type,Name,Is featured?,Categories\n1,simple,D,0,"A\\, B > C, D"\n', ["a b", "c", "d"]),
        ("handleId,fieldType,name,collection\n1,Product,D,Cards;Gifts\n", ["cards", "gifts"]),
    ],
)
def test_categories_are_split_as_each_exporter_joins_them(load, feed, tags):
    assert load(feed)["1"]["tags"] == tags


def test_a_catalogue_may_have_more_tags_than_searches(memory):
    memory.create_collection("products", kind="items")
    memory.put_items(
        [{"id": n, "text": "Desk", "tags": [f"t{n}"]} for n in range(2100)], "products"
    )
    assert [each.id for each in memory.suggest("d", 3, "products", tags="t2099")] == ["2099"]


def test_only_the_tags_in_use_count_towards_the_limit(history, monkeypatch):
    monkeypatch.setattr(departments, "MAX_TAGS", 3)
    history.create_collection("products", kind="items")

    def items(*tags):
        return [{"id": at, "text": "Desk", "tags": [tag]} for at, tag in enumerate(tags)]

    history.replace_items(items("a", "b", "c"), "products")
    history.replace_items(items("d", "e", "c"), "products")
    assert history.tags("products") == ["c", "d", "e"]
    with pytest.raises(InvalidInputError, match="at most 3 tags"):
        history.put_items([{"id": 9, "text": "Lamp", "tags": ["f"]}], "products")
    history.remove_items([0], "products")
    history.put_items([{"id": 9, "text": "Lamp", "tags": ["f"]}], "products")
    assert history.tags("products") == ["c", "e", "f"]
