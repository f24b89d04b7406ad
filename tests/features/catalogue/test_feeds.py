"""Reading a catalogue from shops' feeds, from plain tables and from a query."""

import gzip
import json
import re
from pathlib import Path

import pytest
from flask import Flask

from autocomplete import FlaskAutocomplete
from tests.conftest import SAMPLES, sql

FEEDS = SAMPLES / "feeds"
SITE = "https://shop.example"
MERCHANT = "hat", f"{SITE}/hat", f"{SITE}/hat.jpg", "19.00 EUR"
HATS = {
    "merchant-rss.xml": MERCHANT,
    "merchant-atom.xml": MERCHANT,
    "merchant.tsv": MERCHANT,
    "shopify.csv": ("hat", f"{SITE}/products/hat", f"{SITE}/hat.jpg", "19.00"),
    "woocommerce.csv": ("11", f"{SITE}/?post_type=product&p=11", f"{SITE}/hat.jpg", "19.00"),
    "magento.csv": (
        "hat",
        f"{SITE}/hat.html",
        f"{SITE}/media/catalog/product/h/a/hat.jpg",
        "19.00",
    ),
}
"""Each sample describes the same shop. These are the hat's id, link, image and price in each."""

INTO = "--collection", "products"


def items(on_products):
    return {each["text"]: each for each in map(json.loads, on_products("export").splitlines())}


@pytest.mark.parametrize("name", HATS)
def test_variants_become_one_item_and_drafts_are_left_out(on_products, name):
    on_products("put-items", FEEDS / name, "--base-url", SITE)
    found = items(on_products)
    assert found.keys() == {"Wool Hat", "Salt & Pepper Mill"}
    hat, (id_, url, image, price) = found["Wool Hat"], HATS[name]
    assert (hat["id"], hat["tags"]) == (id_, ["clothes", "hats"])
    assert hat["data"] == {"url": url, "image": image, "price": price}
    assert {"Acme", "Hats", "H1", "H2"} <= set(hat["keywords"])
    assert name == "magento.csv" or "4006381333931" in hat["keywords"]
    assert found["Salt & Pepper Mill"]["data"]["sold_out"] is True
    assert on_products("suggest", "h2") == "Wool Hat\n"


@pytest.mark.parametrize("name", HATS)
def test_the_owner_may_hide_what_is_sold_out(on_products, name):
    on_products("replace-items", FEEDS / name)
    assert on_products("suggest", "") == "Salt & Pepper Mill\nWool Hat\n"
    assert "0 added, 1 changed" in on_products("replace-items", FEEDS / name, "--hide-sold-out")
    assert on_products("suggest", "") == "Wool Hat\n"


@pytest.mark.parametrize("name", HATS)
def test_a_feed_also_fills_a_collection_of_searches(cli, name):
    cli("import", FEEDS / name)
    assert cli("export", "--format", "tsv") == "Salt & Pepper Mill\t1\nWool Hat\t1\n"


@pytest.mark.parametrize("name", HATS)
@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress,
        lambda clean: clean.replace(b",shopify,0,", b",shopify,0.0,"),
        lambda clean: clean.replace(b"Wool Hat - Red", "Wool\xa0Hat – Red".encode()),
        lambda clean: b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n"),
        lambda clean: b"\n\n" + clean + b"\n\n",
    ],
)
def test_a_feed_gives_the_same_however_it_was_saved(on_products, name, saved):
    on_products("put-items", FEEDS / name)
    Path("feed").write_bytes(saved((FEEDS / name).read_bytes()))
    assert "0 added, 0 changed, 0 removed, 2 unchanged" in on_products("replace-items", "feed")


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("merchant-rss.xml", "<g:id>M1</g:id>", "", "line 11: the id is missing"),
        ("merchant-rss.xml", ">M1<", ">H1<", "line 11: the id .H1. is on line 4 too"),
        ("merchant-rss.xml", "</channel>\n</rss>", "", "line 15: the XML is broken"),
        ("merchant-rss.xml", "Kitchen", "Pots & Pans", "line 12: the XML is broken"),
        ("merchant-rss.xml", "<rss", '<!DOCTYPE rss [<!ENTITY a "b">]><rss', "declares entities"),
        ("merchant.tsv", "M1", "", "line 4: the id is missing"),
        ("shopify.csv", "mill,Salt", "hat,Salt", "line 6: the id .hat. is on line 2 too"),
        ("woocommerce.csv", "20,simple", "11,simple", "line 5: the id .11. is on line 3 too"),
        ("woocommerce.csv", "11,variable", "10,variable", "line 2: this variation's parent"),
        ("magento.csv", "M1,,", ",,", "line 6: the id is missing"),
    ],
)
def test_a_broken_feed_is_refused_with_its_line(on_products, name, old, new, cause):
    Path(name).write_text((FEEDS / name).read_text().replace(old, new))
    assert re.search(cause, on_products("replace-items", name, fails=True))
    assert items(on_products) == {}


def test_a_plain_table_hides_items_by_a_column_and_not_by_their_stock(on_products):
    Path("a.csv").write_text("id,title,stock,hidden\n1,Desk,0,\n2,Desk lamp,5,true\n")
    assert 'a column called "hidden"' in on_products("put-items", "a.csv", "--hide-sold-out")
    assert on_products("suggest", "desk") == "Desk\n"


