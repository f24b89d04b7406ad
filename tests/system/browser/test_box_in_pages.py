"""The search box among other people's stylesheets, frameworks and libraries."""

import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.processes import eventually
from tests.system.browser.test_box import committed, compose
from tests.system.browser.tools import FIELD, MARKUP, SCRIPT, expect_options, only_chromium, snippet

HOSTILE = """<style>
nav { overflow: hidden; height: 40px; transform: translateX(10px); font-size: 0 }
nav ul, nav div { display: flex } nav ul ul, nav li div, nav li span { display: none }
nav li { float: left; white-space: nowrap }
#menu li * { position: relative; margin: 20px; display: inline; float: left }
#menu li input { margin: 0; font-size: 16px } mark { display: block }
</style>"""
REACT = """
import { StrictMode, useState } from "react";
import { createRoot } from "react-dom/client";
function Shop() {
  const [text, setText] = useState(""), [searched, setSearched] = useState("");
  const [open, setOpen] = useState(true);
  const search = (event) => { event.preventDefault(); setSearched(text); setText(""); };
  return <form onSubmit={search}>
    {open && <input aria-label="Search" data-autocomplete value={text}
      onChange={(event) => setText(event.target.value.toLowerCase())} />}
    <button disabled={text.length < 5}>Go</button>
    <button type="button" onClick={() => setOpen(!open)}>Toggle</button>
    <output>{searched}</output>
  </form>;
}
createRoot(document.getElementById("app")).render(<StrictMode><Shop /></StrictMode>);
"""
VUE = """<form id="app">
<input aria-label="Search" data-autocomplete MODEL="text"><p>{{ text }}</p></form>
<script src="/lib/vue/dist/vue.global.js"></script>
<script>app.onsubmit = () => false;
Vue.createApp({ data: () => ({ text: "" }) }).mount("#app")</script>"""
OURS = "autocomplete-list, autocomplete-status"


def scripts(*paths):
    return "".join(f'<script src="/lib/{path}"></script>' for path in paths)


def expect_under_the_field(page):
    def is_under():
        box, shown = (page.get_by_role(role).bounding_box() for role in ("combobox", "listbox"))
        gap = shown["y"] - box["y"] - box["height"]
        sides = abs(shown["x"] - box["x"]) + abs(shown["width"] - max(box["width"], 240))
        return 0 <= gap <= 8 and sides < 2

    eventually(is_under, 5)


def test_a_hostile_stylesheet_leaves_the_list_readable(site):
    page = site.in_shop(f'{HOSTILE}<nav id="menu"><ul><li>{FIELD}</li></ul></nav>{SCRIPT}')
    page.get_by_role("combobox").fill("oak")
    expect_options(page, "oak desk", "oak bed")
    expect(page.get_by_role("option").first).to_have_css("display", "flex")
    expect_under_the_field(page)
    first, second = (each.bounding_box() for each in page.get_by_role("option").all())
    assert second["y"] >= first["y"] + first["height"]
    assert 40 <= first["height"] <= 48
    assert page.locator("mark").first.bounding_box()["width"] > 15
    page.get_by_role("option").last.click()
    expect(page.get_by_role("combobox")).to_have_value("oak bed")


def test_the_list_follows_a_field_that_slides_widens_and_scrolls_away(site):
    style = """<style>dialog { animation: slide 0.6s; margin-top: 150px } input { width: 250px }
        @keyframes slide { from { translate: 0 -140px } }
        #pane { height: 60px; overflow: auto }</style>"""
    pane = f'<div id="pane">{FIELD}<div style="height: 600px"></div></div>'
    page = site.in_shop(f"{style}<dialog>{pane}</dialog>{SCRIPT}")
    page.evaluate(
        "document.querySelector('dialog').showModal(); document.querySelector('input').focus()"
    )
    expect(page.get_by_role("option")).to_have_count(5)
    page.wait_for_timeout(700)
    expect_under_the_field(page)
    page.get_by_role("combobox").evaluate("box => { box.style.width = '400px' }")
    expect_under_the_field(page)
    page.evaluate("pane.scrollTop = 300")
    expect(page.locator("autocomplete-list")).to_be_hidden()
    page.evaluate("pane.scrollTop = 0")
    expect(page.get_by_role("listbox")).to_be_visible()


def test_escape_closes_the_list_and_only_then_a_bootstrap_modal(site):
    style = '<link rel="stylesheet" href="/lib/bootstrap/dist/css/bootstrap.css">'
    content = f'<div class="modal-dialog"><div class="modal-content">{FIELD}</div></div>'
    modal = f'<div class="modal" tabindex="-1">{content}</div>'
    page = site.in_shop(style + modal + scripts("bootstrap/dist/js/bootstrap.bundle.js") + SCRIPT)
    page.evaluate("new bootstrap.Modal('.modal').show(); 0")
    page.get_by_role("combobox").fill("old")
    expect_options(page, "old lamp")
    page.keyboard.press("Escape")
    expect_options(page)
    expect(page.locator(".modal")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(".modal")).to_be_hidden()


