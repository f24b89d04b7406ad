/** Draws one row of the list. */

/** @import { Labels, Options, Row } from "./types" */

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
 * Returns a value from a row's data as text, or "" if it is missing or no plain value.
 * @param {unknown} value
 */
const plainText = (value) => (value && typeof value !== "object" ? String(value) : "");

/**
 * Returns a row's picture. An empty tile stands in for one that is missing or cannot be loaded.
 * @param {string | null} src
 */
function picture(src) {
  const tile = part("image");
  if (!src) return tile;
  const image = element("img", { class: "autocomplete-image", src, alt: "" });
  image.addEventListener("error", () => image.replaceWith(tile));
  return image;
}

/**
 * Returns what a row shows: the page's own rendering, or else its image, text, label and price.
 * A row that offers its text within a department names that instead.
 * @param {Row} row
 * @param {Labels} labels
 * @param {Options} options
 * @returns {(Node | string)[]}
 */
function content(row, labels, { render }) {
  const { tag, data } = row;
  if (render) return [render(row, marked(row))];
  if (tag) {
    const department = labels.labelTag.replace("{tag}", () => tag);
    return [marked(row), " ", part("tag", { dir: "auto" }, department)];
  }
  const src = webAddress(data?.image);
  const [label, price] = [data?.label, row.id && data?.price].map(plainText);
  const priced = labels.labelPrice.replace("{price}", () => price);
  const parts = [
    marked(row),
    label ? part("label", { dir: "auto" }, label) : "",
    data?.sold_out === true && row.id ? part("label", {}, labels.labelSoldOut) : "",
    price ? part("price", { dir: "auto" }, priced) : "",
  ];
  return row.id ? [picture(src), part("item", {}, ...parts)] : [src ? picture(src) : "", ...parts];
}

/**
 * Returns the list's element for a row. A recent search also gets a control that removes it.
 * @param {Row} row
 * @param {string} id
 * @param {Labels} labels
 * @param {Options} options
 */
export function option(row, id, labels, options) {
  const attributes = { id, role: "option", "data-match": row.match };
  const node = part("option", attributes, ...content(row, labels, options));
  if (row.match === "recent") {
    const removalHint = labels.labelRecent;
    // An option may hold no button, so the keyboard removes it with a key.
    node.setAttribute("aria-description", removalHint);
    node.append(part("remove", { "aria-hidden": "true", title: removalHint }));
  }
  return node;
}
