"""A moderator's jobs in the console."""

import json
import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from autocomplete import make_token
from tests.conftest import stored, texts
from tests.system.browser.tools import (
    LOOKS,
    MARKUP,
    SEARCHES,
    SECRET,
    Console,
    downloaded,
    everywhere,
    expect_accessible,
    needs_downloads,
    opened,
)

PLACES = {
    "overview": "Keys saved",
    "review": "Approve selected",
    "review?tab=tags": "Waiting under a tag",
    "review?tab=blocked": "Unblock",
    "review?tab=no-results": "Delete",
    "sentences": "Delete",
    "rules": "Unblock",
    "rules?tab=allowed": "glue gun",
    "rules?tab=synonyms": "couch",
    "rules?tab=pins": "Unpin",
    "rules?tab=file": "Apply a file",
    "try?q=o&text=oak+bed": "Its count is",
    "settings": "People needed",
    "settings?tab=files": "Remove",
    "settings?tab=people": "Find a person",
    "settings?tab=collections": "Drop this collection",
    "settings?tab=audit": "glue gun",
}

pytestmark = everywhere


@LOOKS
def test_every_view_is_accessible_and_shows_markup_as_text(site, libraries, look):
    history, long = site.history, "x" * 200
    history.configure(min_count=2)
    history.commit(MARKUP, typed="<", picked=1, tags=["<i>"])
    history.commit_many([long])
    history.commit("no such thing", count=3, results=0)
    history.replace_source("shop", {"elm": 1_234_567_890_123})
    history.block(["lamp", long])
    history.allow("glue gun")
    history.set_synonyms([["sofa", "couch"]])
    history.pin("oak bed", end=datetime(2100, 1, 1, tzinfo=UTC))
    page = site.visit(f"{site.url}/admin/", **look)
    expect_accessible(page, libraries)
    console = Console(page)
    expect(page).to_have_url(re.compile("#/default/overview$"))
    expect(page.locator("dd", has_text="1,234,567,890,123")).to_have_css("white-space", "nowrap")
    sizes = "all => all.filter(each => each.offsetParent).map(each => each.offsetHeight)"
    for place, text in PLACES.items():
        console.go(f"default/{place}")
        expect(page.locator("#view")).to_contain_text(text)
        expect(page.locator("[aria-busy]")).to_have_count(0)
        expect_accessible(page, libraries)
        assert page.locator("main img, main b, main i").count() == 0
        assert min(page.locator("button, nav a").evaluate_all(sizes)) >= (44 if look else 38)
    console.go("default/sentences")
    console.press(f"Pin {long}", "But the block")
    assert page.locator("#notice").bounding_box()["height"] < page.viewport_size["height"] / 5
    expect_accessible(page, libraries)
    console.press(f"Edit {MARKUP}")
    expect(console.dialog).to_contain_text("Pin it to the top")
    expect_accessible(page, libraries)


def test_the_overview_reports_and_plots(site):
    site.history.commit("oak desk", typed="oa", picked=1)
    site.history.commit("elm", typed="elm")
    page = opened(site, "default/overview").page
    expect(page.locator("dl").nth(1).locator("dd")).to_have_text(["2", "50%", "6"])
    expect(page.locator(".plot").first).to_have_accessible_name(re.compile("2 today"))
    page.get_by_label("Period").select_option("30")
    expect(page.locator(".plot").first.locator(".whole")).to_have_count(30)
    page.get_by_role("link", name="elm").click()
    expect(page.get_by_label("What a visitor types")).to_have_value("elm")


def test_reviewing_singly_and_in_bulk(site):
    site.history.configure(min_count=8)
    site.history.block("desk")
    console = opened(site, "default/review")
    expect(console.rows).to_have_text(list(SEARCHES)[1:])
    console.press("Approve oak bed", "Approved “oak bed”.")
    expect(console.page.locator("#view")).to_contain_text("3 waiting")
    console.field("Select Maßband").check()
    console.press("Block selected")
    console.confirm("Block", asks="hides nothing that is suggested now", says="Blocked “Maßband”")
    site.history.delete("Maßband")
    console.field("Select all on this page").check()
    console.press("Approve selected", "Approved 2 sentences")
    assert site.suggested() == ["oak bed", "old lamp", "🍕 pizza oven"]
    console.page.get_by_role("link", name="Blocked").click()
    expect(console.rows).to_have_text(["oak desk"])
    console.press("Unblock oak desk")
    console.confirm("Unblock", asks="because it holds “desk”", says="Unblocked “desk”")


