/** Says how much a change would hide, reveal, delete or erase, before it is made. */

/** @import { Child, Preview } from "./types" */
/** @import { Page } from "./page.js" */

import { element } from "../box/dom.js";
import { paragraph, usersText } from "./controls.js";
import { counted } from "./format.js";

/** @type {Record<string, (count: number) => string>} What each shortened setting erases. */
const ERASED = {
  visitor_days: (count) => `${counted(count, "record")} of who searched`,
  user_history: (count) => `the older searches of ${counted(count, "user")}`,
  audit_days: (count) => `${counted(count, "entry", "entries")} of the audit trail`,
};

/**
 * Returns a sentence that says how many are hidden, followed by a list of examples.
 * @param {Page} page
 * @param {Pick<Preview, "hides" | "examples">} preview
 * @returns {Child[]}
 */
export function hiding(page, { hides, examples }) {
  if (!hides) return [paragraph("This hides nothing that is suggested now.")];
  const such = hides > examples.length ? ", such as" : "";
  return [
    paragraph(`This hides ${counted(hides, page.noun)} that can be suggested now${such}:`),
    element("ul", {}, ...examples.map((text) => element("li", {}, usersText(text)))),
  ];
}

/**
 * Returns a paragraph for each loss that the preview foresees, and none if it foresees none.
 * @param {Page} page
 * @param {Preview} preview
 * @param {string} [noun] What it deletes.
 * @returns {Child[]}
 */
export function losses(page, preview, noun = "learned sentence") {
  const { hides, reveals, deletes, erases } = preview;
  const deleting = `This deletes ${counted(deletes, noun)} for good.`;
  return [
    ...(deletes ? [element("p", { class: "verdict" }, deleting)] : []),
    ...Object.entries(erases).map(([name, count]) =>
      paragraph(`This erases ${ERASED[name](count)} now, and more as time passes.`),
    ),
    ...(reveals ? [paragraph(`This reveals ${counted(reveals, page.noun)} now hidden.`)] : []),
    ...(hides ? hiding(page, preview) : []),
  ];
}
