/** Downloading a collection's rules as a file, and making them equal to one. */

/** @import { Page } from "../page.js" */

import { element } from "../../box/dom.js";
import { button, card, field, form, hint, row, saveFile } from "../controls.js";
import { confirmed } from "../dialogs.js";
import { counted, number, quoted, ruleChange } from "../format.js";
import { say } from "../notices.js";
import { losses } from "../previews.js";

const MOST_LISTED = 50;

/**
 * Shows what the file would change, and applies it if the moderator confirms it.
 * @param {Page} page
 * @param {File} file
 */
async function apply(page, file) {
  const name = quoted(file.name);
  const rules = await file.text().catch(() => null);
  if (rules === null) return say("The file has changed or moved. Choose it again.", "failed");
  const seen = await page.attempt(`Reading ${name}`, () => page.dryRun("apply-rules", { rules }));
  if (!seen) return;
  if (!seen.changes.length) return say("The rules are equal to this file already.", "landed");
  const listed = seen.changes
    .slice(0, MOST_LISTED)
    .map((each) => element("li", {}, `${ruleChange(each)}. ${each.warning ?? ""}`));
  const more = seen.changes.length - MOST_LISTED;
  const content = [
    ...losses(page, seen.previews[page.collection]),
    element("p", { class: "verdict" }, `It makes ${counted(seen.changes.length, "change")}:`),
    element("ul", {}, ...listed),
    more > 0 ? hint(`There are ${number(more)} more.`) : "",
  ];
  const question = { title: `Apply ${name} to ${page.collection}?`, content, yes: "Apply" };
  if (!(await confirmed(question, page.signal))) return;
  await page.change({
    doing: `Applying ${name}`,
    path: "apply-rules",
    body: { rules },
    plan: seen.plan,
    done: ({ changes }) => `Applied ${counted(changes.length, "change")}.`,
  });
}

/** @param {Page} page */
export function rulesFile(page) {
  const download = async () => {
    const found = await page.attempt("Reading the rules", () => page.read("rules"));
    if (found) saveFile(new Blob([found.rules]), `${page.collection}.toml`);
  };
  const chooser = element("input", { type: "file", required: "" });
  const submit = () => chooser.files?.[0] && apply(page, chooser.files[0]);
  const about = "Rules that the file lacks are removed. You see every change first.";
  const cards = [
    card(
      "Download the rules",
      hint("The file holds the settings, blocks, allowed words, synonyms and pins, in TOML."),
      row(button("Download", download, { look: "primary" })),
    ),
    card("Apply a file", form("Preview", submit, [field("Rules file", chooser, about)])),
  ];
  return [element("div", { class: "columns top" }, ...cards)];
}