def test_the_guard_is_named_and_a_sensitive_text_is_approved_only_by_itself(site):
    site.history.commit_many([("rug", 2), "kim@example.org"], visitor="ann")
    console = opened(site, "default/review")
    expect(console.page.locator("tbody .pill")).to_have_text(
        ["Guard: waits for three people", "Guard: personal data, link or secret"]
    )
    console.field("Select all on this page").check()
    console.press("Approve selected", "Some of these hold personal data")
    console.field("Select kim@example.org").uncheck()
    console.press("Approve selected", "Approved “rug”.")
    assert site.suggested("k") == []
    console.press("Approve kim@example.org", "Approved “kim@example.org”.")
    assert site.suggested("k") == ["kim@example.org"]


def test_publishing_a_collection(site):
    site.history.create_collection("books")
    console = opened(site, "books/settings")
    console.field("Who gets suggestions").select_option("false")
    console.press("Save settings")
    console.confirm("Save", asks="Anybody will be able to read", says="Saved")
    assert site.history.collections()[0].settings["private"] is False


def test_finding_adding_and_editing_sentences(site):
    site.history.commit("Auswärtiges Amt")
    console = opened(site, "default/sentences")
    console.field("Search").fill("auswartiges")
    expect(console.rows).to_have_text(["Auswärtiges Amt"])
    expect(console.page).to_have_url(re.compile(r"sentences\?search=auswartiges$"))
    console.press("Add a sentence")
    console.field("Sentence").fill("OAK DESK")
    console.press("Add", "It is there already, with a count of 9")
    console.field("Sentence").fill("winter sale")
    console.write("Count", "40")
    console.press("Add", "Added “winter sale”")
    expect(console.page.locator("#view")).to_contain_text("7 sentences")
    console.press("Edit Auswärtiges Amt")
    console.write("Count", "12")
    console.field("Tags").fill("state, travel")
    console.field("Link").fill("/amt")
    console.field("Other data").fill("[1]")
    assert "must be a JSON" in console.field("Other data").evaluate("f => f.validationMessage")
    console.field("Other data").fill('{"price": 3}')
    console.field("Until").fill("2100-01-02T03:04")
    console.press("Save", "Saved “Auswärtiges Amt”")
    expect(console.page.locator("tbody")).to_contain_text("until 2 Jan 2100")
    expect(console.button("Edit Auswärtiges Amt")).to_be_focused()
    edited = site.history.explain("Auswärtiges Amt").sentence
    assert (edited.count, edited.tags) == (12, {"state": 12, "travel": 12})
    assert (edited.data, edited.pinned) == ({"url": "/amt", "price": 3}, True)
    assert edited.pin_end == datetime(2100, 1, 2, 3, 4).astimezone()
    assert stored(site.history)["winter sale"] == 40


def test_rules_are_paged_searched_and_previewed(site):
    site.history.block([f"rüde {number:02}" for number in range(61)])
    console = opened(site, "default/rules")
    for first in (20, 40, 60):
        console.press("Next")
        expect(console.rows.first).to_have_text(f"rüde {first}")
    console.press("Unblock rüde 60", "Unblocked")
    expect(console.rows.last).to_have_text("rüde 59")
    console.field("Search").fill("RUDE 55")
    expect(console.rows).to_have_text(["rüde 55"])
    console.field("Word or phrase").fill("oak")
    console.press("Block…")
    expect(console.dialog.get_by_role("listitem")).to_have_text(["oak desk", "oak bed"])
    assert len(site.suggested("oak")) == 2
    console.confirm("Block", asks="This hides 2 sentences", says="Blocked “oak”")
    console.go("default/rules?tab=allowed")
    expect(console.button("Allow")).to_be_visible()
    console.field("Word or phrase").fill("oak bed")
    console.press("Allow")
    console.confirm("Allow", asks="This reveals 1 sentence", says="Allowed")
    assert site.suggested("oak") == ["oak bed"]
    console.press("Remove oak bed")
    console.confirm("Remove", asks="This hides 1 sentence", says="again")
    console.go("default/rules?tab=synonyms")
    console.field("Words that mean the same").fill("lamp, light")
    site.history.set_synonyms([["bed", "cot"]])  # Another admin's, since the list was read.
    console.press("Add", "Added")
    assert len(site.history.synonyms()) == 2
    console.press("Remove bed, cot", "Removed")
    assert site.history.synonyms() == [["lamp", "light"]]
    console.go("default/rules?tab=pins")
    for phrase, says in (("oak sale", "But the block “oak” hides it"), ("new sale", "Pinned “new")):
        console.press("Pin a phrase")
        console.field("Phrase").fill(phrase)
        console.press("Pin", says)
    assert site.suggested()[0] == "new sale"


