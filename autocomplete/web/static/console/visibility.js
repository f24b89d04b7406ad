/** Showing whether a sentence is suggested, and why not. */

/** @import { Child, Column, Named, Sentence } from "./types" */
/** @import { Page } from "./page.js" */

import { element } from "../box/dom.js";
import { pill, usersText } from "./controls.js";
import { fromUntil, moment, number, quoted } from "./format.js";

const HIDDEN = {
  block: "Blocked",
  no_results: "Finds nothing",
  min_count: "Waits for more searches",
  min_visitors: "Waits for more people",
  guard: "Guard: waits for three people",
};

/**
 * Returns the parameter by which a request names a sentence. Items may share a text, so an item is
 * named by its id.
 * @param {Named} named
 */
export const naming = ({ text, id }) => ({ text: id ?? text });

/**
 * Reads the explanation of this very sentence. For an id that is gone, the service explains an item
 * with that text instead, which is left out.
 * @param {Page} page
 * @param {Named} named
 */
export async function explanationOf(page, named) {
  const found = await page.read("explain", naming(named));
  const isAnother = named.id && found.sentence && found.sentence.id !== named.id;
  return isAnother ? { ...found, sentence: null, block: null } : found;
}

/** @param {Sentence} sentence */
function pinLabel({ pin_start: start, pin_end: end }) {
  if (end && new Date(end) <= new Date()) return `Pin ended ${moment(end)}`;
  return `Pinned${fromUntil(start, end)}`;
}

/**
 * Returns true if the sentence is waiting, but has a pin that will show it later.
 * @param {Sentence} sentence
 */
function waitsForItsPin({ hidden_by, pin_start }) {
  const isWaiting = hidden_by === "guard" || hidden_by?.startsWith("min_");
  return Boolean(isWaiting && pin_start && new Date(pin_start) > new Date());
}

/**
 * Returns a few words on why the sentence is hidden, or null if it is not.
 * @param {Sentence} sentence
 */
export function hiddenLabel(sentence) {
  const { id, hidden_by } = sentence;
  if (id && hidden_by === "no_results") return "Hidden by the catalogue";
  if (waitsForItsPin(sentence)) return "Waits for its pin";
  if (hidden_by === "min_count" && !sentence.count) return "Not shown without its pin";
  if (hidden_by === "guard" && sentence.sensitive) return "Guard: personal data, link or secret";
  return hidden_by && HIDDEN[hidden_by];
}

/**
 * Returns the sentence's text with its badges: why it is hidden, its pin, approval and tags.
 * @param {Sentence} sentence
 * @returns {Child[]}
 */
function described(sentence) {
  const { text, id, pinned, approved, tags, waiting_tags } = sentence;
  const why = hiddenLabel(sentence);
  const pills = [
    id ? pill(`Id ${id}`, "plain") : "",
    why ? pill(why, "warning") : "",
    pinned ? pill(pinLabel(sentence)) : "",
    approved ? pill("Approved") : "",
    ...Object.entries(tags).map(([tag, count]) => {
      const label = id ? tag : `${tag}: ${number(count)}`;
      const waits = waiting_tags.includes(tag);
      return waits ? pill(`${label}, waiting`, "warning") : pill(label, "plain");
    }),
  ];
  return [usersText(text), element("span", { class: "pills" }, ...pills)];
}

/** @type {Column<Sentence>[]} */
export const SENTENCE_COLUMNS = [
  { title: "Text", cell: described },
  { title: "Count", cell: ({ count }) => number(count), kind: "number" },
  { title: "People", cell: ({ visitors }) => number(visitors), kind: "number" },
];

/**
 * Returns a remark on why a sentence is still not suggested, or "" if it is. It is appended to the
 * message about a change that should have made the sentence show.
 * @param {Page} page
 * @param {Named} named
 */
export async function whyStillHidden(page, named) {
  const { sentence, block } = await explanationOf(page, named);
  if (block) return ` But the block ${quoted(block.text)} hides it.`;
  if (sentence?.hidden_by && sentence.id) return " But the catalogue keeps it hidden.";
  if (sentence?.hidden_by === "no_results") return " But it finds nothing, so it stays hidden.";
  if (sentence && waitsForItsPin(sentence)) return " It shows once its pin starts.";
  if (sentence?.hidden_by && sentence.sensitive) return " But the guard hides it until approved.";
  if (sentence?.hidden_by) return " It still waits in Review.";
  return page.settings.enabled ? "" : " But suggestions are turned off in Settings.";
}
