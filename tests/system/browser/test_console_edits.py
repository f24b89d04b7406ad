"""The console loses no edit, and deletes nothing without asking."""

import time
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from autocomplete import make_token
from tests.conftest import stored, texts
from tests.support.processes import eventually
from tests.system.browser.tools import (
    SEARCHES,
    SECRET,
    downloaded,
    everywhere,
    expect_accessible,
    needs_downloads,
    opened,
)

pytestmark = everywhere


def sentence(site, text):
    return site.history.explain(text).sentence


def editing(site, text, token="token"):
    console = opened(site, "default/sentences", token)
    console.press(f"Edit {text}")
    expect(console.dialog).to_contain_text("Pin it to the top")
    return console


def test_adding_a_tag_keeps_the_counts_and_what_others_did_meanwhile(site):
    site.history.commit("lamp", count=9, tags="office")
    site.history.commit("lamp", tags="garden")
    console = editing(site, "lamp")
    site.history.commit("lamp", count=5)
    site.history.set_data("lamp", {"url": "/theirs"})
    console.field("Tags").fill("garden, office, sale")
    console.field("Label").fill("New")
    console.press("Save", "Somebody else's change of its link is kept")
    now = sentence(site, "lamp")
    assert (now.learned, now.tags) == (15, {"office": 9, "garden": 1, "sale": 15})
    assert now.data == {"url": "/theirs", "label": "New"}


def test_it_asks_before_it_replaces_somebody_elses_change_or_discards_mine(site, libraries):
    console = editing(site, "oak bed")
    site.history.set_data("oak bed", {"url": "/theirs"})
    console.field("Link").fill("/mine")
    console.press("Save")
    expect(console.dialog).to_contain_text('its link meanwhile: it is now "/theirs"')
    expect_accessible(console.page, libraries)
    console.press("Cancel")
    expect(console.button("Save")).to_be_focused()
    console.press("Close")
    expect(console.dialog).to_contain_text("Discard your changes?")
    console.press("Cancel")
    assert sentence(site, "oak bed").data == {"url": "/theirs"}
    console.press("Save")
    console.confirm("Replace with mine", asks="/theirs", says="Saved “oak bed”.")
    assert sentence(site, "oak bed").data == {"url": "/mine"}


def test_a_count_of_zero_and_the_last_pin_ask_before_they_delete(site):
    site.history.pin("winter sale")
    console = editing(site, "oak bed")
    console.write("Count", "0")
    console.press("Save")
    expect(console.dialog).to_contain_text("deleted for good, with its tags and data")
    assert "oak bed" in stored(site.history)
    console.press("Save and delete", "Deleted “oak bed”.")
    console.press("Unpin winter sale")
    expect(console.dialog).to_contain_text("it is deleted with its pin")
    assert "winter sale" in stored(site.history)
    console.press("Delete", "Unpinned and deleted")
    assert stored(site.history).keys() == SEARCHES.keys() - {"oak bed"}


def test_an_item_is_pinned_in_the_editor(site):
    site.history.create_collection("products", kind="items")
    site.history.put_items([{"id": "D-1", "text": "Desk"}], "products")
    console = opened(site, "products/sentences")
    console.press("Edit Desk")
    console.field("Pinned").check()
    console.press("Save", "Saved “Desk”.")
    console.press("Unpin Desk", "Unpinned “Desk”.")


def test_an_edit_outlives_its_token(site, libraries):
    expires = time.time() + 6
    console = editing(site, "oak bed", make_token(SECRET, "default", scope="admin", expires_in=5))
    console.field("Label").fill("Kept")
    time.sleep(max(expires - time.time(), 0))
    console.press("Save")
    for token in ("wrong", "token"):
        expect(console.dialog).to_contain_text("Your token has expired")
        expect(console.field("Admin token")).to_have_value("")
        expect_accessible(console.page, libraries)
        console.field("Admin token").fill(token)
        console.page.keyboard.press("Enter")
    expect(console.notice).to_contain_text("Saved “oak bed”.")
    assert sentence(site, "oak bed").data == {"label": "Kept"}


def test_what_was_typed_outlives_a_change_of_view(site):
    console, view = opened(site, "default/settings"), "#view"
    console.write("People needed", "4")
    console.go("default/rules")
    console.field("Word or phrase").fill("gun")
    site.history.configure(min_count=2)  # Another admin's.
    console.go("default/settings")
    expect(console.field("People needed")).to_have_value("4")
    expect(console.field("Searches needed")).to_have_value("2")
    expect(console.page.locator(view)).to_contain_text("Still to be saved: People needed.")
    console.press("Discard")
    expect(console.field("People needed")).to_have_value("")
    console.go("default/rules")
    expect(console.field("Word or phrase")).to_have_value("gun")


