/** The fields for a sentence's count, tags, pin and data. Each group says what was changed in it. */

/** @import { Child, Edit, PinTimes, Sentence } from "./types" */

import { element } from "../box/dom.js";
import { checkbox, field, hint, input } from "./controls.js";
import { items } from "./format.js";
import { parseJson } from "./json.js";

/** @typedef {{ fields: Child[], changes: () => Edit }} Group */

export const TAGS_HINT = "With commas between them, such as its departments.";
/** @type {Record<string, string>} The labels of the keys of data that the search box shows. */
export const SHOWN_DATA = { label: "Label", url: "Link", image: "Image address" };

/** @param {...Node} fields */
export const pair = (...fields) => element("div", { class: "columns" }, ...fields);

/**
 * @param {unknown} one
 * @param {unknown} other
 */
export const differ = (one, other) => JSON.stringify(one) !== JSON.stringify(other);

/** @param {number} count */
export function countInput(count) {
  return input({ type: "number", min: "0", step: "1", required: "", value: String(count) });
}

/**
 * @param {Sentence} sentence
 * @returns {Group}
 */
export function countAndTags({ count, tags }) {
  const counter = countInput(count);
  const tagger = input({ value: Object.keys(tags).join(", ") });
  const about = "A new count replaces what was learned, and never has to wait.";
  const changes = () => {
    const [before, after] = [items(tagger.defaultValue), items(tagger.value)];
    const added = after.filter((tag) => !before.includes(tag));
    const removed = before.filter((tag) => !after.includes(tag));
    return {
      ...(Number(counter.value) === count ? {} : { count: Number(counter.value) }),
      ...(added.length ? { add_tags: added } : {}),
      ...(removed.length ? { remove_tags: removed } : {}),
    };
  };
  return {
    fields: [pair(field("Count", counter, about), field("Tags", tagger, TAGS_HINT))],
    changes,
  };
}

/**
 * Returns a field that shows this time in the moderator's own time zone.
 * @param {string | null} [time]
 */
function timeInput(time) {
  const at = new Date(time ?? 0);
  const local = new Date(at.getTime() - at.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
  const limits = { min: "1970-01-02T00:00", max: "9999-12-30T23:59" };
  return input({ type: "datetime-local", value: time ? local : "", ...limits });
}

/**
 * Returns the fields for a pin's start and end, and a function that reads them.
 * @param {Sentence} [sentence]
 */
export function pinTimeFields(sentence) {
  const start = timeInput(sentence?.pin_start);
  const end = timeInput(sentence?.pin_end);
  /** @param {HTMLInputElement} control */
  const timeIn = ({ value }) => (value ? new Date(value).toISOString() : undefined);
  const both = pair(field("From", start), field("Until", end));
  return {
    both,
    fields: [
      both,
      hint("In your own time zone. Leave both empty for a pin that starts now and stays."),
    ],
    /** @returns {PinTimes} */
    pinTimes: () => ({ start: timeIn(start), end: timeIn(end) }),
  };
}

/**
 * @param {Sentence} sentence
 * @returns {Group}
 */
export function pinGroup(sentence) {
  const box = checkbox(sentence.pinned);
  const { both, fields, pinTimes } = pinTimeFields(sentence);
  both.addEventListener("input", () => {
    box.checked = true;
  });
  const read = () => box.checked && pinTimes();
  const before = read();
  return {
    fields: [element("h3", {}, "Pin it to the top"), field("Pinned", box), ...fields],
    changes: () => (differ(read(), before) ? { pin: read() } : {}),
  };
}

/**
 * Returns the JSON object in the text, or null if it holds anything else.
 * @param {string} text
 * @returns {Record<string, unknown> | null}
 */
function parsedObject(text) {
  try {
    const value = parseJson(text);
    return typeof value === "object" && !Array.isArray(value) ? value : null;
  } catch {
    return null;
  }
}

/**
 * Returns a field for each key of data that the search box shows, and one for all the others.
 * @param {Sentence} sentence
 * @returns {Group}
 */
export function dataGroup({ data }) {
  const rest = { ...data };
  const shown = Object.entries(SHOWN_DATA).map(([name, label]) => {
    const value = rest[name];
    if (typeof value === "string") delete rest[name];
    return { name, label, control: input({ value: typeof value === "string" ? value : "" }) };
  });
  const written = Object.keys(rest).length ? JSON.stringify(rest) : "";
  const other = element("textarea", { rows: "2", spellcheck: "false" }, written);
  const readOther = () => parsedObject(other.value.trim() || "{}");
  other.addEventListener("input", () => {
    other.setCustomValidity(
      readOther() ? "" : 'This must be a JSON object, such as {"price": 49}.',
    );
  });
  const read = () => {
    const all = readOther() ?? {};
    for (const { name, control } of shown) if (control.value) all[name] = control.value;
    return all;
  };
  const before = read();
  const changes = () => {
    const after = read();
    const keys = Object.keys({ ...before, ...after }).filter((key) =>
      differ(before[key], after[key]),
    );
    return keys.length
      ? { data: Object.fromEntries(keys.map((key) => [key, after[key] ?? null])) }
      : {};
  };
  const fields = [
    ...shown.map(({ label, control }) => field(label, control)),
    field("Other data", other, "A JSON object, for your own pages."),
  ];
  return { fields: [element("h3", {}, "Show more in the search box"), pair(...fields)], changes };
}