def test_trying_a_prefix_and_asking_why(site):
    site.history.configure(matches="prefix,tail", min_count=4)
    site.history.commit_many({f"elm {number}": 50 - number for number in range(12)})
    console = opened(site, "default/try")
    answer = console.page.locator("section").last
    for prefix, text, says in (
        ("o", "old lamp", "is suggestion 3 for “o”"),
        ("z", "oak desk", "is not suggested for “z”"),
        ("", "elm 11", "in an empty field: it is number 12 in line"),
        ("m", "maßband", "Hidden by “Searches needed”: it has 3 of 4"),
        ("red oak d", "red oak desk", "Suggested as a tail"),
    ):
        console.field("What a visitor types").fill(prefix)
        console.field("The sentence").fill(text)
        expect(answer).to_contain_text(says)
    console.field("What a visitor types").fill("oak b")
    console.press("Why oak bed")
    expect(answer).to_contain_text("“oak bed” is suggestion 1 for “oak b”")


def test_every_setting_has_a_control_and_losses_are_confirmed(site):
    def settings():
        return site.history.collections()[0].settings

    console, before = opened(site, "default/settings"), settings()
    console.field("Languages").fill("english")
    controls = "document.querySelectorAll('[data-setting]')"
    names = console.page.evaluate(f"[...{controls}].map(each => each.dataset.setting)")
    assert set(names) == set(before)
    console.press("Save settings", "The field “Languages” is invalid")
    console.field("Languages").fill("en de")
    console.page.get_by_label("A typo").check()
    console.field("Order of suggestions").select_option("relevance")
    console.write("Days until a search counts half", "7.5")
    site.history.configure(min_count=2)  # Another admin's.
    console.press("Save settings", "Saved")
    changes = {"languages": ["de", "en"], "matches": ["prefix", "word", "typo"], "min_count": 2}
    assert settings() == before | changes | {"ranking": "relevance", "half_life_days": 7.5}
    console.write("Days until a search counts half", "")
    console.field("Most sentences to keep").fill("2")
    console.press("Save settings")
    expect(console.dialog).to_contain_text("This deletes 3 learned sentences for good")
    console.press("Cancel")
    assert settings()["max_sentences"] is None
    console.press("Save settings")
    console.confirm("Save", asks="for good", says="Saved")
    assert (settings()["max_sentences"], settings()["half_life_days"]) == (2, None)


def test_importing_after_a_preview(site, tmp_path):
    path = tmp_path / "Suchen.csv"
    path.write_bytes("Report\n\nQuery;Count\nGröße;4\noak desk;1\nelm;n/a!\n".encode("cp1252"))
    console = opened(site, "default/settings?tab=files")
    console.field("File").set_input_files(path)
    console.press("Preview", "as in “Encoding” windows-1252")
    console.page.get_by_text("Options", exact=True).click()
    console.field("Encoding").fill("windows-1252")
    console.press("Preview", "Fix the row or use “Skip rows that cannot be read”")
    expect(console.notice).to_contain_text("Suchen.csv, line 6")
    console.field("Skip rows that cannot be read").check()
    console.press("Preview")
    expect(console.dialog.locator("tbody td")).to_have_text(["Größe", "4", "oak desk", "1"])
    assert stored(site.history) == SEARCHES
    console.confirm("Import", asks="1 new sentence, and 1 row added", says="Imported")
    console.press("Preview", "in already")
    assert stored(site.history) == SEARCHES | {"Größe": 4, "oak desk": 10}


