/** The Rules view: blocks, allowed words, synonyms and pins. */

/** @import { Block, Change, Child, Column, Sentence } from "../types" */
/** @import { Page } from "../page.js" */

import { block, unblock, unpin } from "../actions.js";
import {
  button,
  card,
  field,
  form,
  hint,
  input,
  pill,
  row,
  select,
  table,
  usersText,
} from "../controls.js";
import { confirmed } from "../dialogs.js";
import { Draft } from "../drafts.js";
import { edit, pinPhrase } from "../editor.js";
import { items, quoted } from "../format.js";
import { localList, sentenceList, tabs } from "../lists.js";
import { say } from "../notices.js";
import { hiding, losses } from "../previews.js";
import { SENTENCE_COLUMNS } from "../visibility.js";
import { rulesFile } from "./rules-file.js";

/**
 * Returns a searchable list of rules, each with a button that removes it.
 * @template Item
 * @param {Page} page
 * @param {object} rules
 * @param {string} rules.title
 * @param {() => Promise<Item[]>} rules.all
 * @param {(item: Item) => string} rules.textOf
 * @param {(item: Item) => Child} [rules.note]
 * @param {string} rules.removal
 * @param {(item: Item) => unknown} rules.remove
 */
function ruleList(page, { title, all, textOf, note = () => "", removal, remove }) {
  /** @type {Column<Item>[]} */
  const columns = [
    { title, cell: (item) => [usersText(textOf(item)), note(item)] },
    {
      title: "Actions",
      kind: "actions",
      cell: (item) => button(removal, () => remove(item), { about: textOf(item) }),
    },
  ];
  return localList(
    page,
    { all, textOf },
    {
      keyOf: (item) => JSON.stringify(item),
      show: (shown, isGone) => [table(columns, shown, isGone)],
      none: "None.",
    },
  );
}

/** @param {Page} page */
function blocks(page) {
  const writer = input({ required: "" });
  const reach = select({ holds: "Any sentence that holds it", exact: "Only exactly this" });
  const save = async () => {
    const clear = draft.clearer();
    if (await block(page, [writer.value], reach.value === "exact")) clear();
  };
  const list = ruleList(page, {
    title: "Block",
    all: async () => (await page.read("blocks")).blocks,
    textOf: (/** @type {Block} */ { text }) => text,
    note: ({ exact }) => (exact ? pill("Only exactly this", "plain") : ""),
    removal: "Unblock",
    remove: (rule) => unblock(page, rule),
  });
  const fields = [field("Word or phrase", writer), field("Hide", reach)];
  const about = hint("You see what it hides before it applies. A block beats a pin.");
  const adder = form("Block…", save, fields, "inline");
  const draft = new Draft(page, "block", adder);
  return [card("Add a block", about, adder), card("Blocks", ...list)];
}

/**
 * Lets blocks apply to an allowed phrase again. It asks first if that hides anything.
 * @param {Page} page
 * @param {string} text
 */
async function disallow(page, text) {
  const [name, body] = [quoted(text), { text }];
  const seen = await page.attempt(`Checking ${name}`, () => page.dryRun("disallow", body));
  if (!seen) return;
  const question = { title: `Remove ${name}?`, content: hiding(page, seen.preview), yes: "Remove" };
  if (seen.preview.hides && !(await confirmed(question, page.signal))) return;
  /** @type {Change["done"]} */
  const done = ({ changed }) => (changed ? `Blocks apply to ${name} again.` : "It was gone.");
  await page.change({ doing: `Removing ${name}`, path: "disallow", body, plan: seen.plan, done });
}