def test_a_plain_table_is_read_by_the_names_of_its_columns(on_products):
    Path("a.csv").write_text(
        "Stock list\n\nID;Name;Sales;Brand;Category;Link\n1;Desk;7;A, B;Office;/d\n"
    )
    assert "id from" in on_products("put-items", "a.csv")
    assert items(on_products)["Desk"] == {
        "id": "1",
        "text": "Desk",
        "count": 7,
        "keywords": ["A, B", "Office"],
        "tags": ["office"],
        "data": {"url": "/d"},
    }


def test_other_columns_are_named_by_options(on_products):
    Path("a.csv").write_text("Nr,Artikel,Marke\n1,Tisch,Acme\n1,Lampe,Acme\n")
    assert "--id-column" in on_products("put-items", "a.csv", fails=True)
    options = "--id-column", "nr", "--text-column", "2", "--keyword-columns", "Marke"
    assert "line 3: the id" in on_products("put-items", "a.csv", *options, fails=True)
    Path("a.csv").write_text("Nr,Artikel,Marke\n1,Tisch,Acme\n")
    on_products("put-items", "a.csv", *options, "--dry-run")
    assert items(on_products) == {}
    on_products("put-items", "a.csv", *options)
    assert on_products("suggest", "acme") == "Tisch\n"
    assert on_products("record-pick", "1") == "Tisch\t2\n"
    assert on_products("remove-items", "1", "2") == "Removed 1 item.\n"


def test_a_query_is_read_in_pages_from_the_historys_own_database(cli, url):
    cli("collections", "create", "products", "--kind", "items", database_url=url)
    sql(url, "CREATE TABLE product (id INTEGER, name TEXT, price NUMERIC(6, 2))")
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2500)"
    sql(url, f"{numbers} INSERT INTO product SELECT i, 'Desk ' || i, 9.25 FROM n")

    def replace(query, **more):
        return cli("replace-items", "--query", query, *INTO, database_url=url, **more)

    query = "SELECT id, name, price FROM product WHERE name LIKE '%s:k%' OR id > 0"
    assert "2,500 added" in replace(query)
    sql(url, "DELETE FROM product WHERE id = 7")
    assert "1 removed, 2,499 unchanged" in replace(query)
    assert "The query failed" in replace("SELECT id, name FROM absent", fails=True)
    assert "The query" in replace("DELETE FROM product RETURNING id, name", fails=True)
    assert "force" in replace(f"{query} LIMIT 0", fails=True)
    assert sql(url, "SELECT count(*) FROM product") == [(2499,)]
    found = json.loads(cli("suggest", "desk 2500", "--json", *INTO, database_url=url))
    assert str(found["suggestions"][0]["data"]["price"]) == "9.25"


def test_a_query_may_read_another_database(on_products):
    sql("sqlite:///shop.db", "CREATE TABLE product AS SELECT 1 AS id, 'Desk' AS title")
    on_products("put-items", "--query", "SELECT * FROM product", "--query-url", "sqlite:///shop.db")
    assert on_products("suggest", "d") == "Desk\n"


@pytest.mark.parametrize("driver", ["", "+psycopg2"])
def test_a_query_takes_libpqs_urls_and_cannot_write(on_products, cluster, cluster_url, driver):
    sql(cluster_url, "CREATE TABLE product AS SELECT 1 AS id, 'Desk' AS title")
    host = f"127.0.0.1:{cluster.port}"
    url = cluster_url.replace("://", f"{driver}://").replace(host, f"{host},{host}")
    on_products(
        "put-items", "--query", "SELECT * FROM product WHERE title LIKE 'D%';", "--query-url", url
    )
    script = "SELECT * FROM product; COMMIT; BEGIN READ WRITE; DELETE FROM product; COMMIT"
    assert "failed" in on_products("put-items", "--query", script, "--query-url", url, fails=True)
    assert (on_products("suggest", "d"), sql(cluster_url, "SELECT id FROM product")) == (
        "Desk\n",
        [(1,)],
    )


@pytest.mark.parametrize(
    ("url", "says"),
    [
        ("sqlite:///typo.db", "no database file"),
        ("sqlite:///file:typo.db?uri=true", "no database file"),
        ("postgresql+asyncpg://127.0.0.1/shop", "asynchronous"),
        ("nonsense", "not valid"),
    ],
)
def test_a_url_that_cannot_be_queried_is_refused(on_products, url, says):
    assert says in on_products("put-items", "--query", "SELECT 1", "--query-url", url, fails=True)
    assert not Path("typo.db").exists()


def test_a_query_leaves_the_fixtures_database_open(autocomplete_history):
    FlaskAutocomplete(app := Flask("shop"), "sqlite:///shop.db")
    autocomplete_history.create_collection("products", kind="items")
    command = ["autocomplete", "put-items", *INTO, "--query", "SELECT 1 AS id, 'Desk' AS title"]
    assert app.test_cli_runner().invoke(args=command).exit_code == 0
    assert autocomplete_history.record_pick("1", "products").count == 2
