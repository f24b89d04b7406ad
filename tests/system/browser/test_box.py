"""The search box in a plain page: keys, rows, commits and the network."""

import gzip
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from autocomplete import make_token
from tests.conftest import stored
from tests.support.processes import eventually
from tests.system.browser.tools import (
    FIELD,
    MARKUP,
    PHONE,
    SCRIPT,
    SEARCHES,
    SECRET,
    expect_accessible,
    expect_options,
    only_chromium,
    snippet,
)


def form(inside=FIELD, attributes='action="/results"'):
    return f"<form {attributes}>{inside}</form>{SCRIPT}"


def field(attributes):
    return FIELD.replace(">", f" {attributes}>")


def committed(site):
    return [each["text"] for each in site.commits]


@only_chromium
def test_the_script_is_small(site):
    with urlopen(f"{site.url}/autocomplete.js") as answer:
        assert len(gzip.compress(answer.read(), 6)) < 12_000


def test_the_keyboard_picks_submits_and_commits_once(site):
    page = site.in_shop()
    box = page.get_by_role("combobox")
    box.press_sequentially("oak")
    expect_options(page, "oak desk", "oak bed")
    expect(page.get_by_role("status")).to_have_text("Suggestions: 2")
    chosen = page.get_by_role("option", selected=True)
    for closing, opening, row in (
        ("Escape", "ArrowDown", "desk"),
        ("Alt+ArrowUp", "ArrowUp", "bed"),
    ):
        box.press(closing)
        expect(box).to_have_attribute("aria-expanded", "false")
        box.press(opening)
        expect(chosen).to_have_text(f"oak {row}")
    expect(box).to_have_attribute("aria-activedescendant", chosen.get_attribute("id"))
    assert stored(site.history) == SEARCHES
    page.keyboard.press("Enter")
    eventually(lambda: stored(site.history) == SEARCHES | {"oak bed": 8})
    eventually(lambda: site.results == ["/results?q=oak+bed"])
    assert site.commits == [
        {"text": "oak bed", "typed": "oak", "picked": "2", "collection": "default"}
    ]


@pytest.mark.parametrize("options", [{}, PHONE], ids=["pointer", "touch"])
def test_picking_and_then_removing_recent_searches(site, browser, options, libraries):
    page = site.in_shop(**options)

    def touch(target):
        target.tap() if options and browser.browser_type.name == "chromium" else target.click()

    for text in ("Maßband", "old lamp", "oak bed"):
        touch(page.get_by_role("combobox"))
        touch(page.get_by_role("option", name=text))
        page.wait_for_url("**/results?*")
        page.goto(site.shop_url)
    touch(page.get_by_role("combobox"))
    recent = page.locator("[data-match=recent]")
    expect(recent).to_have_text(["oak bed", "old lamp", "Maßband"])
    expect(page.get_by_role("option")).to_have_count(5)
    expect_accessible(page, libraries)
    touch(recent.last.locator(".autocomplete-remove"))
    expect(recent).to_have_text(["oak bed", "old lamp"])
    for key, text in (("Delete", "oak bed"), ("Backspace", "old lamp")):
        page.keyboard.press("ArrowDown")
        page.keyboard.press(key)
        expect(page.get_by_role("status")).to_have_text(f"Removed {text}")
    page.reload()
    touch(page.get_by_role("combobox"))
    expect(page.get_by_role("option")).to_have_count(5)
    expect(recent).to_have_count(0)


def test_every_match_is_marked_and_markup_stays_text(site):
    site.history.commit(MARKUP)
    page = site.in_shop()
    marks = {"massb": ["Maßb"], "piz": ["piz"], "desk oa": ["oa", "desk"], "<img": ["<img"]}
    for typed, marked in marks.items():
        page.get_by_role("combobox").fill(typed)
        expect(page.locator("mark")).to_have_text(marked)
    expect_options(page, MARKUP)
    assert page.locator("img, b").count() == 0


def test_rows_that_no_longer_fit_cannot_be_picked(site):
    page = site.in_shop()
    box = page.get_by_role("combobox")
    box.fill("oak")
    expect_options(page, "oak desk", "oak bed")
    site.answering.clear()
    box.press_sequentially(" b")
    expect_options(page, "oak bed")
    expect(page.locator("mark")).to_have_text("oak b")
    box.fill("ol")
    assert page.get_by_role("option").count() == 0
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    eventually(lambda: site.results == ["/results?q=ol"] and committed(site) == ["ol"])


def test_steady_typing_on_a_slow_network_updates_the_list(site):
    site.history.commit("a rather long sentence to type")
    page = site.in_shop()
    site.latency = 0.4
    page.evaluate("""new MutationObserver(() => {
        if (document.querySelector("mark")) window.shownAt ??= document.querySelector("input").value
    }).observe(document.body, { subtree: true, childList: true })""")
    page.get_by_role("combobox").press_sequentially("a rather long sentence to", delay=150)
    assert len(page.evaluate("window.shownAt")) < len("a rather long sentence to")


