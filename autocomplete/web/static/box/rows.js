/** Draws one row of the list. */

/** @import { Options, Row } from "./types" */

import { element, part, webAddress } from "./dom.js";

/**
 * Returns the row's text as an element, with its highlights marked.
 * @param {Row} row
 */
function marked({ text, highlights }) {
  const node = element("bdi", { class: "autocomplete-text" });
  const characters = Array.from(text); // The service counts code points.
  let done = 0;
  for (const [from, end] of highlights) {
    const start = Math.max(from, done);
    if (end <= start) continue;
    const mark = element("mark", {}, characters.slice(start, end).join(""));
    node.append(characters.slice(done, start).join(""), mark);
    done = end;
  }
  node.append(characters.slice(done).join(""));
  return node;
}

/**
 * Returns what a row shows: the page's own rendering, or else its image, text and label.
 * @param {Row} row
 * @param {Options} options
 * @returns {(Node | string)[]}
 */
function content(row, { render }) {
  if (render) return [render(row, marked(row))];
  const src = webAddress(row.data?.image);
  const label = row.data?.label;
  const hasLabel = label && typeof label !== "object";
  return [
    src ? element("img", { class: "autocomplete-image", src, alt: "" }) : "",
    marked(row),
    hasLabel ? part("label", { dir: "auto" }, String(label)) : "",
  ];
}

/**
 * Returns the list's element for a row. A recent search also gets a control that removes it.
 * @param {Row} row
 * @param {string} id
 * @param {string} removalHint
 * @param {Options} options
 */
export function option(row, id, removalHint, options) {
  const attributes = { id, role: "option", "data-match": row.match };
  const node = part("option", attributes, ...content(row, options));
  if (row.match === "recent") {
    // An option may hold no button, so the keyboard removes it with a key.
    node.setAttribute("aria-description", removalHint);
    node.append(part("remove", { "aria-hidden": "true", title: removalHint }));
  }
  return node;
}
