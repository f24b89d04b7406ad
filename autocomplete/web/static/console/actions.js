/** What a moderator does to sentences, from whichever view. */

/** @import { Block, Change, Named, Sentence } from "./types" */
/** @import { Page } from "./page.js" */

import { element } from "../box/dom.js";
import { hint, usersText } from "./controls.js";
import { confirmed } from "./dialogs.js";
import { counted, fromUntil, number, quoted } from "./format.js";
import { naming, whyStillHidden } from "./visibility.js";

/** @param {string[]} texts */
const named = (texts) => (texts.length > 1 ? counted(texts.length, "sentence") : quoted(texts[0]));

/** @param {string} text */
const paragraph = (text) => element("p", {}, text);

/**
 * Approves the sentences, so that they no longer wait for the thresholds.
 * @param {Page} page
 * @param {string[]} texts
 */
export function approve(page, texts) {
  /** @type {Change["done"]} */
  const done = async ({ changed }) => {
    if (!changed) return "Nothing was approved: it already was, or it is gone.";
    if (texts.length > 1) return `Approved ${counted(changed, "sentence")}.`;
    return `Approved ${named(texts)}.${await whyStillHidden(page, { text: texts[0] })}`;
  };
  const doing = `Approving ${named(texts)}`;
  return page.change({ doing, path: "approve", body: { text: texts }, done });
}

/**
 * Returns the change that pins a sentence, optionally between two times.
 * @param {Page} page
 * @param {Named} sentence
 * @param {{ start?: string, end?: string }} [pinTimes]
 * @returns {Change}
 */
export function pinning(page, sentence, { start, end } = {}) {
  const { text } = sentence;
  const times = fromUntil(start, end);
  const isOver = end && new Date(end) <= new Date();
  return {
    doing: `Pinning ${quoted(text)}`,
    path: "pin",
    body: { ...naming(sentence), start, end },
    done: async () =>
      `Pinned ${quoted(text)}${times}.${isOver ? " That time is over." : await whyStillHidden(page, sentence)}`,
  };
}

/**
 * Returns the change that removes a sentence's pin.
 * @param {Named} sentence
 * @returns {Change}
 */
export function unpinning(sentence) {
  const { text } = sentence;
  return {
    doing: `Unpinning ${quoted(text)}`,
    path: "unpin",
    body: naming(sentence),
    done: ({ changed }) => (changed ? `Unpinned ${quoted(text)}.` : "It was not pinned."),
  };
}

/**
 * Deletes a sentence, once the moderator has confirmed it.
 * @param {Page} page
 * @param {Sentence} sentence
 */
export async function remove(page, sentence) {
  const { text, count, id } = sentence;
  const returns = id
    ? "The catalogue's next update may bring it back."
    : "It can be learned again.";
  const content = [
    paragraph(`Its count of ${number(count)}, its tags and its pin go for good.`),
    hint(`${returns} To prevent that, block it instead.`),
  ];
  const title = `Delete ${quoted(text)} from ${page.collection}?`;
  if (!(await confirmed({ title, content, yes: "Delete" }, page.signal))) return;
  await page.change({
    doing: `Deleting ${quoted(text)}`,
    path: "delete",
    body: naming(sentence),
    inSteps: true,
    done: ({ changed }) =>
      changed ? `Deleted ${quoted(text)}.` : `Nothing was deleted: ${quoted(text)} was gone.`,
  });
}

/**
 * Shows what blocking the texts would hide, and blocks them if the moderator confirms it.
 * @param {Page} page
 * @param {string[]} texts
 * @param {boolean} exact
 * @returns {Promise<boolean>} Whether it landed.
 */
export async function block(page, texts, exact) {
  const body = { text: texts, exact };
  const seen = await page.attempt("Looking for what it hides", () => page.dryRun("block", body));
  if (!seen) return false;
  const examples = seen.examples.map((text) => element("li", {}, usersText(text)));
  const such = seen.hides > examples.length ? ", such as" : "";
  const effect = seen.hides
    ? `This hides ${counted(seen.hides, page.noun)} that can be suggested now${such}:`
    : "This hides nothing that is suggested now.";
  const reach = exact
    ? "Only the exact text is blocked."
    : "Any sentence that holds it is blocked.";
  const content = [
    paragraph(seen.changed ? effect : "That is blocked already."),
    examples.length ? element("ul", {}, ...examples) : "",
    hint(`${reach} Counts are kept, and you can unblock it under Rules.`),
  ];
  const title = `Block ${named(texts)}?`;
  if (!(await confirmed({ title, content, yes: "Block" }, page.signal))) return false;
  /** @type {Change["done"]} */
  const done = ({ changed }) => {
    if (!changed) return "That was blocked already.";
    return `Blocked ${texts.length > 1 ? counted(changed, "sentence") : named(texts)}.`;
  };
  return page.change({ doing: `Blocking ${named(texts)}`, path: "block", body, done });
}

/**
 * Removes a block, and says so if another one still hides its text.
 * @param {Page} page
 * @param {Block} rule
 */
export function unblock(page, { text, exact }) {
  /** @type {Change["done"]} */
  const done = async ({ changed }) => {
    if (!changed) return `Nothing was unblocked: the block ${quoted(text)} was gone.`;
    // Several items may share the text, and then it names none of them.
    const other = page.isCatalogue ? null : (await page.read("explain", { text })).block;
    const still = other ? ` But the block ${quoted(other.text)} still hides it.` : "";
    return `Unblocked ${quoted(text)}.${still}`;
  };
  const doing = `Unblocking ${quoted(text)}`;
  return page.change({ doing, path: "unblock", body: { text, exact }, done });
}

/**
 * Removes the block that hides a sentence. It asks first if that hides others too.
 * @param {Page} page
 * @param {Named} sentence
 */
export async function unblockSentence(page, sentence) {
  const { text } = sentence;
  const found = await page.attempt("Looking for its block", () =>
    page.read("explain", naming(sentence)),
  );
  if (!found) return;
  const rule = found.block ?? { text, exact: true };
  const content = [
    paragraph(`${quoted(text)} is hidden because it holds ${quoted(rule.text)}.`),
    hint("Without the block, all that hold it can show. To spare one phrase, allow it in Rules."),
  ];
  const question = { title: `Remove the block ${quoted(rule.text)}?`, content, yes: "Unblock" };
  if (rule.exact || (await confirmed(question, page.signal))) await unblock(page, rule);
}
