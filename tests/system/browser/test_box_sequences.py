"""The search box when one thing follows another: a return, a page's own handler, a new token."""

import subprocess
import time

import jwt
import pytest
from playwright.sync_api import expect

from autocomplete import make_token
from tests.conftest import stored
from tests.support.processes import eventually
from tests.system.browser.test_box import committed, field, form
from tests.system.browser.test_box_in_pages import expect_under_the_field, scripts
from tests.system.browser.tools import FIELD, SCRIPT, SECRET, expect_options, only_chromium, snippet

SEEN = "<script>window.seen = []</script>"
HANDLERS = {
    "reads": "seen.push(this.value)",
    "submits": "event.preventDefault(); this.form.requestSubmit()",
    "clears": "event.preventDefault(); seen.push(this.value); this.value = ''",
}
REACT_FORM = """
import { useState } from "react";
import { createRoot } from "react-dom/client";
function Shop() {
  const [text, setText] = useState("");
  const onKeyDown = (event) => {
    if (event.key === "Enter") { event.preventDefault(); seen.push(text); }
  };
  return <form onSubmit={(event) => { event.preventDefault(); seen.push(text); }}>
    <input aria-label="Search" data-autocomplete value={text} onKeyDown={onKeyDown}
      onChange={(event) => setText(event.target.value)} />
  </form>;
}
createRoot(document.getElementById("app")).render(<Shop />);
"""
HYDRATED = """
import { hydrateRoot } from "react-dom/client";
const shop = <form><input aria-label="Search" data-autocomplete="" /><button>Go</button></form>;
window.hydrate = () => hydrateRoot(document.getElementById("app"), shop,
  { onRecoverableError: (error) => seen.push(error.message) });
"""
RADIX = """
import { createRoot } from "react-dom/client";
import * as Dialog from "@radix-ui/react-dialog";
createRoot(document.getElementById("app")).render(
  <Dialog.Root defaultOpen><Dialog.Portal><Dialog.Content aria-describedby={undefined}>
    <Dialog.Title>Search</Dialog.Title><input aria-label="Search" data-autocomplete />
  </Dialog.Content></Dialog.Portal></Dialog.Root>);
"""
VUE = """<div id="app"><input aria-label="Search" data-autocomplete v-model="text"
  @keydown.enter="search"></div><script src="/lib/vue/dist/vue.global.js"></script>
<script>Vue.createApp({ data: () => ({ text: "" }),
  methods: { search() { seen.push(this.text) } } }).mount("#app")</script>"""


def bundled(source, libraries):
    command = [libraries / ".bin/esbuild", "--bundle", "--loader=jsx", "--jsx=automatic"]
    code = subprocess.check_output(command, input=source, text=True, cwd=libraries.parent)
    return f"<script>{code}</script>"


def choose_old_lamp(page):
    page.get_by_role("combobox").press_sequentially("old")
    expect_options(page, "old lamp")
    page.keyboard.press("ArrowDown")


def expect_one_search(site, page):
    choose_old_lamp(page)
    page.keyboard.press("Enter")
    eventually(lambda: committed(site))
    page.wait_for_timeout(200)
    assert (page.evaluate("seen"), committed(site)) == (["old lamp"], ["old lamp"])


@pytest.mark.parametrize("keeper", ["browser", "service"])
def test_a_recent_search_keeps_its_row_and_obeys_the_limit(site, keeper):
    site.history.configure(user_history=5)
    site.history.set_data("old lamp", {"label": "Lighting", "url": "/lamp"})
    token = make_token(SECRET, "default", user="ann") if keeper == "service" else ""
    page = site.in_shop(form(field(f'data-limit="1" data-token="{token}"')))
    for visits, typed in enumerate(("oak d", "old", ""), 1):
        page.get_by_role("combobox").fill(typed)
        page.get_by_role("combobox").click()
        expect(page.get_by_role("option")).to_have_count(1)
        if not typed:
            expect(page.locator("[data-match=recent] .autocomplete-label")).to_have_text("Lighting")
        page.get_by_role("option", name=typed or "old lamp").click()
        eventually(
            lambda n=visits: len(site.results) == n and site.history.stats().learned == 26 + n
        )
        page.goto(site.shop_url)
    assert site.results == ["/results?q=oak+desk", "/lamp", "/lamp"]