def test_a_late_answer_keeps_the_choice_and_opens_no_closed_list(site):
    page = site.in_shop()
    box, chosen = page.get_by_role("combobox"), page.get_by_role("option", selected=True)
    box.fill("oa")
    expect_options(page, "oak desk", "oak bed")
    site.answering.clear()
    page.keyboard.type("k")
    page.keyboard.press("ArrowDown")
    site.history.commit("oak shelf", count=99)
    site.answering.set()
    expect_options(page, "oak shelf", "oak desk", "oak bed")
    expect(chosen).to_have_text("oak desk")
    site.answering.clear()
    box.fill("ol")
    box.press("Escape")
    site.answering.set()
    page.wait_for_timeout(300)
    expect_options(page)


def test_an_arrow_key_waits_for_the_first_rows(site):
    page = site.in_shop()
    site.answering.clear()
    page.get_by_role("combobox").fill("old")
    page.keyboard.press("ArrowDown")
    site.answering.set()
    expect(page.get_by_role("option", selected=True)).to_have_text("old lamp")
    page.keyboard.press("Enter")
    eventually(lambda: committed(site) == ["old lamp"])


def test_with_the_service_down_it_is_a_plain_form(site):
    page = site.in_shop()
    site.failing = ("/suggest", "/commit")
    page.get_by_role("combobox").fill("oak")
    page.keyboard.press("Enter")
    eventually(lambda: site.results == ["/results?q=oak"])


@pytest.mark.parametrize("how", ["click", "Enter"])
@pytest.mark.parametrize(
    ("more", "address"),
    [
        ('<button name="go" value="1" formaction="/other">Go</button>', "/other?q=old+lamp&go=1"),
        ('<input name="where" aria-label="Where">', "/results?q=old+lamp&where="),
    ],
    ids=["default-button", "no-button"],
)
def test_a_click_and_enter_submit_alike(site, how, more, address):
    page = site.in_shop(form(FIELD + more))
    page.get_by_role("combobox").fill("old")
    expect_options(page, "old lamp")
    if how == "click":
        page.get_by_role("option").click()
    else:
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
    eventually(lambda: site.results == [address] and committed(site) == ["old lamp"])


@only_chromium  # In Firefox, Playwright sends no key while a page is loading.
def test_a_second_enter_on_a_slow_results_page_counts_once(site):
    page, site.results_latency = site.in_shop(), 1
    page.get_by_role("combobox").fill("elm")
    page.evaluate(
        "const [f] = document.forms; f.requestSubmit(); setTimeout(() => f.requestSubmit(), 300)"
    )
    expect(page.get_by_role("heading")).to_have_text("Results")
    assert (len(site.results), committed(site)) == (2, ["elm"])


def test_a_double_click_does_not_reach_the_link_beneath(site):
    link = '<a href="/elsewhere" style="display: block; height: 300px">Offers</a>'
    page = site.in_shop(form(attributes='onsubmit="return false"') + link)
    page.get_by_role("combobox").fill("old")
    page.get_by_role("option").dblclick(delay=40)
    eventually(lambda: committed(site) == ["old lamp"])
    page.wait_for_timeout(300)
    assert site.results == []


@pytest.mark.parametrize(
    "refusing",
    [
        form(field('pattern="oak.*"')),
        form(field('pattern="oak.*"'), 'novalidate onsubmit="return this.checkValidity()"'),
        form(attributes="""onsubmit="q.ariaInvalid = !q.value.startsWith('oak'); return false" """),
        form()
        + """<script>addEventListener("autocomplete:beforecommit", (event) => {
            if (event.detail.text === "elm") event.preventDefault() });
            document.forms[0].onsubmit = () => false</script>""",
    ],
    ids=["browser", "novalidate", "aria-invalid", "event"],
)
def test_a_search_that_the_page_rejects_is_not_counted(site, refusing):
    page = site.in_shop(refusing)
    for text in ("elm", "oak"):
        page.get_by_role("combobox").fill(text)
        page.keyboard.press("Enter")
        page.wait_for_timeout(150)
    eventually(lambda: committed(site) == ["oak"])


def compose(page, text):
    session = page.context.new_cdp_session(page)
    end = len(text)
    session.send(
        "Input.imeSetComposition", {"text": text, "selectionStart": end, "selectionEnd": end}
    )
    return session


