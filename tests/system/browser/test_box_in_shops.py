"""The search box in shops that search by script, and that have products and departments."""

import pytest
from playwright.sync_api import expect

from autocomplete import make_token
from tests.conftest import stored
from tests.support.processes import eventually
from tests.system.browser.test_box import committed, field, form
from tests.system.browser.test_box_sequences import SEEN
from tests.system.browser.tools import FIELD, SCRIPT, SECRET, expect_options, only_chromium

SECTIONS = 'data-sections="default:4,products:4" data-top-tags="2"'
BY_SCRIPT = 'onsubmit="seen.push(new URLSearchParams(new FormData(this)).toString()); return false"'
DESK = {"url": "/desk", "image": "/picture.svg", "price": "120 €"}
LONG = "Extraordinarily comfortable handcrafted upholstered armchair"


@pytest.fixture
def shop(site):
    site.history.commit("old lamp", tags=["Office", "living room"])
    site.history.create_collection("products", kind="items")
    gone = {"image": "/lib/gone.png", "price": "1,299.00 EUR", "sold_out": True}
    items = [
        {"id": "D", "text": "Walnut Desk", "keywords": ["Acme"], "data": DESK},
        {"id": "S", "text": "Plain Stool"},
        {"id": "A", "text": LONG, "keywords": ["Acme"], "data": gone},
    ]
    site.history.put_items(items, "products")
    return site


def picks(site):
    found = site.history.sentences("products").sentences
    return {each.id: each.learned for each in found if each.learned}


def choose(page, typed, name):
    page.get_by_role("combobox", name="Search").fill(typed)
    page.get_by_role("option", name=name, exact=True).click()


def settled(page, read, expected):
    eventually(lambda: read() == expected)
    page.wait_for_timeout(150)
    assert read() == expected


@pytest.mark.parametrize("event", ["keydown", "keypress", "keyup"])
def test_a_search_counts_once_whichever_event_the_page_handles(site, event):
    handler = "if (event.keyCode === 13) { event.preventDefault(); seen.push(this.value) }"
    inside = field(f'on{event}="{handler}"')
    page = site.in_shop(SEEN + form(inside, 'onsubmit="return false"' * (event == "keyup")))
    box = page.get_by_role("combobox")
    box.fill("elm")
    box.press("Enter")
    box.fill("old")
    expect_options(page, "old lamp")
    box.press("ArrowDown")
    box.press("Enter")
    choose(page, "oak", "oak bed")
    searches = ["elm", "old lamp", "oak bed"]
    settled(page, lambda: (page.evaluate("seen"), committed(site)), (searches, searches))
    assert page.url == f"{site.shop_url}/"


def test_a_keyup_handler_does_not_override_a_products_link(shop):
    handler = """onkeyup="if (event.key === 'Enter') location = '/results'" """
    page, shop.results_latency = shop.in_shop(field(f"{SECTIONS} {handler}") + SCRIPT), 0.3
    page.get_by_role("combobox").fill("walnut")
    expect_options(page, "Walnut Desk120 €")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.wait_for_url("**/desk")
    assert (shop.results, picks(shop)) == (["/desk"], {"D": 1})


def test_products_stay_only_while_they_fit(shop):
    page = shop.in_shop(form(field(SECTIONS)))
    box, options = page.get_by_role("combobox"), page.get_by_role("option")
    box.fill("acm")
    expect(options).to_have_count(2)
    shop.answering.clear()
    for typed, left in (("acme", 2), ("acme wal", 1), ("running", 0)):
        box.fill(typed)
        assert options.count() == left


@pytest.mark.parametrize("keeper", ["browser", "service"])
def test_products_and_departments_come_back_while_suggestions_hang(shop, keeper):
    shop.history.configure(user_history=5)
    token = make_token(SECRET, "default", user="ann") if keeper == "service" else ""
    page = shop.in_shop(form(field(f'{SECTIONS} data-token="{token}"')))
    for kept, row in enumerate(
        [("old", "old lamp in living room"), ("wal", "Walnut Desk 120 €")], 1
    ):
        choose(page, *row)
        eventually(lambda n=kept: len(shop.results) == n)
        eventually(lambda n=kept: not token or len(shop.history.recent("ann")) == n)
        page.goto(shop.shop_url)
    shop.answering.clear()
    rows = ["Walnut Desk120 €", "old lamp in living room"]
    for visits, order in ((3, rows), (4, rows[::-1])):
        page.get_by_role("combobox").click()
        expect_options(page, *order)
        expect(page.get_by_role("option").locator("img")).to_be_visible()
        page.get_by_role("option").last.click()
        eventually(lambda n=visits: len(shop.results) == n)
        eventually(lambda text=order[1]: not token or shop.history.recent("ann")[0] in text)
        page.goto(shop.shop_url)
    assert shop.results == ["/results?q=old+lamp&tag=living+room", "/desk"] * 2
    eventually(lambda: picks(shop) == {"D": 2})


