"""The console shows all that is so, also after what another admin has done."""

import re
from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.conftest import stored
from tests.system.browser.test_console_edits import editing, sentence
from tests.system.browser.tools import SEARCHES, opened

FUTURE, PAST = datetime(2100, 1, 2, tzinfo=UTC), datetime(2001, 1, 2, tzinfo=UTC)


def view(console):
    return console.page.locator("#view")


def test_another_admins_tags_are_noticed_and_a_large_integer_is_kept(site):
    site.history.edit("oak bed", add_tags=["health"], data={"ids": [2**63 - 1], "n": 1})
    console = editing(site, "oak bed")
    site.history.edit("oak bed", add_tags=["news", "asia"], remove_tags=["health"])
    console.field("Tags").fill("health, promo")
    other = console.field("Other data")
    expect(other).to_have_value(f'{{"ids":[{2**63 - 1}],"n":1}}')
    other.fill(f'{{"ids":[{2**63 - 1},{2**60 + 1}]}}')
    console.press("Save")
    console.confirm("Replace with mine", asks="it is now asia, news", says="Saved")
    saved = sentence(site, "oak bed")
    assert (list(saved.tags), saved.data) == (["health", "promo"], {"ids": [2**63 - 1, 2**60 + 1]})


def test_an_undo_leaves_another_admins_approval_and_a_rejection_leaves_no_text(site):
    site.history.commit_many(["rug", "mat", "rude"], visitor="ann")
    site.history.pin("later", start=FUTURE)
    site.history.pin("over", end=PAST)
    console = opened(site, "default/review")
    expect(view(console)).to_contain_text("3 waiting")
    console.press("Reject rude")
    console.confirm("Delete", asks="for good", says="Deleted")
    assert "rude" not in f"{site.history.audit()}{site.history.dump_rules()}{stored(site.history)}"
    expect(console.rows).to_have_text(["mat", "rug"])
    console.field("Select all on this page").check()
    site.history.approve("mat")
    console.press("Approve selected", "Approved 1 sentence")
    console.press("Undo", "Took back the approval of “rug”.")
    assert (sentence(site, "mat").approved, sentence(site, "rug").approved) == (True, False)


def test_a_sentence_that_waits_only_under_a_tag_is_approved(site):
    site.history.commit("oak bed", tags="office")
    site.history.commit("oak bed", tags="garden", visitor="ann")
    console = opened(site, "default/review?tab=tags")
    expect(console.page.locator("tbody .pill")).to_have_text(["garden: 1, waiting", "office: 1"])
    console.press("Approve oak bed", "Approved")
    expect(console.rows).to_have_count(0)
    assert [each.text for each in site.history.suggest("oak", tags="garden")] == ["oak bed"]


def test_pinning_a_phrase_asks_before_it_replaces_times_and_survives_a_long_year(site):
    site.history.pin("sale", start=FUTURE)
    console = opened(site, "default/rules?tab=pins")
    console.press("Pin a phrase")
    console.field("Phrase").fill("Sale")
    until = console.field("Until")
    until.evaluate("field => { field.value = '12345-01-02T03:04' }")
    console.press("Pin")
    assert until.evaluate("field => field.validationMessage")
    until.fill("")
    console.press("Pin")
    console.confirm("Cancel", asks="pinned already from 2 Jan 2100")
    assert sentence(site, "sale").pin_start == FUTURE
    expect(console.field("Phrase")).to_be_editable()


def test_a_deleted_row_goes_and_a_failure_stays_on_its_own_screen(site):
    console = opened(site, "default/sentences")
    expect(console.rows).to_have_count(5)
    site.history.delete("old lamp")
    console.press("Edit old lamp", "is gone")
    expect(console.rows).to_have_count(4)
    console.go("default/settings?tab=collections")
    console.field("Name").fill("my shop!")
    console.press("Create", "1 to 64 ASCII letters")
    console.go("default/try")
    expect(console.page.locator("#notice")).not_to_contain_text("ASCII")