@only_chromium  # Only its driver has an input method.
@pytest.mark.parametrize("in_form", [True, False])
def test_an_input_method_keeps_the_list_and_its_enter_commits_nothing(site, in_form):
    site.history.commit("にほんご")
    page = site.in_shop(form(attributes='onsubmit="return false"') if in_form else FIELD + SCRIPT)
    page.get_by_role("combobox").focus()
    for pending in ("に", "にh", "にｈ", "にほ"):
        keyboard = compose(page, pending)
        page.wait_for_timeout(150)
        expect_options(page, "にほんご")
    enter = {"type": "keyDown", "key": "Enter", "code": "Enter", "text": "\r"}
    keyboard.send("Input.dispatchKeyEvent", enter | {"windowsVirtualKeyCode": 13})
    keyboard.send("Input.insertText", {"text": "日本"})
    keyboard.send("Input.dispatchKeyEvent", enter | {"windowsVirtualKeyCode": 229})  # As Safari.
    page.keyboard.type("!")
    with page.expect_response("**/commit"):
        page.keyboard.press("Enter")
        page.keyboard.press("Enter")
    page.wait_for_timeout(200)
    assert committed(site) == ["日本!"]


@only_chromium
def test_right_to_left_dark_and_themed_on_a_phone(site, libraries):
    site.history.commit("كتاب طبخ " * 12)
    page = site.in_shop(direction="rtl", color_scheme="dark", **PHONE)
    page.get_by_role("combobox").fill("كتا")
    listbox = page.get_by_role("listbox")
    expect(listbox).to_have_css("background-color", "rgb(26, 34, 32)")
    box, shown = page.get_by_role("combobox").bounding_box(), listbox.bounding_box()
    assert shown["x"] >= 0
    assert shown["x"] + shown["width"] == pytest.approx(box["x"] + box["width"], abs=1)
    expect_accessible(page, libraries)
    page.evaluate("document.body.style.setProperty('--autocomplete-background', 'navy')")
    expect(listbox).to_have_css("background-color", "rgb(0, 0, 128)")


def test_attributes_are_read_at_each_use(site):
    site.history.create_collection("books")
    site.history.commit_many({"oak trees": 5, "oak carving": 1}, "books")
    site.history.commit("oak carving", "books", tags="craft")
    page = site.in_shop(FIELD + SCRIPT)
    box = page.get_by_role("combobox")
    box.fill("oak")
    expect_options(page, "oak desk", "oak bed")
    for attributes, rows in (
        ({"autocomplete": "books"}, ["oak trees", "oak carving"]),
        ({"prefer": "craft"}, ["oak carving", "oak trees"]),
        ({"tags": "craft"}, ["oak carving"]),
    ):
        box.evaluate("(box, values) => { Object.assign(box.dataset, values) }", attributes)
        expect_options(page, *rows)
    box.press("Enter")
    eventually(lambda: stored(site.history, "books").get("oak"))
    assert site.history.explain("oak", "books").sentence.tags == {"craft": 1}
    assert stored(site.history) == SEARCHES


def test_a_token_opens_a_private_collection_and_its_users_history(site):
    site.history.configure(private=True, user_history=5)
    site.history.commit("my earlier search", user="ann")
    token = make_token(SECRET, "default", user="ann")
    page = site.in_shop(field(f'data-token="{token}" data-limit="2"') + SCRIPT)
    box = page.get_by_role("combobox")
    box.click()
    expect_options(page, "my earlier search", "oak desk")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Backspace")
    expect_options(page, "oak desk")
    box.fill("elm")
    box.press("Enter")
    eventually(lambda: site.history.recent("ann") == ["elm"])
    assert page.evaluate("localStorage.length") == 0


def test_a_row_shows_its_image_and_label_and_leads_to_its_page(site, libraries):
    image = f"{site.url}/autocomplete/icon.svg"
    site.history.set_data("oak desk", {"image": image, "label": MARKUP, "url": "/desk"})
    site.history.set_data("oak bed", {"image": "data:,", "url": " JavaScript:window.ran=1"})
    page = site.in_shop(form(attributes='onsubmit="return false"'))
    box = page.get_by_role("combobox")
    box.fill("oak")
    expect(page.locator(".autocomplete-label")).to_have_text(MARKUP)
    expect(page.locator("img")).to_have_attribute("src", image)
    expect_accessible(page, libraries)
    page.get_by_role("option", name="oak bed").click()
    eventually(lambda: committed(site) == ["oak bed"])
    assert page.evaluate("window.ran") is None
    page.evaluate("""addEventListener("autocomplete:pick", (event) => {
        event.preventDefault(); window.offered = event.detail.url }, { once: true })""")
    for is_cancelled in (True, False):
        box.fill("oak d")
        expect(page.get_by_role("option")).to_have_count(1)
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        if is_cancelled:
            assert page.evaluate("window.offered") == f"{site.shop_url}/desk"
            expect(box).to_have_value("oak d")
    eventually(lambda: site.results == ["/desk"] and committed(site) == ["oak bed", "oak desk"])


def test_a_script_attaches_draws_and_detaches(site):
    page = site.in_shop(snippet("From a script"))
    page.get_by_role("combobox").fill("oak")
    expect_options(page, "oak desk (9)", "oak bed (7)")
    page.evaluate("SearchboxAutocomplete.detach(search)")
    assert page.evaluate("search.getAttributeNames()") == ["id", "aria-label"]
    assert page.locator("autocomplete-list, autocomplete-status").count() == 0