/** @param {Page} page */
function allowed(page) {
  const writer = input({ required: "" });
  const save = async () => {
    const [name, body, clear] = [quoted(writer.value), { text: writer.value }, draft.clearer()];
    const seen = await page.attempt(`Checking ${name}`, () => page.dryRun("allow", body));
    if (!seen) return;
    const question = { title: `Allow ${name}?`, content: losses(page, seen.preview), yes: "Allow" };
    if (seen.preview.reveals && !(await confirmed(question, page.signal))) return;
    /** @type {Change["done"]} */
    const done = ({ changed }) => (changed ? `Allowed ${name}.` : "It was allowed already.");
    page.change({ doing: `Allowing ${name}`, path: "allow", body, plan: seen.plan, done }, clear);
  };
  const list = ruleList(page, {
    title: "Word or phrase",
    all: async () => (await page.read("allowed")).allowed,
    textOf: (/** @type {string} */ text) => text,
    removal: "Remove",
    remove: (text) => disallow(page, text),
  });
  const adder = form("Allow", save, [field("Word or phrase", writer)], "inline");
  const draft = new Draft(page, "allow", adder);
  const about = hint("Blocks do not apply within it: block “gun”, but allow “glue gun”.");
  return [card("Allow a phrase", about, adder), card("Allowed words", ...list)];
}

/** @param {Page} page */
function synonyms(page) {
  const all = async () => (await page.read("synonyms")).groups;
  const textOf = (/** @type {string[]} */ group) => group.join(", ");
  /**
   * Returns a change that edits the groups. The service can only replace them all, so they are read
   * just before they are sent.
   * @param {string} doing
   * @param {(groups: string[][]) => string[][]} edited
   * @param {string} done
   * @returns {Change}
   */
  const replacing = (doing, edited, done) => {
    let before = 0;
    const body = async () => {
      const groups = await all();
      before = groups.length;
      return { groups: edited(groups) };
    };
    const outcome = async () => ((await all()).length === before ? "It was so already." : done);
    return { doing, path: "set-synonyms", body, done: outcome };
  };
  const writer = input({ required: "" });
  const save = () => {
    const group = items(writer.value);
    if (group.length < 2) return say("Give two or more, with commas between them.", "failed");
    const change = replacing(
      `Adding ${quoted(textOf(group))}`,
      (groups) => [...groups, group],
      "Added the synonyms.",
    );
    page.change(change, draft.clearer());
  };
  /** @param {string[]} group */
  const remove = (group) => {
    const name = quoted(textOf(group));
    const without = (/** @type {string[][]} */ groups) =>
      groups.filter((each) => textOf(each) !== textOf(group));
    page.change(replacing(`Removing ${name}`, without, `Removed ${name}.`));
  };
  const list = ruleList(page, { title: "Words", all, textOf, removal: "Remove", remove });
  const adder = form("Add", save, [field("Words that mean the same", writer)], "inline");
  const draft = new Draft(page, "synonyms", adder);
  const isOn = String(page.settings.matches).includes("word");
  const about = hint(
    "With “sofa, couch”, typing “couch b” suggests “sofa bed”.",
    isOn ? "" : " They have no effect until Settings finds a sentence by any of its words.",
  );
  return [card("Add synonyms", about, adder), card("Synonyms", ...list)];
}

/** @param {Page} page */
function pins(page) {
  /** @param {Sentence} sentence */
  const cell = (sentence) => [
    button("Edit", () => edit(page, sentence), { about: sentence.text }),
    button("Unpin", () => unpin(page, sentence), { about: sentence.text }),
  ];
  /** @type {Column<Sentence>[]} */
  const columns = [...SENTENCE_COLUMNS, { title: "Actions", kind: "actions", cell }];
  const list = sentenceList(
    page,
    { only: "pinned" },
    { show: (all, isGone) => [table(columns, all, isGone)], none: "None." },
  );
  const about = hint(`A pinned ${page.noun} comes first wherever it matches what is typed.`);
  about.classList.add("grow");
  const adder = button("Pin a phrase", () => pinPhrase(page), { look: "primary" });
  return [card("Pins", row(about, page.isCatalogue ? "" : adder), ...list)];
}

/** @param {Page} page */
export function rules(page) {
  return tabs(page, {
    blocks: { title: "Blocks", content: blocks },
    allowed: { title: "Allowed", content: allowed },
    synonyms: { title: "Synonyms", content: synonyms },
    pins: { title: "Pins", content: pins },
    file: { title: "As a file", content: rulesFile },
  });
}
