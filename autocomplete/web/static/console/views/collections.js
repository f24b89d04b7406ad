/** Creating a collection, and dropping one. */

/** @import { Page } from "../page.js" */

import { element } from "../../box/dom.js";
import { goTo } from "../address.js";
import { button, card, field, form, hint, input, paragraph, row, select } from "../controls.js";
import { openDialog } from "../dialogs.js";
import { Draft } from "../drafts.js";
import { counted, quoted } from "../format.js";
import { say } from "../notices.js";

const KINDS = { searches: "Searches, which it learns", items: "Items of a catalogue" };

/**
 * Returns the card with the form that creates a collection.
 * @param {Page} page
 * @param {string[]} names The collections that exist.
 */
export function creator(page, names) {
  const name = input({
    required: "",
    value: names.includes(page.collection) ? "" : page.collection,
  });
  const kind = select(KINDS);
  const like = select(
    { "": "Default rules", ...Object.fromEntries(names.map((each) => [each, each])) },
    "",
  );
  like.addEventListener("input", () => {
    kind.disabled = Boolean(like.value); // A copy is of the same kind as its model.
  });
  const create = () => {
    const [collection, clear] = [name.value.trim(), draft.clearer()];
    const change = {
      doing: `Creating ${quoted(collection)}`,
      collection,
      path: "collections/create",
      body: like.value ? { like: like.value } : { kind: kind.value },
      done: () => `Created ${quoted(collection)}.`,
    };
    page.change(change, () => {
      clear();
      if (!page.signal.aborted) goTo({ collection, view: "settings", query: { tab: "files" } });
    });
  };
  const node = form("Create", create, [
    field("Name", name, "It may have letters, digits, dots, hyphens and underscores."),
    field("Start with the rules of", like),
    field("It holds", kind),
  ]);
  const draft = new Draft(page, "collection", node);
  kind.disabled = Boolean(like.value);
  return card("Create a collection", node);
}

/**
 * Says what the collection holds, and drops it once the moderator has typed its name.
 * @param {Page} page
 */
async function drop(page) {
  const seen = await page.attempt("Counting what it holds", () =>
    page.dryRun("collections/drop", {}),
  );
  if (!seen) return;
  const name = quoted(page.collection);
  const typed = input({ required: "" });
  const submit = () => {
    if (typed.value.trim() !== page.collection) return say(`Type ${name} to drop it.`, "failed");
    const change = {
      doing: `Dropping ${name}`,
      path: "collections/drop",
      body: {},
      plan: seen.plan,
      inSteps: true,
      done: () => `Dropped ${name}.`,
    };
    page.change(change, () => page.signal.aborted || goTo({ collection: "", view: "", query: {} }));
  };
  const node = form("Drop", submit, [field("Type its name to confirm", typed)]);
  node.querySelector("button")?.setAttribute("class", "danger");
  const { deletes, side_effects } = seen.preview;
  const lines = [`This deletes ${counted(deletes, page.noun)} for good.`, ...side_effects];
  openDialog(`Drop ${name}?`, [...lines.map((line) => paragraph(line)), node], page.signal);
}

/**
 * @param {Page} page
 * @param {string[]} names
 */
export function collections(page, names) {
  const dropping = [
    hint("To keep a copy, first download it under Import and export."),
    row(button("Drop this collection…", () => drop(page))),
  ];
  const always = [hint("The collection “default” always exists, and cannot be dropped.")];
  const dropper = card(
    "Drop this collection",
    ...(page.collection === "default" ? always : dropping),
  );
  return [element("div", { class: "columns top" }, creator(page, names), dropper)];
}