def test_unblocking_says_that_another_block_still_hides_the_row(site):
    site.history.block(["oak", "desk"])
    console = opened(site, "default/review?tab=blocked")
    console.press("Unblock oak desk")
    console.confirm("Unblock", asks="because it holds", says="still hides it")


def test_the_audit_trail_shows_everything(site, tmp_path):
    link = f"https://shop.example/{'a' * 60}/"
    for end in ("old", "new"):
        site.history.set_data("oak bed", {"url": link + end})
    site.history.block([f"word{number:02}" for number in range(28)])
    site.history.set_synonyms([["sofa", "couch"], ["rug", "mat"]])
    (path := tmp_path / "a.csv").write_text("query,count\nelm,2\n")
    for undo in (False, True):
        site.history.import_file(path, undo=undo)
    console = opened(site, "default/settings?tab=audit")
    page = console.page
    expect(page.locator("tbody tr").first).to_contain_text("Undo an import")
    expect(view(console)).to_contain_text(f"{link}old”) → (url “{link}new”)")
    expect(page.get_by_text("Added: “")).to_have_count(2)
    expect(page.get_by_text("word27")).to_be_hidden()
    page.get_by_text("And 18 more").click()
    expect(page.get_by_text("word27")).to_be_visible()


def test_a_person_whose_text_stays_is_erased_and_that_is_listed(site):
    site.history.commit("ann's secret", visitor="ann")
    site.history.set_count("ann's secret", 5)
    console = opened(site, "default/settings?tab=people")
    console.field("User id or IP address").fill("ann")
    console.press("Find")
    expect(console.rows).to_have_text(["ann's secret"])
    console.press("Erase this person")
    console.confirm("Erase", asks="for good", says="had to stay")
    expect(view(console)).to_contain_text("No record is linked")
    expect(console.page.locator("tbody td")).to_have_text(["ann's secret", "count in default"])


def test_a_catalogue_is_searched_by_words_and_warns_of_what_a_change_leaves(site, tmp_path):
    site.history.create_collection("products", kind="items")
    items = [{"id": 1, "text": "Air Pegasus", "keywords": ["Nike"]}, {"id": 2, "text": "Nike Cap"}]
    site.history.put_items(items, "products")
    console = opened(site, "products/overview")
    expect(view(console)).to_contain_text("It is not published")
    site.history.configure(phrases_from="products")
    console.go("products/sentences?search=nike+pegasus")
    expect(console.rows).to_have_text(["Air Pegasus"])
    (path := tmp_path / "feed.csv").write_text("id,title\n1,Air Pegasus\n")
    console.go("products/settings?tab=files")
    console.field("File").set_input_files(path)
    console.press("Preview")
    console.confirm("Cancel", asks="The file lacks 1 item")
    console.go("products/settings?tab=collections")
    console.press("Drop this collection…")
    expect(console.dialog).to_contain_text('"default" takes phrases from it')
    console.go("products/overview")
    expect(view(console)).to_contain_text("It is published")


def test_try_names_the_spelling_that_is_stored(site):
    site.history.commit("auswärtiges amt")
    console = opened(site, "default/try?q=aus&text=auswartiges+amt")
    expect(view(console)).to_contain_text('but as "auswärtiges amt"')


def test_any_listed_import_is_taken_back(site, tmp_path):
    for text in ("elm", "yew"):
        (path := tmp_path / "a.csv").write_text(f"query,count\n{text},2\n")
        site.history.import_file(path)
    console = opened(site, "default/settings?tab=files")
    expect(console.rows).to_have_count(2)
    console.press(f"Take back {path}")
    console.confirm("Take back", asks="1 row", says="Took back")
    assert stored(site.history) == SEARCHES | {"yew": 2}


def test_the_home_page_leads_to_the_console_which_says_where_the_token_is(site):
    page = site.visit(f"{site.url}/")
    page.get_by_role("link", name="Console").click()
    expect(page.get_by_label("Admin token")).to_have_accessible_description(
        re.compile("AUTOCOMPLETE_ADMIN_TOKEN")
    )
