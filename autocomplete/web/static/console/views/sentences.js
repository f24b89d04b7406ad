/** The Sentences view, which lists every stored sentence. */

/** @import { Column, Sentence } from "../types" */
/** @import { Page } from "../page.js" */

import { block, pinning, remove, unapprove, unblockSentence, unpin } from "../actions.js";
import { button, card, hint, row, table } from "../controls.js";
import { add, edit } from "../editor.js";
import { counted } from "../format.js";
import { sentenceList } from "../lists.js";
import { SENTENCE_COLUMNS } from "../visibility.js";

/**
 * Returns the buttons for one sentence's row.
 * @param {Page} page
 * @param {Sentence} sentence
 */
function actions(page, sentence) {
  const { text, pinned, approved, hidden_by } = sentence;
  const about = { about: text };
  return [
    approved ? button("Unapprove", () => unapprove(page, [text]), about) : "",
    button("Edit", () => edit(page, sentence), about),
    pinned
      ? button("Unpin", () => unpin(page, sentence), about)
      : button("Pin", () => page.change(pinning(page, sentence)), about),
    hidden_by === "block"
      ? button("Unblock", () => unblockSentence(page, sentence), about)
      : button("Block", () => block(page, [text], true), about),
    button("Delete", () => remove(page, sentence), about),
  ];
}

/** @param {Page} page */
export function sentences(page) {
  /** @type {Column<Sentence>[]} */
  const columns = [
    ...SENTENCE_COLUMNS,
    { title: "Actions", kind: "actions", cell: (sentence) => actions(page, sentence) },
  ];
  const total = page.panel(async () => {
    const stats = await page.read("stats");
    return [hint(`${counted(stats.sentences, page.noun)}, hidden ones too.`)];
  });
  total.node.classList.add("grow");
  const none = `There are none yet. ${page.isCatalogue ? "Import" : "Add one, or import"} a file under Settings.`;
  const list = sentenceList(
    page,
    {},
    { show: (all, isGone) => [table(columns, all, isGone)], none },
  );
  const adder = button("Add a sentence", () => add(page), { look: "primary" });
  return [card(`All ${page.noun}s`, row(total.node, page.isCatalogue ? "" : adder), ...list)];
}
