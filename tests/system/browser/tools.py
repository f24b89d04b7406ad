"""What the browser tests share, other than fixtures."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.conftest import ROOT

SEARCHES = {"oak desk": 9, "oak bed": 7, "old lamp": 5, "Maßband": 3, "🍕 pizza oven": 2}
MARKUP = '<img src=x onerror="window.ran=1"> & <b>co</b>'
SECRET = "a secret that is long enough to sign tokens"
SCRIPT = '<script src="http://127.0.0.1:8000/autocomplete.js" defer></script>'
FIELD = '<input name="q" aria-label="Search" data-autocomplete>'
PHONE = {"viewport": {"width": 360, "height": 720}, "has_touch": True, "is_mobile": True}

LOOKS = pytest.mark.parametrize(
    "look", [{}, PHONE | {"color_scheme": "dark"}], ids=["desktop", "dark-phone"]
)
only_chromium = pytest.mark.parametrize("browser", ["chromium"], indirect=True)
needs_downloads = pytest.mark.usefixtures("downloads")
everywhere = pytest.mark.parametrize(
    ("browser", "site"),
    [("chromium", "local"), ("firefox", "local"), ("chromium", "deployed")],
    indirect=True,
)


def snippet(heading):
    """The first HTML under a heading of the manual."""
    manual = (ROOT / "docs/reference/search-box.md").read_text("utf-8")
    return re.search(rf"# {re.escape(heading)}\n.*?```html\n(.*?)```", manual, re.S)[1]


def expect_options(page, *names):
    expect(page.get_by_role("option")).to_have_text(list(names))


def expect_accessible(page, libraries):
    if not page.evaluate("'axe' in window"):
        page.evaluate((libraries / "axe-core/axe.min.js").read_text("utf-8") + ";0")
    found = "r => r.violations.map(each => [each.id, each.nodes[0].html])"
    violations = page.evaluate(f"axe.run().then({found})")
    assert not violations, violations
    assert page.evaluate(
        "document.documentElement.scrollWidth <= document.documentElement.clientWidth"
    )


class Console:
    """The console as a moderator uses it."""

    def __init__(self, page, token="token"):
        self.page = page
        self.rows = page.locator("tbody bdi")
        self.notice = page.locator(".notice[data-state] p")
        self.dialog = page.get_by_role("dialog").last
        page.get_by_label("Admin token").fill(token)
        page.keyboard.press("Enter")

    def go(self, place):
        self.page.evaluate("place => { location.hash = '#/' + place }", place)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).last

    def field(self, label):
        return self.page.get_by_label(label, exact=True).last

    def write(self, label, text):
        """In Firefox, `fill` adds to a number."""
        self.field(label).press("Control+a")
        self.page.keyboard.press("Backspace")
        self.page.keyboard.type(text)

    def press(self, name, says=None):
        self.button(name).press("Enter")
        if says:
            expect(self.notice).to_contain_text(says, timeout=20_000)

    def confirm(self, name, asks, says=None):
        expect(self.dialog).to_contain_text(asks)
        self.press(name, says)


def opened(site, place, token="token", **look):
    return Console(site.visit(f"{site.url}/admin/#/{place}", **look), token)


def downloaded(console, name):
    with console.page.expect_download() as download:
        console.press(name)
    return Path(download.value.path()).read_text("utf-8-sig")
