/** The dialogs that add, edit and pin a sentence. */

/** @import { Change, Named, Sentence } from "./types" */
/** @import { Page } from "./page.js" */

import { element } from "../box/dom.js";
import { pinning, unpinning } from "./actions.js";
import { button, field, form, hint, input, usersText } from "./controls.js";
import { openDialog } from "./dialogs.js";
import { counted, items, number, quoted } from "./format.js";
import { say } from "./notices.js";
import { naming, whyStillHidden } from "./visibility.js";

const TAGS_HINT = "With commas between them, such as its departments.";
const SHOWN_DATA = { label: "Label", url: "Link", image: "Image address" };

/** @param {number} count */
function countInput(count) {
  return input({ type: "number", min: "0", step: "1", required: "", value: String(count) });
}

/** @param {...Node} fields */
const pair = (...fields) => element("div", { class: "columns" }, ...fields);

/**
 * Returns a field that shows this time in the moderator's own time zone.
 * @param {string | null} [time]
 */
function timeInput(time) {
  const at = new Date(time ?? 0);
  const local = new Date(at.getTime() - at.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
  return input({ type: "datetime-local", value: time ? local : "" });
}

/**
 * Returns the fields for a pin's start and end, and a function that reads them.
 * @param {Sentence} [sentence]
 */
function pinTimeFields(sentence) {
  const start = timeInput(sentence?.pin_start);
  const end = timeInput(sentence?.pin_end);
  /** @param {HTMLInputElement} control */
  const timeIn = ({ value }) => (value ? new Date(value).toISOString() : undefined);
  return {
    fields: [
      pair(field("From", start), field("Until", end)),
      hint("In your own time zone. Leave both empty for a pin that starts now and stays."),
    ],
    pinTimes: () => ({ start: timeIn(start), end: timeIn(end) }),
  };
}

/**
 * Returns the form that sets a sentence's count and tags.
 * @param {Page} page
 * @param {Sentence} sentence
 */
function countForm(page, { text, count, tags }) {
  const counter = countInput(count);
  const tagger = input({ value: Object.keys(tags).join(", ") });
  const save = () => {
    const given = Number(counter.value);
    const areNew = tagger.value !== tagger.defaultValue;
    /** @type {Change} */
    const change = {
      doing: `Setting the count of ${quoted(text)}`,
      path: "set-count",
      body: { text, count: given, tags: areNew ? items(tagger.value) : undefined },
      inSteps: true,
      done: async () => `Its count is now ${number(given)}.${await whyStillHidden(page, { text })}`,
    };
    page.change(change, () => tagger.setAttribute("value", tagger.value));
  };
  return form("Save count and tags", save, [
    pair(field("Count", counter), field("Tags", tagger, TAGS_HINT)),
    hint("Saving replaces what was learned by this count, so the sentence no longer has to wait."),
  ]);
}

/**
 * Returns the form for a sentence's data, with a field for each key that the search box shows.
 * @param {Page} page
 * @param {Sentence} sentence
 */
function dataForm(page, { text, data }) {
  const rest = { ...data };
  const shown = Object.entries(SHOWN_DATA).map(([name, label]) => {
    const value = rest[name];
    if (typeof value === "string") delete rest[name];
    return { name, label, control: input({ value: typeof value === "string" ? value : "" }) };
  });
  const written = Object.keys(rest).length ? JSON.stringify(rest) : "";
  const other = element("textarea", { rows: "2", spellcheck: "false" }, written);
  const save = () => {
    const all = parsedObject(other.value.trim() || "{}");
    if (!all) return say('Other data must be a JSON object, such as {"price": 49}.', "failed");
    for (const { name, control } of shown) if (control.value) all[name] = control.value;
    page.change({
      doing: `Attaching data to ${quoted(text)}`,
      path: "set-data",
      body: { text, data: Object.keys(all).length ? all : null },
      done: ({ changed }) => (changed ? "Saved its data." : "Nothing was saved: it is gone."),
    });
  };
  const fields = [
    ...shown.map(({ label, control }) => field(label, control)),
    field("Other data", other, "A JSON object, for your own pages."),
  ];
  return form("Save data", save, [pair(...fields)]);
}

/**
 * Returns the JSON object in the text, or null if it holds anything else.
 * @param {string} text
 * @returns {Record<string, unknown> | null}
 */
function parsedObject(text) {
  try {
    const value = JSON.parse(text);
    return typeof value === "object" && !Array.isArray(value) ? value : null;
  } catch {
    return null;
  }
}

/**
 * @param {Page} page
 * @param {Sentence} sentence
 */
function pinForm(page, sentence) {
  const { fields, pinTimes } = pinTimeFields(sentence);
  const node = form("Save pin", () => page.change(pinning(page, sentence, pinTimes())), fields);
  node.lastElementChild?.append(button("Unpin", () => page.change(unpinning(sentence))));
  return node;
}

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
    ...facts.flatMap(([name, value]) =>
      value ? [element("p", {}, `${name}: `, usersText(value))] : [],
    ),
    hint("To change these, change the product in your shop, or import it again."),
  ];
}

/**
 * Opens the dialog that edits a sentence. The sentence is read afresh, so that saving does not
 * bring back an old count.
 * @param {Page} page
 * @param {Named} named
 */
export async function edit(page, named) {
  const { text } = named;
  const found = await page.attempt("Opening", () => page.read("explain", naming(named)));
  if (!found) return;
  if (!found.sentence) return say(`${quoted(text)} is gone.`, "failed");
  const pin = [element("h3", {}, "Pin it to the top"), pinForm(page, found.sentence)];
  const content = page.isCatalogue
    ? [...itemFacts(found.sentence), ...pin]
    : [
        countForm(page, found.sentence),
        ...pin,
        element("h3", {}, "Show more in the search box"),
        dataForm(page, found.sentence),
      ];
  openDialog(`Edit ${quoted(text)}`, content, page.signal);
}

/**
 * Opens the dialog that adds a sentence. It refuses one that exists, whose count it would replace.
 * @param {Page} page
 */
export function add(page) {
  const [writer, counter, tagger] = [input({ required: "" }), countInput(1), input()];
  counter.min = "1";
  const save = async () => {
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
    page.change(change, () => dialog.close());
  };
  const fields = [
    field("Sentence", writer),
    pair(field("Count", counter, "A higher one ranks higher."), field("Tags", tagger, TAGS_HINT)),
  ];
  const dialog = openDialog("Add a sentence", [form("Add", save, fields)], page.signal);
}

/**
 * Opens the dialog that pins a phrase, which need not be stored yet.
 * @param {Page} page
 */
export function pinPhrase(page) {
  const writer = input({ required: "" });
  const { fields, pinTimes } = pinTimeFields();
  const save = () =>
    page.change(pinning(page, { text: writer.value }, pinTimes()), () => dialog.close());
  const phrase = field("Phrase", writer, "Nobody need have searched for it.");
  const dialog = openDialog("Pin a phrase", [form("Pin", save, [phrase, ...fields])], page.signal);
}
