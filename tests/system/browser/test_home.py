"""The page at /."""

from playwright.sync_api import expect

from tests.system.browser.tools import LOOKS, MARKUP, SEARCHES, expect_accessible, expect_options


@LOOKS
def test_it_shows_the_ranking_change(site, libraries, look):
    site.history.commit(MARKUP)
    page = site.visit(f"{site.url}/", **look)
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


def test_it_tells_why_there_is_nothing_and_keeps_a_failed_search(site):
    for text in SEARCHES:
        site.history.delete(text)
    page = site.visit(site.url)
    box, nothing = page.get_by_role("combobox"), page.locator("#nothing")
    expect(nothing).to_contain_text("Nothing yet")
    box.fill("zz")
    expect(nothing).to_contain_text("No search starts like that")
    site.failing = ("/suggest", "/commit")
    box.fill("elm")
    expect(nothing).to_contain_text("does not answer")
    box.press("Enter")
    expect(page.locator("#outcome")).to_contain_text("did not answer")
    expect(box).to_have_value("elm")
    site.failing = ()
    box.press("Enter")
    expect(page.locator("#outcome")).to_contain_text("Its count is now 1.")


def test_a_relative_link_is_named_and_not_opened(site):
    site.history.set_data("old lamp", {"url": "/lamps/old"})
    page = site.visit(f"{site.url}/")
    page.get_by_role("combobox").fill("old")
    page.get_by_role("option", name="old lamp").click()
    expect(page.locator("#outcome")).to_contain_text(
        "now 6. On your site, it would open /lamps/old"
    )