def test_a_product_is_readable_on_the_narrowest_phone(shop):
    page = shop.in_shop(form(field(SECTIONS)), viewport={"width": 320, "height": 600})
    page.get_by_role("combobox").fill("acme")
    row = page.get_by_role("option").filter(has_text="Sold out")
    expect(row.locator("autocomplete-image")).to_be_visible()
    expect(row.locator("img")).to_have_count(0)
    title, listed = row.locator("bdi").bounding_box(), page.get_by_role("listbox").bounding_box()
    assert title["width"] > 190
    assert title["height"] < 50
    assert 0 < listed["x"] < listed["x"] + listed["width"] < 320


CONTROLS = {
    "radios": '<label><input type="radio" name="tag" value="" checked>All</label>'
    '<label><input type="radio" name="tag" value="7">Garden</label>'
    '<label><input type="radio" name="tag" value="8">Office</label>',
    "checkboxes": '<label><input type="checkbox" name="tag" value="" checked>All</label>'
    '<label><input type="checkbox" name="tag" value="8">Office</label>',
    "menu": '<select name="tag"><option value="">All<option value="8">Office</select>',
    "field": '<input type="hidden" name="tag" value="">',
}


@pytest.mark.parametrize("control", CONTROLS)
def test_a_department_is_chosen_for_one_search(shop, control):
    page = shop.in_shop(SEEN + form(field(SECTIONS) + CONTROLS[control], BY_SCRIPT))
    for name in ("old lamp in office", "old lamp in living room"):
        choose(page, "old", name)
    page.get_by_role("combobox", name="Search").fill("elm")
    page.keyboard.press("Enter")
    office = "office" if control == "field" else "8"
    searches = [f"q=old+lamp&tag={office}", "q=old+lamp&tag=living+room", "q=elm&tag="]
    assert page.evaluate("seen") == searches
    settled(page, lambda: [c.get("tags") for c in shop.commits], ["office", "living room", None])


def test_a_box_in_one_department_offers_no_other(shop):
    page = shop.in_shop(form(field(f'{SECTIONS} data-tags="Office"')))
    page.get_by_role("combobox").fill("old")
    expect_options(page, "old lamp", "old lamp in office")


def test_another_department_is_another_search_but_another_enter_is_not(shop):
    page = shop.in_shop(SEEN + form(field(SECTIONS) + CONTROLS["menu"], BY_SCRIPT))
    box = page.get_by_label("Search", exact=True)
    box.fill("elm")
    for department in ("", "", "8", "8"):
        page.locator("select").select_option(department)
        box.press("Enter")
        page.wait_for_timeout(50)
    box.fill("plain")
    page.get_by_role("option", name="Plain Stool").click()
    for _ in range(2):
        box.press("Enter")
    settled(page, lambda: (committed(shop), picks(shop)), (["elm", "elm"], {"S": 1}))


def test_a_double_click_removes_one_recent_search(site):
    page = site.in_shop(form(attributes='onsubmit="return false"'))
    box, recent = page.get_by_role("combobox"), page.locator("[data-match=recent]")
    for text in ("elm", "yew", "ash"):
        box.fill(text)
        box.press("Enter")
        eventually(lambda text=text: text in committed(site))
    box.fill("")
    recent.first.locator(".autocomplete-remove").dblclick(delay=40)
    page.wait_for_timeout(200)
    expect(recent).to_have_text(["yew", "elm"])


def test_a_double_click_does_not_close_a_dialog(site):
    page = site.in_shop(f'<dialog closedby="any" style="padding: 0">{FIELD}</dialog>{SCRIPT}')
    page.evaluate("document.querySelector('dialog').showModal()")
    page.get_by_role("combobox").fill("old")
    expect_options(page, "old lamp")
    page.get_by_role("option").dblclick(delay=40)
    settled(page, lambda: committed(site), ["old lamp"])
    expect(page.get_by_role("dialog")).to_be_visible()


@only_chromium
@pytest.mark.parametrize(
    "attribute",
    [
        'data-token="None"',
        'data-token="пусто"',
        'data-commit-tags="office,a,b,c,d,e,f,g,h,i"',
        f'data-commit-tags="{"x" * 70}"',
    ],
)
def test_no_search_is_lost_to_a_bad_attribute(shop, attribute):
    page = shop.in_shop(form(field(attribute)))
    page.get_by_role("combobox").fill("elm")
    page.keyboard.press("Enter")
    eventually(lambda: stored(shop.history).get("elm") == 1)