def test_hanging_recent_searches_do_not_hold_back_the_popular_ones(site):
    token = make_token(SECRET, "default", user="ann")
    page, site.delays = site.in_shop(field(f'data-token="{token}"') + SCRIPT), {"/recent": 4}
    page.get_by_role("combobox").click()
    expect(page.get_by_role("option")).to_have_count(5, timeout=3000)


@pytest.mark.parametrize("handler", HANDLERS)
def test_a_pages_enter_handler_sees_the_chosen_row_once(site, handler):
    own = field(f"""onkeydown="if (event.key === 'Enter') {{ {HANDLERS[handler]} }}" """)
    inside = form(own, 'onsubmit="seen.push(q.value); return false"')
    expect_one_search(site, site.in_shop(SEEN + (own + SCRIPT if handler == "reads" else inside)))


@pytest.mark.parametrize("framework", ["React", "Vue"])
def test_a_frameworks_enter_handler_sees_the_chosen_row_once(site, libraries, framework):
    app = VUE if framework == "Vue" else f'<div id="app"></div>{bundled(REACT_FORM, libraries)}'
    expect_one_search(site, site.in_shop(SEEN + app + SCRIPT))


def test_react_hydrates_a_form_that_is_being_typed_into(site, libraries):
    rendered = '<form><input aria-label="Search" data-autocomplete=""><button>Go</button></form>'
    style = "<style>input + button { margin-left: 7px }</style>"
    app = f'<div id="app">{rendered}</div>{bundled(HYDRATED, libraries)}'
    page = site.in_shop(SEEN + style + app + SCRIPT)
    choose_old_lamp(page)
    page.evaluate("hydrate(); 0")
    page.wait_for_timeout(300)
    assert page.evaluate("seen") == []
    expect(page.get_by_role("combobox")).to_have_value("old")
    expect(page.get_by_role("button")).to_have_css("margin-left", "7px")


def test_a_bootstrap_input_group_keeps_its_corners(site):
    style = '<link rel="stylesheet" href="/lib/bootstrap/dist/css/bootstrap.css">'
    own = field('class="form-control"')
    group = f'<div class="input-group"><button class="btn">Go</button>{own}</div>'
    page = site.in_shop(style + group + SCRIPT)
    choose_old_lamp(page)
    expect(page.get_by_role("combobox")).to_have_css("border-top-right-radius", "6px")


def test_a_colour_for_every_element_leaves_the_rows_readable(site):
    page = site.in_shop("<style>* { color: #fff }</style>" + FIELD + SCRIPT)
    choose_old_lamp(page)
    colours = "all => all.map(each => getComputedStyle(each).color)"
    assert "rgb(255, 255, 255)" not in page.locator("autocomplete-list *").evaluate_all(colours)


@pytest.mark.parametrize("zoomed", ["html", "body", "main"])
@pytest.mark.parametrize("zoom", [0.7, 1.5])
def test_the_list_is_under_a_zoomed_field(site, zoomed, zoom):
    style = f"<style>{zoomed} {{ zoom: {zoom} }} input {{ margin: 90px; width: 400px }}</style>"
    page = site.in_shop(style + FIELD + SCRIPT)
    choose_old_lamp(page)
    expect_under_the_field(page)