@needs_downloads
def test_exporting_and_erasing_a_person(site):
    site.history.configure(user_history=5)
    site.history.commit("my secret", user="ann")
    console = opened(site, "default/settings?tab=files")
    console.field("Format").select_option("csv")
    expect(console.page.locator("#view")).to_contain_text("unreviewed sentences become public")
    assert '"oak desk","9"' in downloaded(console, "Download")
    console.go("default/settings?tab=people")
    console.field("User id or IP address").fill("ann")
    console.press("Find")
    assert json.loads(downloaded(console, "Download their data"))[0]["recent"]
    console.press("Erase this person")
    console.confirm("Erase", asks="erased for good", says="That changed 1 sentence")
    expect(console.page.locator("#view")).to_contain_text("No record is linked to “ann”")
    assert stored(site.history) == SEARCHES
    assert "ann" not in console.page.url


def test_the_collection_survives_a_reload_and_a_failed_switch_leaves_no_rows(site):
    site.history.create_collection("books")
    site.history.commit("oak desk", "books")
    console = opened(site, "default/sentences")
    expect(console.rows).to_have_count(5)
    site.failing = ("/collections", "/sentences")
    console.field("Collection").select_option("books")
    expect(console.page.locator("#view")).to_contain_text("error 502")
    expect(console.rows).to_have_count(0)
    site.failing = ()
    expect(console.rows).to_have_text(["oak desk"], timeout=10_000)
    console.page.reload()
    console.press("Delete oak desk")
    console.confirm("Delete", asks="from books?", says="Deleted")
    assert (stored(site.history), stored(site.history, "books")) == (SEARCHES, {})
    console.go("boks/sentences")
    expect(console.page.locator("#view")).to_contain_text("There is no collection “boks”")


def test_a_tenants_admin_starts_in_their_own_collection(site):
    site.history.create_collection("books", private=True)
    site.history.commit("oak trees", "books")
    console = opened(site, "/try", make_token(SECRET, "books", scope="admin"))
    expect(console.field("Collection").locator("option")).to_have_text(["books"])
    console.go("books/try")
    expect(console.button("Why oak trees")).to_be_visible()


def test_a_double_click_acts_once_and_no_row_moves(site):
    site.history.block(["aaa", "bbb", "ccc"])
    console = opened(site, "default/rules")
    place, mouse = console.button("Unblock aaa").bounding_box(), console.page.mouse
    mouse.move(place["x"] + 9, place["y"] + 9)
    for count in (1, 2):
        mouse.down(click_count=count)
        mouse.up(click_count=count)
        expect(console.notice).to_contain_text("Unblocked “aaa”")
    console.page.wait_for_timeout(300)
    assert texts(site.history.blocks()) == ["bbb", "ccc"]
    assert console.page.locator(".gone button").bounding_box() == place
    console.button("Unblock bbb").focus()
    for _ in range(2):  # The second is the repeat of a held key.
        console.page.keyboard.down("Enter")
        expect(console.notice).to_contain_text("Unblocked “bbb”")
    console.page.wait_for_timeout(300)
    assert texts(site.history.blocks()) == ["ccc"]


def test_it_says_when_nothing_was_deleted_and_keeps_the_focus(site):
    console = opened(site, "default/sentences")
    expect(console.button("Delete old lamp")).to_be_visible()
    site.history.delete("old lamp")
    console.press("Delete old lamp")
    console.confirm("Delete", asks="for good", says="Nothing was deleted")
    expect(console.button("Delete Maßband")).to_be_focused()


@pytest.mark.parametrize("token", ["wrong", "пароль"])
def test_a_wrong_token_is_named_and_signing_out_leaves_nothing(site, token):
    console = opened(site, "default/sentences?search=oak", token)
    expect(console.notice).to_contain_text("not an admin token")
    console = Console(console.page)
    console.press("Pin oak bed", "Pinned")
    console.press("Sign out")
    expect(console.field("Admin token")).to_be_focused()
    assert not re.search("oak|default", console.page.content() + console.page.url)
    assert console.page.evaluate("sessionStorage.length") == 0