@pytest.mark.parametrize("where", ["each row", "the top row"])
def test_quick_approvals_all_land_and_no_row_slides(site, where):
    site.history.configure(min_count=10)
    console = opened(site, "default/review")
    # In a short window the notices would cover the last rows, and so take the pointer off the list.
    console.page.set_viewport_size({"width": 1280, "height": 1200})
    buttons = console.page.locator("tbody").get_by_role("button", name="Approve")
    expect(buttons).to_have_count(5)
    places = [each.bounding_box() for each in buttons.all()]
    site.delays = {"": 0.1}
    for done, place in enumerate(places):
        if where == "the top row":
            expect(buttons).to_have_count(5 - done, timeout=20_000)
            buttons.first.click(delay=90)
        else:
            console.page.mouse.click(place["x"] + 9, place["y"] + 9, delay=90)
        console.page.wait_for_timeout(200)
    expect(console.page.locator("#view")).to_contain_text("0 waiting", timeout=20_000)
    assert site.suggested() == list(SEARCHES)
    expect(console.rows).to_have_count(5)
    console.page.mouse.move(1, 1)
    expect(console.rows).to_have_count(0)


def test_a_failure_stays_in_sight_after_later_successes_and_an_approval_is_undone(site):
    site.history.configure(min_count=10)
    console = opened(site, "default/review")
    site.failing = ("/approve",)
    console.press("Approve oak desk", "may have been saved")
    site.failing = ()
    console.press("Approve oak bed", "Approved “oak bed”.")
    failures = console.page.locator("#notice li")
    expect(failures).to_contain_text(["Approving “oak desk” may have been saved"])
    console.press("Undo", "Took back the approval of “oak bed”.")
    console.press("Approve oak desk", "Approved “oak desk”.")
    expect(failures).to_have_count(0)
    assert site.suggested() == ["oak desk"]
    console.go("default/sentences")
    console.press("Unapprove oak desk", "Took back")
    assert site.suggested() == []


@needs_downloads
def test_the_default_export_is_a_complete_copy(site, tmp_path):
    site.history.configure(min_count=4)
    site.history.block("desk")
    site.history.pin("old lamp")
    console, path = opened(site, "default/settings?tab=files"), tmp_path / "default.copy.jsonl"
    path.write_text(downloaded(console, "Download"), "utf-8")
    console.go("default/settings?tab=collections")
    console.field("Name").fill("other")
    console.press("Create", "Created “other”.")
    expect(console.field("Collection")).to_have_value("other")
    console.field("File").set_input_files(path)
    console.press("Preview")
    console.confirm("Import", asks="also brings blocks (1)", says="Imported")
    eventually(lambda: "other" in site.history.runtime.registry.loaders)  # That takes a poll.
    assert site.suggested("", "other") == site.suggested() == ["old lamp", "oak bed"]


def test_an_import_warns_of_doubling_and_is_taken_back(site, tmp_path):
    path = tmp_path / "searches.csv"
    path.write_text("query,count\noak desk,9\noak bed,7\n")
    console = opened(site, "default/settings?tab=files")
    console.field("File").set_input_files(path)
    for way_back in ("Undo", "Take back searches.csv"):
        console.press("Preview")
        console.confirm("Import", asks="this doubles them", says="Imported")
        console.press(way_back)
        console.confirm("Take back", asks="the counts of 2 rows", says="Took back")
        assert stored(site.history) == SEARCHES


def test_settings_say_how_many_they_hide_and_delete(site, tmp_path):
    (path := tmp_path / "log.csv").write_text(
        "query,date\n" + "rug,2001-01-01\nmat,2001-01-02\n" * 3
    )
    site.history.import_file(path, learned=True)
    console = opened(site, "default/settings")
    console.write("People needed", "2")
    console.write("Days until an unused sentence is deleted", "30")
    console.press("Save settings")
    expect(console.dialog).to_contain_text("This hides 5 sentences")
    expect(console.dialog).to_contain_text("This deletes 2 learned sentences for good")
    assert len(site.suggested()) == 7


def test_a_rules_file_does_not_remove_a_block_that_came_after_its_preview(site, tmp_path):
    (path := tmp_path / "rules.toml").write_text('[collections.default]\nblocks = ["bed"]\n')
    site.history.configure(matches="prefix")
    console = opened(site, "default/rules?tab=file")
    console.field("Rules file").set_input_files(path)
    console.press("Preview")
    expect(console.dialog).to_contain_text("It makes 1 change")
    site.history.block("lamp")  # Another admin's.
    console.confirm("Apply", asks="It makes 1 change", says="Look at a new preview")
    assert [each.text for each in site.history.blocks()] == ["lamp"]
    console.press("Preview")
    site.history.commit("oak bed frame")
    console.confirm("Apply", asks="Remove the block “lamp”", says="Applied 2 changes")