def test_react(site, libraries):
    command = [libraries / ".bin/esbuild", "--bundle", "--loader=jsx", "--jsx=automatic"]
    bundle = subprocess.check_output(command, input=REACT, text=True, cwd=libraries.parent)
    page = site.in_shop(f'<div id="app"></div><script>{bundle}</script>{SCRIPT}')
    box = page.get_by_role("combobox")
    for searches in (1, 2):
        box.press_sequentially("OAK")
        expect_options(page, "oak desk", "oak bed")
        page.get_by_role("option", name="oak bed").click()
        expect(page.locator("output")).to_have_text("oak bed")
        expect(box).to_have_value("")
        eventually(lambda searches=searches: committed(site) == ["oak bed"] * searches)
        page.get_by_role("button", name="Toggle").press("Enter")
        expect(page.locator(OURS)).to_have_count(0)
        page.get_by_role("button", name="Toggle").press("Enter")


@pytest.mark.parametrize("model", ["v-model", "v-model.lazy"])
def test_vue(site, model):
    page = site.in_shop(VUE.replace("MODEL", model) + SCRIPT)
    page.get_by_role("combobox").press_sequentially("old")
    expect_options(page, "old lamp")
    page.get_by_role("option").click()
    expect(page.locator("p")).to_have_text("old lamp")
    eventually(lambda: committed(site) == ["old lamp"])


@only_chromium
def test_vue_notices_a_pick_during_composition(site):
    page = site.in_shop(VUE.replace("MODEL", "v-model") + SCRIPT)
    page.get_by_role("combobox").focus()
    compose(page, "old")
    expect_options(page, "old lamp")
    page.get_by_role("option").click()
    expect(page.locator("p")).to_have_text("old lamp")
    expect(page.get_by_role("combobox")).to_have_value("old lamp")


def test_a_value_that_code_sets_closes_the_list(site):
    page = site.in_shop()
    page.get_by_role("combobox").fill("old")
    expect_options(page, "old lamp")
    page.get_by_role("combobox").evaluate("box => { box.value = 'elm' }")
    expect_options(page)


def test_a_field_in_a_shadow_root(site):
    form = f'<form action="/results">{FIELD}</form>'
    host = f'<div><template shadowrootmode="open">{form}</template></div>'
    page = site.in_shop(host + SCRIPT)
    page.get_by_label("Search").click()
    page.keyboard.type("old")
    expect_options(page, "old lamp")
    expect(page.get_by_role("option")).to_have_css("display", "flex")
    page.get_by_role("option").click()
    eventually(lambda: site.results == ["/results?q=old+lamp"] and committed(site) == ["old lamp"])


@pytest.mark.parametrize("htmx", ["htmx.org", "htmx2"])
def test_it_works_after_an_htmx_history_restore(site, htmx):
    link = '<a href="/next" hx-get="/next" hx-target="main" hx-push-url="true">Next</a>'
    page = site.in_shop(FIELD + link + scripts(f"{htmx}/dist/htmx.js") + SCRIPT)
    expect(page.get_by_role("combobox")).to_be_visible()
    page.get_by_role("link").click()
    expect(page.get_by_role("heading")).to_have_text("Results")
    page.evaluate("history.back()")
    page.get_by_role("combobox").fill("old")
    expect_options(page, "old lamp")
    assert page.locator(OURS).count() == 2


JQUERY = "jquery/dist/jquery.js"
RECIPES = {
    "jquery-ui": ("jQuery UI 1.14", [JQUERY, "jquery-ui/dist/jquery-ui.js"], ".ui-menu-item"),
    "select2": ("Select2 4.1", [JQUERY, "select2/dist/js/select2.js"], ".select2-results__option"),
    "tom-select": (
        "Tom Select 2",
        ["tom-select/dist/js/tom-select.base.js"],
        ".ts-dropdown .option",
    ),
    "htmx-4": ("htmx 4 and 2", ["htmx.org/dist/htmx.js"], "#suggestions option"),
    "htmx-2": ("htmx 4 and 2", ["htmx2/dist/htmx.js"], "#suggestions option"),
}


@pytest.mark.parametrize("name", RECIPES)
def test_the_manuals_recipes_with_the_real_libraries(site, name):
    heading, paths, options = RECIPES[name]
    site.history.commit(f"oak {MARKUP}")
    parts = [scripts(*paths), snippet(heading)]
    page = site.in_shop("".join(parts[::-1] if name.startswith("htmx") else parts))
    if name == "select2":
        page.evaluate("$('#search').select2('open'); 0")
    page.locator("input").press_sequentially("oak")
    read = "all => all.map(each => each.textContent || each.value)"
    expected = ["oak desk", "oak bed", f"oak {MARKUP}"]
    eventually(lambda: page.locator(options).evaluate_all(read) == expected, 10)
    assert page.evaluate("window.ran") is None
