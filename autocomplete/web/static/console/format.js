/** Formats numbers, times and the service's messages for a moderator to read. */

/** @import { RuleChange } from "./types" */

import { IMPORT_LABELS } from "./import-labels.js";
import { settingLabel } from "./settings.js";

const LONGEST_QUOTE = 60;

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/**
 * Returns a number with its noun, such as "1 day" or "2,000 days".
 * @param {number} count
 * @param {string} one
 */
export function counted(count, one, many = `${one}s`) {
  return `${number(count)} ${count === 1 ? one : many}`;
}

/**
 * Returns the text in quotes. It is shortened if it is long, and isolated so that a right-to-left
 * text does not reorder the message.
 * @param {string} text
 * @param {number} [longest]
 */
export function quoted(text, longest = LONGEST_QUOTE) {
  const characters = Array.from(text);
  const end = characters.length > longest ? "…" : "";
  const shown = characters.slice(0, longest).join("") + end;
  return /[\p{sc=Arab}\p{sc=Hebr}]/u.test(shown) ? `“\u2068${shown}\u2069”` : `“${shown}”`;
}

/** @param {string} time */
export function moment(time) {
  return new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
}

/**
 * Returns " from … until …" for the times that are given, to follow a word such as "Pinned".
 * @param {string | null} [start]
 * @param {string | null} [end]
 */
export function fromUntil(start, end) {
  return `${start ? ` from ${moment(start)}` : ""}${end ? ` until ${moment(end)}` : ""}`;
}

/** @param {string} day */
export function date(day) {
  const style = /** @type {const} */ ({ day: "numeric", month: "short", timeZone: "UTC" });
  return new Date(day).toLocaleDateString("en-GB", style);
}

/**
 * Returns the trimmed items of a list that was typed with commas.
 * @param {string} text With commas between its items.
 */
export function items(text) {
  return text
    .split(/[,،、]/)
    .map((item) => item.trim())
    .filter(Boolean);
}

/**
 * Returns a value from the service's JSON in words.
 * @param {unknown} value
 * @returns {string}
 */
export function inWords(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return number(value);
  if (typeof value === "string") return quoted(value, Infinity);
  if (Array.isArray(value)) {
    const inner = value.map((each) => (Array.isArray(each) ? `[${inWords(each)}]` : inWords(each)));
    return inner.join(", ") || "none";
  }
  if (/^-?\d+$/.test(JSON.stringify(value) ?? "")) return JSON.stringify(value); // See json.js.
  const parts = Object.entries(value ?? {}).map(([key, each]) => `${key} ${inWords(each)}`);
  return parts.length ? `(${parts.join(", ")})` : "none";
}

/**
 * Returns one change of a rule in words.
 * @param {RuleChange} change
 */
export function ruleChange({ rule, name, before, after }) {
  const values = `from ${inWords(before)} to ${inWords(after)}`;
  if (rule === "setting") return `Change ${quoted(settingLabel(name) ?? name)} ${values}`;
  const what = `${rule === "allowed" ? "allowed phrase" : rule} ${quoted(name, Infinity)}`;
  if (before !== null && after !== null) return `Change the ${what} ${values}`;
  return `${after === null ? "Remove" : "Add"} the ${what}`;
}

/**
 * Returns the import form's label for a flag of the command line, if it has one.
 * @param {string} flag Such as "tag-column".
 */
function importLabel(flag) {
  const name = flag.replaceAll("-", "_");
  return IMPORT_LABELS[name] ?? IMPORT_LABELS[`${name}s`];
}

/**
 * Returns a message from the service, with the labels of the console's controls in place of the
 * names of settings and flags.
 * @param {string} message
 */
export function withLabels(message) {
  // Users' own words are in quotes, and stay as they are.
  const terms = /"settings\.(\w+)"|"[^"]*"|enabled=false|([Pp]ass )?--([a-z-]+)|\b[a-z]+_\w+/g;
  return message
    .replace(/^The parameter /, "The field ")
    .replace(terms, (term, setting, verb, flag) => {
      if (term === "enabled=false") return `“${settingLabel("enabled") ?? "enabled"}” off`;
      const label = flag ? importLabel(flag) : settingLabel(setting ?? term);
      return label ? `${{ "Pass ": "Use ", "pass ": "use " }[String(verb)] ?? ""}“${label}”` : term;
    });
}