def test_settings_ask_before_they_lower_a_threshold(site):
    site.history.commit("walnut", visitor="ann")
    console = opened(site, "default/settings")
    console.write("People needed", "1")
    console.press("Save settings")
    expect(console.dialog).to_contain_text("This reveals 1 sentence")
    console.confirm("Save", asks="will need fewer people", says="Saved the settings")


def test_each_row_has_the_services_one_state(site):
    site.history.configure(min_count=8)
    console = opened(site, "default/review")
    console.press("Block oak bed")
    console.confirm("Block", asks="hides nothing", says="Blocked")
    expect(console.rows).to_have_text(list(SEARCHES)[2:])
    console.field("Select all on this page").check()
    site.history.block("lamp")  # Another admin's.
    console.press("Approve selected", "But these stay hidden: “old lamp” (blocked).")
    console.go("default/review?tab=blocked")
    expect(console.rows).to_have_text(["oak bed", "old lamp"])
    console.go("default/rules?tab=pins")
    console.press("Pin a phrase")
    console.field("Phrase").fill("winter sale")
    console.field("From").fill("2100-01-02T03:04")
    console.press("Pin", "It shows once its pin starts.")
    expect(console.page.locator("tbody")).to_contain_text("Waits for its pin")


def test_a_setting_whose_answer_was_lost_can_be_switched_back(site):
    console = opened(site, "default/settings")
    switch = console.page.locator("[data-setting=enabled] input")
    switch.uncheck()
    site.losing = ("/collections/set",)
    console.press("Save settings")
    console.confirm("Save", asks="This hides 5 sentences", says="may have been saved")
    assert site.suggested() == []
    site.losing = ()
    switch.check()
    console.press("Save settings")
    console.confirm("Save", asks="This reveals 5 sentences", says="Saved the settings.")
    assert site.suggested() == list(SEARCHES)


def test_the_overview_says_which_days_each_figure_covers(site):
    site.history.commit("no such thing", results=0, typed="no")
    page = opened(site, "default/overview?days=90").page
    rising = page.locator("section", has=page.get_by_role("heading", name="Rising"))
    expect(rising).to_contain_text("choose a shorter period")
    nothing = page.locator("section", has_text="no results for these now")
    expect(nothing).to_contain_text("Count of all time")
    assert nothing.bounding_box()["y"] < page.get_by_label("Period").bounding_box()["y"]
    labels = page.locator("dt").all_text_contents()
    assert len(labels) == len(set(labels))


def test_creating_and_dropping_a_collection(site, libraries):
    site.history.block("gun")
    console = opened(site, "books/sentences")
    console.field("Start with the rules of").select_option("default")
    console.press("Create", "Created “books”.")
    assert texts(site.history.blocks("books")) == ["gun"]
    console.go("books/settings?tab=collections")
    console.press("Drop this collection…")
    console.field("Type its name to confirm").fill("default")
    expect_accessible(console.page, libraries)
    console.confirm("Drop", asks="including 1 block", says="Type “books”")
    console.field("Type its name to confirm").fill("books")
    console.press("Drop", "Dropped “books”.")
    expect(console.field("Collection").locator("option")).to_have_text(["default"])


def test_a_rules_file_is_applied_after_a_preview_and_shows_in_the_audit_trail(site, tmp_path):
    site.history.block("oak")
    site.history.pin("old lamp", end=datetime(2100, 1, 1, tzinfo=UTC))
    (path := tmp_path / "rules.toml").write_text(site.history.dump_rules("default"))
    site.history.unblock("oak")
    console = opened(site, "default/rules?tab=file")
    console.field("Rules file").set_input_files(path)
    console.press("Preview")
    expect(console.dialog).to_contain_text("Add the block “oak”")
    console.confirm("Apply", asks="This hides 2 sentences", says="Applied 1 change.")
    console.press("Preview", "equal to this file already")
    console.go("default/settings?tab=audit")
    expect(console.page.locator("tbody tr").first).to_contain_text("Add the block “oak”")


def test_a_link_with_a_token_signs_in_and_leaves_no_token_in_the_address(site):
    page = site.visit(f"{site.url}/admin/#token=token")
    expect(page.locator("#view")).to_contain_text("Keys saved")
    assert "token" not in page.url