def test_a_pick_is_no_click_outside_an_overlay(site):
    check = """<script>for (const type of ["click", "mousedown", "pointerdown"])
        document.addEventListener(type, ({ target }) => {
            if (!overlay.contains(target)) overlay.hidden = true })</script>"""
    page = site.in_shop(f'<div id="overlay">{FIELD}</div>{check}{SCRIPT}')
    choose_old_lamp(page)
    page.get_by_role("option").click()
    eventually(lambda: committed(site) == ["old lamp"])
    expect(page.locator("#overlay")).to_be_visible()


def test_a_radix_dialog_stays_open_for_a_pick_and_for_the_first_escape(site, libraries):
    page = site.in_shop(f'<div id="app"></div>{bundled(RADIX, libraries)}{SCRIPT}')
    choose_old_lamp(page)
    page.get_by_role("option").click()
    page.get_by_role("combobox").fill("oak d")
    expect_options(page, "oak desk")
    for dialogs in (1, 0):
        page.keyboard.press("Escape")
        expect_options(page)
        expect(page.get_by_role("dialog")).to_have_count(dialogs)
    assert committed(site) == ["old lamp"]


@only_chromium  # Playwright does not follow Firefox's new tabs.
def test_a_click_with_control_opens_a_new_tab(site):
    site.history.set_data("old lamp", {"url": "/lamp"})
    page = site.in_shop()
    choose_old_lamp(page)
    with page.context.expect_page():
        page.get_by_role("option").click(modifiers=["Control"])
    eventually(lambda: page.title() and site.results == ["/lamp"] and committed(site))
    assert page.url == f"{site.shop_url}/"
    expect(page.get_by_role("combobox")).to_have_value("old")


def test_a_new_token_keeps_the_chosen_row(site):
    page = site.in_shop()
    choose_old_lamp(page)
    token = make_token(SECRET, "default")
    page.get_by_role("combobox").evaluate("(box, token) => { box.dataset.token = token }", token)
    page.wait_for_timeout(200)
    page.keyboard.press("Enter")
    eventually(lambda: committed(site) == ["old lamp"])


@pytest.mark.parametrize("fault", ["tag", "token"])
def test_what_may_be_counted_is_counted_and_the_page_is_told(site, fault):
    site.history.commit("old lamp", tags="light")
    claims = jwt.decode(make_token(SECRET, "default"), options={"verify_signature": False})
    expired = jwt.encode(claims | {"exp": int(time.time()) - 600}, SECRET)
    attributes = 'data-tags="light,unknown"' if fault == "tag" else f'data-token="{expired}"'
    listener = "<script>addEventListener('autocomplete:error', (e) => seen.push(e.detail))</script>"
    page = site.in_shop(SEEN + listener + field(attributes) + SCRIPT)
    choose_old_lamp(page)
    page.keyboard.press("Enter")
    eventually(lambda: stored(site.history)["old lamp"] == 7)
    code = {"tag": "unknown_tags", "token": "unauthorized"}[fault]
    eventually(lambda: {each["code"] for each in page.evaluate("seen")} == {code})
    assert site.history.explain("old lamp").sentence.tags == {"light": 2 if fault == "tag" else 1}


def test_tom_select_survives_a_failure_a_slow_answer_and_a_second_search(site):
    page = site.in_shop(scripts("tom-select/dist/js/tom-select.base.js") + snippet("Tom Select 2"))
    box, options = page.locator("input"), page.locator(".ts-dropdown .option")
    site.failing = ("/suggest",)
    box.press_sequentially("z")
    page.wait_for_timeout(800)
    expect(page.locator(".loading")).to_have_count(0)
    site.failing, site.delays = (), {"q=o&": 1.5}
    box.press("Backspace")
    box.press_sequentially("o")
    page.wait_for_timeout(500)
    box.press_sequentially("ld")
    page.wait_for_timeout(1600)
    expect(options).to_have_text(["old lamp"])
    options.click()
    box.press_sequentially("oak b")
    expect(options).to_have_text(["oak bed"])
    page.keyboard.press("Enter")
    expect(page.locator("select")).to_have_value("oak bed")
