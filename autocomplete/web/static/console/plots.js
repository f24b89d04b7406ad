/** A bar for each day, with the same figures as a table for those who want them. */

import { element } from "../box/dom.js";
import { hint, row, table } from "./controls.js";
import { date, number } from "./format.js";

const DAY_MS = 86400000;

/** @typedef {{ day: string, whole: number, part?: number }} Bar */

/**
 * Returns the ISO dates from the first day to the last, both included.
 * @param {string} first
 * @param {string} last
 */
export function daysFrom(first, last) {
  const length = (Date.parse(last) - Date.parse(first)) / DAY_MS + 1;
  const nth = (/** @type {number} */ n) => new Date(Date.parse(first) + n * DAY_MS);
  return Array.from({ length }, (_, n) => nth(n).toISOString().slice(0, 10));
}

/**
 * Returns a bar whose height is `value` as a share of `of`.
 * @param {number} value
 * @param {number} of
 * @param {Record<string, string>} attributes
 */
function column(value, of, attributes) {
  const node = element("div", attributes);
  node.style.height = value ? `max(2px, ${(100 * value) / of}%)` : "0";
  return node;
}

/**
 * Returns a bar chart by day. With a `partTitle`, each bar also shows a part of its whole.
 * @param {Bar[]} bars
 * @param {string} wholeTitle
 * @param {string} [partTitle]
 */
export function plot(bars, wholeTitle, partTitle) {
  const most = Math.max(...bars.map(({ whole }) => whole));
  const columns = bars.map(({ day, whole, part = 0 }) => {
    const node = column(whole, most, { class: "whole", title: `${date(day)}: ${number(whole)}` });
    node.append(column(partTitle ? part : whole, whole, { class: "part" }));
    return node;
  });
  const [first, last] = [bars[0], bars[bars.length - 1]];
  const label = `${wholeTitle}: at most ${number(most)} a day, and ${number(last.whole)} today`;
  const legend = [
    element("span", { class: partTitle ? "key whole" : "key part" }, wholeTitle),
    partTitle ? element("span", { class: "key part" }, partTitle) : "",
  ];
  const kind = /** @type {const} */ ("number");
  const figures = table(
    [
      { title: "Day", cell: ({ day }) => date(day) },
      { title: wholeTitle, cell: ({ whole }) => number(whole), kind },
      ...(partTitle
        ? [{ title: partTitle, cell: (/** @type {Bar} */ bar) => number(bar.part ?? 0), kind }]
        : []),
    ],
    bars.toReversed(),
  );
  return element(
    "div",
    { class: "figure" },
    row(...legend),
    element("p", { class: "muted peak" }, number(most)),
    element("div", { class: "plot", role: "img", "aria-label": label }, ...columns),
    element("div", { class: "row spread" }, hint(date(first.day)), hint(`${date(last.day)} (UTC)`)),
    element("details", {}, element("summary", {}, "As a table"), figures),
  );
}
