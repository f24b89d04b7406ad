"""The console builds its settings form from the declarations in /openapi.json."""

from playwright.sync_api import expect

from tests.system.browser.tools import Console, only_chromium

DOCUMENT = "**/openapi.json*"


@only_chromium
def test_a_control_follows_the_declaration(site):
    def with_another_declaration(route):
        document = route.fetch().json()
        setting = document["components"]["schemas"]["CollectionSettings"]["properties"]["min_count"]
        setting["x-console"]["label"] = "Another label"
        setting["maximum"] = 7
        route.fulfill(json=document)

    page = site.visit(f"{site.url}/admin/#/default/settings")
    page.route(DOCUMENT, with_another_declaration)
    expect(Console(page).field("Another label")).to_have_attribute("max", "7")


@only_chromium
def test_only_the_settings_form_needs_the_declarations(site):
    page = site.visit(f"{site.url}/admin/#/default/sentences")
    page.route(DOCUMENT, lambda route: route.abort())
    console = Console(page)
    expect(page.locator("#view")).to_contain_text("oak bed")
    console.go("default/settings")
    expect(page.locator("#view")).to_contain_text("The service cannot be reached")
    page.unroute(DOCUMENT)
    expect(console.field("People needed")).to_be_visible(timeout=10_000)
