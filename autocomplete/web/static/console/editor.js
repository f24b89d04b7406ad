/** The dialogs that add, edit and pin a sentence. */

/** @import { Change, Named, Sentence } from "./types" */
/** @import { Page } from "./page.js" */

import { pinning } from "./actions.js";
import { field, hint, input, paragraph, usersText } from "./controls.js";
import { confirmed, openForm } from "./dialogs.js";
import { counted, fromUntil, items, number, quoted } from "./format.js";
import { say } from "./notices.js";
import { saveEdit } from "./saving.js";
import {
  countAndTags,
  countInput,
  dataGroup,
  pair,
  pinGroup,
  pinTimeFields,
  TAGS_HINT,
} from "./sentence-fields.js";
import { explanationOf, whyStillHidden } from "./visibility.js";

/**
 * Returns what the catalogue says about an item. That cannot be edited here, since the catalogue's
 * next update would undo the edit.
 * @param {Sentence} item
 */
function itemFacts({ id, seeded, learned, keywords = [], tags, data }) {
  const facts = [
    ["Id", id],
    ["Count", `${number(seeded)} from the catalogue, and ${counted(learned, "pick")}`],
    ["Keywords", keywords.join(", ")],
    ["Tags", Object.keys(tags).join(", ")],
    ["Data", data && JSON.stringify(data)],
  ];
  return [
    ...facts.flatMap(([name, value]) => (value ? [paragraph(`${name}: `, usersText(value))] : [])),
    hint("To change these, change the product in your shop, or import it again."),
  ];
}

/**
 * Opens the dialog that edits a sentence, with its present values.
 * @param {Page} page
 * @param {Named} named
 */
export async function edit(page, named) {
  const name = quoted(named.text);
  const found = await page.attempt(`Opening ${name}`, () => explanationOf(page, named));
  if (!found) return;
  const { sentence } = found;
  if (!sentence) return page.noticeGone(`${name} is gone.`);
  const makers = page.isCatalogue ? [pinGroup] : [countAndTags, pinGroup, dataGroup];
  const groups = makers.map((make) => make(sentence));
  const facts = page.isCatalogue ? itemFacts(sentence) : [];
  const fields = [...facts, ...groups.flatMap((group) => group.fields)];
  const changes = () => Object.assign({}, ...groups.map((group) => group.changes()));
  openForm(
    { title: `Edit ${name}`, fields, submit: "Save" },
    (close) => saveEdit(page, sentence, changes(), close),
    page.signal,
  );
}

/**
 * Opens the dialog that adds a sentence. It refuses one that exists, whose count it would replace.
 * @param {Page} page
 */
export function add(page) {
  const [writer, counter, tagger] = [input({ required: "" }), countInput(1), input()];
  counter.min = "1";
  /** @param {() => void} close */
  const save = async (close) => {
    const text = writer.value;
    const found = await page.attempt("Checking", () => page.read("explain", { text }));
    if (!found) return;
    if (found.sentence) {
      const count = number(found.sentence.count);
      return say(`It is there already, with a count of ${count}. Edit it instead.`, "failed");
    }
    /** @type {Change} */
    const change = {
      doing: `Adding ${quoted(text)}`,
      path: "set-count",
      body: { text, count: Number(counter.value), tags: items(tagger.value) },
      done: async () => `Added ${quoted(text)}.${await whyStillHidden(page, { text })}`,
    };
    await page.change(change, close);
  };
  const fields = [
    field("Sentence", writer),
    pair(field("Count", counter, "A higher one ranks higher."), field("Tags", tagger, TAGS_HINT)),
  ];
  openForm({ title: "Add a sentence", fields, submit: "Add" }, save, page.signal);
}

/**
 * Opens the dialog that pins a phrase, which need not be stored yet.
 * @param {Page} page
 */
export function pinPhrase(page) {
  const writer = input({ required: "" });
  const { fields, pinTimes } = pinTimeFields();
  const phrase = field("Phrase", writer, "Nobody need have searched for it.");
  /** @param {() => void} close */
  const save = async (close) => {
    const named = { text: writer.value };
    const found = await page.attempt("Checking", () => explanationOf(page, named));
    if (!found) return;
    const { pinned, pin_start, pin_end } = found.sentence ?? {};
    const now = `It is pinned already${fromUntil(pin_start, pin_end) || ", without an end"}.`;
    const title = `Replace the pin of ${quoted(named.text)}?`;
    const question = { title, content: [paragraph(now)], yes: "Replace" };
    if (pinned && !(await confirmed(question, page.signal))) return;
    await page.change(pinning(page, named, pinTimes()), close);
  };
  const content = { title: "Pin a phrase", fields: [phrase, ...fields], submit: "Pin" };
  openForm(content, save, page.signal);
}
