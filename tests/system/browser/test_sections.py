"""One dropdown of searches, departments and products, and a catalogue in the console."""

import pytest
from playwright.sync_api import expect

from tests.conftest import stored
from tests.support.processes import eventually
from tests.system.browser.tools import (
    LOOKS,
    MARKUP,
    SEARCHES,
    Console,
    expect_accessible,
    expect_options,
    snippet,
)

DESK = {"url": "/desk", "image": "/picture.svg", "price": "120 €"}


@pytest.fixture
def shop(site):
    site.history.commit("oak desk", tags="Office")
    site.history.create_collection("products", kind="items")
    items = [
        {"id": "D-1", "text": "Solid Oak Desk", "count": 9, "keywords": ["Acme"], "data": DESK},
        {"id": "D-2", "text": "Solid Oak Desk", "data": {"price": MARKUP, "sold_out": True}},
    ]
    site.history.put_items(items, "products")
    return site


def picks(site):
    return {each.id: each.learned for each in site.history.sentences("products").sentences}


def typed_into(site, text="oak d", **look):
    page = site.in_shop(snippet("Searches and products together"), **look)
    page.get_by_role("combobox").press_sequentially(text)
    rows = (
        "oak desk",
        "oak desk in office",
        "Solid Oak Desk120 €",
        f"Solid Oak DeskSold out{MARKUP}",
    )
    expect_options(page, *rows)
    return page


@LOOKS
def test_sections_are_groups_within_one_list(shop, libraries, look):
    page = typed_into(shop, **look)
    expect(page.get_by_role("listbox")).to_have_count(1)
    products = page.get_by_role("group", name="Products").get_by_role("option")
    expect(products).to_have_count(2)
    expect(products.first.locator("img")).to_have_attribute("src", f"{shop.shop_url}/picture.svg")
    expect(page.get_by_role("status")).to_have_text("Suggestions: 4")
    expect_accessible(page, libraries)


def test_picking_a_product_opens_its_page_and_counts_only_the_pick(shop):
    page = typed_into(shop)
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    eventually(lambda: picks(shop) == {"D-1": 1, "D-2": 0})
    eventually(lambda: shop.results == ["/desk"])
    assert shop.commits == []


def test_a_product_without_a_page_is_searched_for(shop):
    typed_into(shop).get_by_role("option").last.click()
    eventually(lambda: picks(shop) == {"D-1": 0, "D-2": 1})
    eventually(lambda: shop.results == ["/results?q=Solid+Oak+Desk"])
    assert shop.commits == []


def test_a_department_row_searches_within_it(shop):
    typed_into(shop).get_by_role("option").nth(1).click()
    eventually(lambda: shop.results == ["/results?q=oak+desk&tag=office"])
    eventually(lambda: stored(shop.history) == SEARCHES | {"oak desk": 11})
    assert shop.history.sentences(search="oak desk").sentences[0].tags == {"office": 2}


def test_the_console_tells_items_with_one_text_apart(shop, libraries):
    console = Console(shop.visit(f"{shop.url}/admin/#/products/sentences"))
    row = console.page.get_by_role("row").filter(has_text="D-2")
    expect(row).to_be_visible()
    expect_accessible(console.page, libraries)
    row.get_by_role("button", name="Pin").click()
    eventually(lambda: shop.history.suggest("oak", 1, "products")[0].id == "D-2")


def test_the_console_marks_phrases(shop):
    shop.history.configure(phrases_from="products")
    page = Console(shop.visit(f"{shop.url}/admin/#/default/try?q=soli")).page
    expect(page.get_by_role("listitem").last).to_contain_text("solid oak deskFrom the catalogue")
