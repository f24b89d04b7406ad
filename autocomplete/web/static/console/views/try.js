/** The Try view, which shows what is suggested for a prefix, and why a sentence is not. */

/** @import { Child, Explanation } from "../types" */
/** @import { Page } from "../page.js" */

import { element } from "../../box/dom.js";
import { button, card, field, hint, pill, usersText } from "../controls.js";
import { counted, number, quoted, withLabels } from "../format.js";
import { rememberedInput } from "../lists.js";

/** @type {Record<string, string>} */
const MATCHES = {
  word: "By a word",
  typo: "With a typo",
  tail: "Composed",
  phrase: "From the catalogue",
};
const MAX_SUGGESTIONS = 10;

/**
 * Returns the tags from the address, as parameters of a request.
 * @param {Page} page
 */
function narrowing({ query }) {
  return { tags: query.tags || undefined, prefer: query.prefer || undefined };
}

/** @param {string} prefix */
const forPrefix = (prefix) => (prefix ? `for ${quoted(prefix)}` : "in an empty field");

/**
 * Returns the suggestions for the typed prefix, each with a button that explains it.
 * @param {Page} page
 * @param {(text: string) => void} explain
 */
async function suggested(page, explain) {
  const q = page.query.q ?? "";
  const { suggestions } = await page.read("../suggest", {
    q,
    limit: MAX_SUGGESTIONS,
    ...narrowing(page),
  });
  if (!page.settings.enabled) return [hint("Suggestions are turned off in Settings.")];
  if (!suggestions.length) return [hint(`Nothing is suggested ${forPrefix(q)}.`)];
  const rows = suggestions.map(({ text, id, match }) => {
    const how = MATCHES[match] ? pill(MATCHES[match], "plain") : "";
    const label = element("span", { class: "grow" }, usersText(text), how);
    return element(
      "li",
      {},
      label,
      button("Why", () => explain(id ?? text), { about: text }),
    );
  });
  return [element("ol", { class: "suggested" }, ...rows)];
}

/**
 * Returns one sentence that says whether the text is suggested, and in which place.
 * @param {Explanation} found
 */
function verdict({ text, prefix, place, rank }) {
  const subject = quoted(text);
  if (place) return `${subject} is suggestion ${place} ${forPrefix(prefix)}.`;
  if (!rank) return `${subject} is not suggested ${forPrefix(prefix)}.`;
  return `${subject} is not suggested ${forPrefix(prefix)}: it is number ${number(rank)} in line.`;
}

/**
 * Returns the paragraphs under the verdict: the reason, the counts and the score.
 * @param {Explanation} found
 * @returns {Child[]}
 */
function details({ sentence, score, place, rank, match, reason }) {
  const isOutranked = match && !place && !rank && !reason.startsWith("Merged");
  const lines = [
    withLabels(reason),
    isOutranked ? `It matches, but ${MAX_SUGGESTIONS} others come first.` : "",
  ];
  if (sentence) {
    const { count, learned, seeded, visitors } = sentence;
    const people = visitors ? ` ${counted(visitors, "person", "people")} searched for it.` : "";
    lines.push(
      `Its count is ${number(count)}: ${number(learned)} learned, ${number(seeded)} imported.${people}`,
    );
  }
  if (score) {
    const weights = Object.entries(score.weights).map(
      ([name, weight]) => ` × ${Number(weight.toPrecision(2))} (${name.replaceAll("_", " ")})`,
    );
    lines.push(
      `Its score is ${number(score.count)}${weights.join("")} = ${number(Number(score.total.toPrecision(3)))}.`,
    );
  }
  return lines.filter(Boolean).map((line) => element("p", {}, line));
}

/**
 * Returns the explanation for the sentence that the address names.
 * @param {Page} page
 */
async function explained(page) {
  const { text, q: prefix = "" } = page.query;
  if (!text?.trim()) return [hint("Name the sentence that you expected, or press Why beside one.")];
  const found = await page.read("explain", { text, prefix, ...narrowing(page) });
  return [element("p", { class: "verdict" }, verdict(found)), ...details(found)];
}

/** @param {Page} page */
export function trial(page) {
  const answer = page.panel(() => explained(page));
  answer.node.setAttribute("aria-live", "polite");
  const expected = rememberedInput(page, "text", () => answer.load());
  const list = page.panel(() =>
    suggested(page, (text) => {
      expected.value = text;
      page.remember({ text });
      answer.load().then(() => answer.node.scrollIntoView({ block: "nearest" }));
    }),
  );
  /** @param {string} name */
  const control = (name) => rememberedInput(page, name, () => [list.load(), answer.load()]);
  const tags = element(
    "details",
    page.query.tags || page.query.prefer ? { open: "" } : {},
    element("summary", {}, "In a department"),
    element(
      "div",
      { class: "columns" },
      field("Only these tags", control("tags")),
      field("Prefer these tags", control("prefer")),
    ),
  );
  const cards = [
    card("What is suggested?", field("What a visitor types", control("q")), tags, list.node),
    card("Why is it not suggested?", field("The sentence", expected), answer.node),
  ];
  return [element("div", { class: "columns top" }, ...cards)];
}
