"""The search box and both pages, in real Chromium."""

import re
import shutil
import threading
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest
from flask import Flask, request
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

from autocomplete import Autocomplete, create_blueprint
from tests.conftest import ROOT, missing, stored
from tests.support.processes import eventually, free_port

SEARCHES = {"oak desk": 9, "oak bed": 7, "old lamp": 5, "Maßband": 3, "🍕 pizza oven": 2}
MARKUP = '<img src=x onerror="window.ran=1"> & <b>co</b>'
SNIPPETS = re.findall(r"```html\n(.*?)```", (ROOT / "docs/search-box.md").read_text("utf-8"), re.S)
FLAGS = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"
PHONE = {"viewport": {"width": 360, "height": 720}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def browser():
    found = shutil.which("chromium") or shutil.which("chromium-browser") or missing("Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=FLAGS.split())


@contextmanager
def running(app, port):
    server = make_server("127.0.0.1", port, app, threaded=True)
    thread = threading.Thread(target=server.serve_forever, args=[0.02])
    thread.start()
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        server.shutdown()
        thread.join()


@pytest.fixture
def site(browser):
    """The service under a blueprint prefix, and a shop on another origin that shows any page."""
    service, shop, shop_port = Flask("service"), Flask("shop"), free_port()
    made = SimpleNamespace(html="", errors=[], requests=[])
    shop.add_url_rule("/", "page", lambda: made.html)
    shop.add_url_rule("/results", "results", lambda: {"searched": request.args["q"]})
    with ExitStack() as stack:
        made.history = history = stack.enter_context(Autocomplete("sqlite://"))
        history.configure(matches="prefix,word")
        history.commit_many(SEARCHES)
        origins = [f"http://127.0.0.1:{shop_port}"]
        blueprint = create_blueprint(history, admin_token="token", cors_origins=origins)
        service.register_blueprint(blueprint, url_prefix="/search")
        made.url = stack.enter_context(running(service, free_port())) + "/search"
        shop_url = stack.enter_context(running(shop, shop_port))

        def visit(url, **options):
            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.on("pageerror", lambda error: made.errors.append(error))
            page.on(
                "console", lambda m: "Content Security" in m.text and made.errors.append(m.text)
            )
            page.on("request", lambda sent: made.requests.append(sent.url))
            page.goto(url)
            return page

        def in_shop(body=SNIPPETS[0], direction="ltr", **options):
            made.html = (
                f'<!doctype html><html lang="en" dir="{direction}"><title>Shop</title>'
                '<meta name="viewport" content="width=device-width"><main><h1>Shop</h1>'
                f"{body.replace('http://127.0.0.1:8000', made.url)}</main>"
            )
            return visit(shop_url, **options)

        made.visit, made.in_shop = visit, in_shop
        yield made
    assert made.errors == []
    assert all(url.startswith((made.url, shop_url)) for url in made.requests)


def expect_options(page, *names):
    expect(page.get_by_role("option")).to_have_text(list(names))


def expect_accessible(page, libraries):
    page.evaluate((libraries / "axe-core/axe.min.js").read_text("utf-8") + ";0")
    violations = page.evaluate("axe.run()")["violations"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == []
    assert page.evaluate(
        "document.documentElement.scrollWidth <= document.documentElement.clientWidth"
    )


def test_the_keyboard_picks_submits_and_commits_once(site):
    page = site.in_shop()
    box = page.get_by_role("combobox")
    box.press_sequentially("oak")
    expect_options(page, "oak desk", "oak bed")
    expect(page.get_by_role("status")).to_have_text("Suggestions: 2")
    box.press("Escape")
    expect(box).to_have_attribute("aria-expanded", "false")
    box.press("ArrowDown")
    expect(box).to_have_attribute("aria-expanded", "true")
    for key in ("ArrowDown", "ArrowUp", "ArrowUp"):
        box.press(key)
    chosen = page.get_by_role("option", selected=True)
    expect(chosen).to_have_text("oak bed")
    expect(box).to_have_attribute("aria-activedescendant", chosen.get_attribute("id"))
    assert stored(site.history) == SEARCHES
    box.press("Enter")
    page.wait_for_url("**/results?q=oak+bed")
    eventually(lambda: stored(site.history) == SEARCHES | {"oak bed": 8})
    assert sum(url.endswith("/commit") for url in site.requests) == 1


@pytest.mark.parametrize("options", [{}, PHONE], ids=["pointer", "touch"])
def test_picking_and_then_removing_a_recent_search(site, options, libraries):
    page = site.in_shop(**options)

    def touch(target):
        target.tap() if options else target.click()

    for text in ("old lamp", "oak bed"):
        touch(page.get_by_role("combobox"))
        touch(page.get_by_role("option", name=text))
        page.wait_for_url("**/results?*")
        page.goto(page.url.partition("results")[0])
    touch(page.get_by_role("combobox"))
    recent = page.locator("[data-match=recent]")
    expect(recent).to_have_text(["oak bed", "old lamp"])
    expect(page.get_by_role("option")).to_have_count(5)
    expect_accessible(page, libraries)
    touch(recent.last.locator(".autocomplete-remove"))
    expect(recent).to_have_text(["oak bed"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Delete")
    page.reload()
    touch(page.get_by_role("combobox"))
    expect_options(page, "oak desk", "oak bed", "old lamp", "Maßband", "🍕 pizza oven")
    expect(recent).to_have_count(0)


def test_matches_are_marked_and_markup_stays_text(site):
    site.history.commit(MARKUP)
    page = site.in_shop()
    for typed, marked in (("massb", "Maßb"), ("piz", "piz"), ("<img", "<img")):
        page.get_by_role("combobox").fill(typed)
        expect(page.locator("mark")).to_have_text([marked])
    expect_options(page, MARKUP)
    assert page.locator("img, b").count() == 0


def test_a_late_answer_replaces_nothing(site):
    page, held = site.in_shop(), []
    # A fetch that cannot be aborted, so the late answer really arrives.
    page.evaluate("const real = fetch; window.fetch = (url) => real(url); 0")
    page.route(re.compile(r"q=ol?&"), lambda route: held.append(route))
    box = page.get_by_role("combobox")

    def release():
        with page.expect_request_finished():
            held.pop().continue_()
        page.wait_for_timeout(200)

    box.press_sequentially("oa")
    expect_options(page, "oak desk", "oak bed")
    release()
    expect_options(page, "oak desk", "oak bed")
    with page.expect_request("**/suggest?q=ol&*"):
        box.fill("ol")
    box.press("Escape")
    release()
    expect_options(page)


@pytest.mark.parametrize("in_form", [True, False])
def test_the_enter_of_an_input_method_commits_nothing(site, in_form):
    stay = '<form onsubmit="return false">'
    page = site.in_shop(SNIPPETS[0].replace('<form action="/results">', stay * in_form))
    page.get_by_role("combobox").focus()
    keyboard = page.context.new_cdp_session(page)
    enter = {"type": "keyDown", "key": "Enter", "code": "Enter", "text": "\r"}
    keyboard.send(
        "Input.imeSetComposition", {"text": "にほ", "selectionStart": 2, "selectionEnd": 2}
    )
    keyboard.send("Input.dispatchKeyEvent", enter | {"windowsVirtualKeyCode": 13})
    keyboard.send("Input.insertText", {"text": "日本"})
    keyboard.send("Input.dispatchKeyEvent", enter | {"windowsVirtualKeyCode": 229})  # As Safari.
    page.keyboard.type("!")
    with page.expect_response("**/commit"):
        page.keyboard.press("Enter")
        page.keyboard.press("Enter")
    page.wait_for_timeout(200)
    assert stored(site.history) == SEARCHES | {"日本!": 1}


def test_with_the_service_down_it_is_a_plain_form(site):
    page = site.in_shop()
    page.route(f"{site.url}/**", lambda route: route.abort())
    page.get_by_role("combobox").fill("oak")
    page.keyboard.press("Enter")
    page.wait_for_url("**/results?q=oak")


def test_right_to_left_dark_and_themed_on_a_phone(site, libraries):
    site.history.commit("كتاب طبخ " * 12)
    page = site.in_shop(direction="rtl", color_scheme="dark", **PHONE)
    page.get_by_role("combobox").fill("كتا")
    listbox = page.get_by_role("listbox")
    expect(listbox).to_have_css("background-color", "rgb(26, 34, 32)")
    field, shown = page.get_by_role("combobox").bounding_box(), listbox.bounding_box()
    assert shown["x"] >= 0
    assert shown["x"] + shown["width"] == pytest.approx(field["x"] + field["width"], abs=1)
    expect_accessible(page, libraries)
    page.evaluate("document.body.style.setProperty('--autocomplete-background', 'navy')")
    expect(listbox).to_have_css("background-color", "rgb(0, 0, 128)")


@pytest.mark.parametrize(
    ("snippet", "scripts", "options"),
    [
        (1, ["jquery/dist/jquery.js", "jquery-ui/dist/jquery-ui.js"], ".ui-menu-item"),
        (2, ["jquery/dist/jquery.js", "select2/dist/js/select2.js"], ".select2-results__option"),
        (3, ["htmx.org/dist/htmx.js"], "#suggestions option"),
    ],
    ids=["jquery-ui", "select2", "htmx"],
)
def test_the_docs_snippets_with_the_real_libraries(site, libraries, snippet, scripts, options):
    site.history.commit(f"oak {MARKUP}")
    loaded = "".join(f"<script>{(libraries / s).read_text('utf-8')}</script>" for s in scripts)
    page = site.in_shop(loaded + SNIPPETS[snippet])
    if snippet == 2:
        page.evaluate("$('#search').select2('open'); 0")
    page.locator("input").press_sequentially("oak")
    read = "all => all.map(each => each.textContent || each.value)"
    expected = ["oak desk", "oak bed", f"oak {MARKUP}"]
    eventually(lambda: page.locator(options).evaluate_all(read) == expected, 10)
    assert page.evaluate("window.ran") is None


LOOKS = pytest.mark.parametrize(
    "look", [{}, PHONE | {"color_scheme": "dark"}], ids=["desktop", "dark-phone"]
)


@LOOKS
def test_the_home_page_shows_the_ranking_change(site, libraries, look):
    site.history.commit(MARKUP)
    page = site.visit(site.url, **look)
    expect(page.locator("pre").first).to_contain_text(f'src="{site.url}/autocomplete.js"')
    for count in (8, 9, 10):
        page.get_by_role("combobox").fill("oak bed")
        page.keyboard.press("Enter")
        expect(page.locator("#outcome")).to_contain_text(f"now {count}")
    expect(page.locator("#ranking bdi")).to_have_text(["oak bed", "oak desk", "old lamp"])
    expect_accessible(page, libraries)
    page.get_by_role("combobox").fill("<")
    expect(page.locator("#ranking bdi")).to_have_text([MARKUP])
    expect_options(page, MARKUP)
    expect_accessible(page, libraries)


@LOOKS
def test_the_admin_page(site, libraries, look):
    history = site.history
    history.commit(MARKUP)
    history.create_collection("books")
    history.commit_many([f"book {number:02}" for number in range(20)], "books")
    page = site.visit(f"{site.url}/admin", **look)
    page.on("dialog", lambda dialog: dialog.accept())
    message, rows = page.locator("#message"), page.locator("#sentences bdi")

    def press(name, says):
        page.get_by_role("button", name=name, exact=True).click()
        expect(message).to_contain_text(says)

    page.get_by_label("Admin token").fill("wrong")
    press("Sign in", "not the admin token")
    expect_accessible(page, libraries)
    page.get_by_label("Admin token").fill("token")
    page.keyboard.press("Enter")
    expect(rows).to_have_text([*SEARCHES, MARKUP])
    expect(page.locator("#plot")).to_have_accessible_name(re.compile("6 today"))
    press("Pin old lamp", "Pinned")
    press("Explain old lamp", "Lifted by a pin")
    press("Block oak desk", "Blocked")
    press("Delete Maßband", "Deleted")
    page.get_by_label("min_count").fill("2")
    press("Save settings", "Saved")
    assert history.collections()[1].settings["min_count"] == 2
    page.get_by_role("textbox", name="Try a prefix").fill("o")
    expect(page.locator("#tried bdi")).to_have_text(["old lamp", "oak bed", "🍕 pizza oven"])
    page.get_by_label("Show", exact=True).select_option(label="Hidden")
    expect(rows).to_have_count(2)
    expect_accessible(page, libraries)
    press("Unblock oak desk", "Unblocked")
    expect(rows).to_have_text([MARKUP])
    assert page.evaluate("window.ran") is None
    page.get_by_label("Show", exact=True).select_option(label="Most used")
    page.get_by_label("Collection").select_option("books")
    expect(rows).to_have_count(15)
    page.get_by_role("button", name="Next").click()
    expect(rows).to_have_count(5)
    page.get_by_role("searchbox").fill("k 07")
    expect(rows).to_have_text(["book 07"])
