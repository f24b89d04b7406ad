/** What a moderator does to sentences, from whichever view. */

/** @import { Block, Change, Named, PinTimes, Sentence } from "./types" */
/** @import { Page } from "./page.js" */

import { hint, paragraph } from "./controls.js";
import { confirmed } from "./dialogs.js";
import { counted, fromUntil, number, quoted } from "./format.js";
import { hiding, losses } from "./previews.js";
import { explanationOf, hiddenLabel, naming, whyStillHidden } from "./visibility.js";

/** @param {string[]} texts */
const named = (texts) => (texts.length > 1 ? counted(texts.length, "sentence") : quoted(texts[0]));

/**
 * Returns a remark on those of the approved sentences that are still hidden, or "" if none is.
 * @param {Page} page
 * @param {string[]} texts
 */
async function stillHidden(page, texts) {
  const found = await Promise.all(texts.map((text) => page.read("explain", { text })));
  const hidden = found.flatMap(({ sentence }) =>
    sentence?.hidden_by ? `${quoted(sentence.text)} (${hiddenLabel(sentence)?.toLowerCase()})` : [],
  );
  return hidden.length ? ` But these stay hidden: ${hidden.join(", ")}.` : "";
}

/**
 * Approves the sentences, so that they no longer wait for the thresholds.
 * @param {Page} page
 * @param {string[]} texts
 */
export function approve(page, texts) {
  /** @type {Change["done"]} */
  const done = async ({ changed }) => {
    if (!changed) return "Nothing was approved: it already was, or it is gone.";
    if (texts.length === 1) {
      return `Approved ${named(texts)}.${await whyStillHidden(page, { text: texts[0] })}`;
    }
    return `Approved ${counted(changed, "sentence")}.${await stillHidden(page, texts)}`;
  };
  return page.change({
    doing: `Approving ${named(texts)}`,
    path: "approve",
    body: { text: texts },
    leaving: texts,
    done,
    undo: ({ first_approved: own }) => (own.length ? () => unapprove(page, own) : undefined),
  });
}

/**
 * Takes back an approval, so that the thresholds apply to the sentences again.
 * @param {Page} page
 * @param {string[]} texts
 */
export function unapprove(page, texts) {
  /** @type {Change["done"]} */
  const done = ({ changed }) => {
    if (!changed) return "Nothing was changed: it was not approved, or it is gone.";
    const what = texts.length > 1 ? counted(changed, "sentence") : named(texts);
    return `Took back the approval of ${what}.`;
  };
  const doing = `Taking back the approval of ${named(texts)}`;
  return page.change({ doing, path: "unapprove", body: { text: texts }, done });
}

/**
 * Returns the change that pins a sentence, optionally between two times.
 * @param {Page} page
 * @param {Named} sentence
 * @param {PinTimes} [pinTimes]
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
 * Removes a sentence's pin. It asks first if only the pin keeps the sentence stored.
 * @param {Page} page
 * @param {Sentence} sentence
 */
export async function unpin(page, sentence) {
  const { text, count, id } = sentence;
  const deletes = !count && !id;
  const content = [paragraph("It has no count, so it is deleted with its pin, and its data too.")];
  const question = { title: `Unpin and delete ${quoted(text)}?`, content, yes: "Delete" };
  if (deletes && !(await confirmed(question, page.signal))) return;
  /** @type {Change["done"]} */
  const done = async ({ changed }) => {
    if (!changed) return "It was not pinned.";
    const isGone = !(await explanationOf(page, sentence)).sentence;
    return `${isGone ? "Unpinned and deleted" : "Unpinned"} ${quoted(text)}.`;
  };
  const doing = `Unpinning ${quoted(text)}`;
  await page.change({ doing, path: "unpin", body: naming(sentence), done });
}

/**
 * Deletes a sentence, once the moderator has confirmed it.
 * @param {Page} page
 * @param {Sentence} sentence
 */
export async function remove(page, sentence) {
  const { text, count, id } = sentence;
  const body = naming(sentence);
  const seen = await page.attempt(`Checking ${quoted(text)}`, () => page.dryRun("delete", body));
  if (!seen) return;
  const returns = id
    ? "The catalogue's next update may bring it back."
    : "It can be learned again.";
  const content = [
    paragraph(`Its count of ${number(count)} and its tags go for good.`),
    ...seen.preview.side_effects.map((each) => paragraph(each)),
    hint(`${returns} To prevent that, block it instead.`),
  ];
  const title = `Delete ${quoted(text)} from ${page.collection}?`;
  if (!(await confirmed({ title, content, yes: "Delete" }, page.signal))) return;
  await page.change({
    doing: `Deleting ${quoted(text)}`,
    path: "delete",
    body,
    plan: seen.plan,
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
  const looking = `Looking for what a block of ${named(texts)} hides`;
  const seen = await page.attempt(looking, () => page.dryRun("block", body), body);
  if (!seen) return false;
  const reach = exact
    ? "Only the exact text is blocked."
    : "Any sentence that holds it is blocked.";
  const content = [
    ...(seen.changed ? hiding(page, seen) : [paragraph("That is blocked already.")]),
    hint(`${reach} Counts are kept, and you can unblock it under Rules.`),
  ];
  const title = `Block ${named(texts)}?`;
  if (!(await confirmed({ title, content, yes: "Block" }, page.signal))) return false;
  /** @type {Change["done"]} */
  const done = ({ changed }) => {
    if (!changed) return "That was blocked already.";
    return `Blocked ${texts.length > 1 ? counted(changed, "sentence") : named(texts)}.`;
  };
  const doing = `Blocking ${named(texts)}`;
  return page.change({ doing, path: "block", body, plan: seen.plan, done });
}

/**
 * Removes a block, and says so if another one still hides the sentence. It asks first if that
 * reveals anything.
 * @param {Page} page
 * @param {Block} rule
 * @param {Named} [sentence] The sentence for whose sake it is removed.
 */
export async function unblock(page, { text, exact }, sentence) {
  const [name, body] = [quoted(text), { text, exact }];
  const seen = await page.attempt(`Checking ${name}`, () => page.dryRun("unblock", body), body);
  if (!seen) return;
  const reason =
    sentence && !exact && `${quoted(sentence.text)} is hidden because it holds ${name}.`;
  const content = [
    reason ? paragraph(reason) : "",
    ...losses(page, seen.preview),
    hint("To spare only one phrase from the block, allow it in Rules."),
  ];
  const question = { title: `Remove the block ${name}?`, content, yes: "Unblock" };
  const asks = !exact && (reason || seen.preview.reveals);
  if (asks && !(await confirmed(question, page.signal))) return;
  /** @type {Change["done"]} */
  const done = async ({ changed }) => {
    if (!changed) return `Nothing was unblocked: the block ${name} was gone.`;
    // Several items may share a block's text, and then it names none of them.
    const about = sentence ?? (page.isCatalogue ? null : { text });
    const other = about && (await explanationOf(page, about)).block;
    const still = other ? ` But the block ${quoted(other.text)} still hides it.` : "";
    return `Unblocked ${name}.${still}`;
  };
  await page.change({ doing: `Unblocking ${name}`, path: "unblock", body, plan: seen.plan, done });
}

/**
 * Removes the block that hides a sentence.
 * @param {Page} page
 * @param {Named} sentence
 */
export async function unblockSentence(page, sentence) {
  const { text } = sentence;
  const found = await page.attempt(`Looking for the block of ${quoted(text)}`, () =>
    explanationOf(page, sentence),
  );
  if (found) await unblock(page, found.block ?? { text, exact: true }, sentence);
}
