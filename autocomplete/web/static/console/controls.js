/** The buttons, fields and tables from which the views are built. */

/** @import { Child, Column } from "./types" */

import { element } from "../box/dom.js";

let fieldsMade = 0;

/**
 * Returns a button. `about` names its object for screen readers, and `look` is its CSS class.
 * @param {string} label
 * @param {() => unknown} action
 * @param {{ about?: string, look?: string }} [options] `about` names the row that it is in.
 */
export function button(label, action, { about, look = "" } = {}) {
  const node = element("button", { type: "button", class: look }, label);
  if (about) node.setAttribute("aria-label", `${label} ${about}`);
  node.addEventListener("click", () => action());
  return node;
}

/**
 * Returns a text that came from a user, isolated so that its direction affects nothing else.
 * @param {string} text
 */
export const usersText = (text) => element("bdi", {}, text);

/** @param {...Child} children */
export const hint = (...children) => element("p", { class: "muted" }, ...children);

/** @param {...Child} children */
export const paragraph = (...children) => element("p", {}, ...children);

/** @param {...Child} children */
export const row = (...children) => element("div", { class: "row" }, ...children);

/** @param {string} text */
export const pill = (text, look = "") => element("span", { class: `pill ${look}` }, text);

/**
 * @param {string} title
 * @param {...Child} children
 */
export function card(title, ...children) {
  return element("section", { class: "card stack" }, element("h2", {}, title), ...children);
}

/** @param {Record<string, string>} [attributes] */
export function input(attributes = {}) {
  return element("input", { autocomplete: "off", dir: "auto", ...attributes });
}

/** @param {boolean} checked */
export function checkbox(checked, attributes = {}) {
  const box = element("input", { type: "checkbox", ...attributes });
  return Object.assign(box, { defaultChecked: checked });
}

/**
 * @param {Record<string, string>} options Labels, by value.
 * @param {string} [chosen]
 */
export function select(options, chosen) {
  const all = Object.entries(options);
  const nodes = all.map(([value, label]) => new Option(label, value, false, value === chosen));
  return element("select", {}, ...nodes);
}

/**
 * Returns the control with its label, and with an explanation under it if one is given.
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [explanation]
 */
export function field(label, control, explanation) {
  control.id = `field-${++fieldsMade}`;
  const isCheckbox = control.getAttribute("type") === "checkbox";
  const title = element("label", { for: control.id }, isCheckbox ? control : "", label);
  const node = element("div", { class: "field" }, title, isCheckbox ? "" : control);
  if (explanation) {
    control.setAttribute("aria-describedby", `${control.id}-hint`);
    node.append(element("p", { id: `${control.id}-hint`, class: "muted" }, explanation));
  }
  return node;
}

/**
 * Returns a form whose submit button has this label and runs the action.
 * @param {string} label Of its button.
 * @param {() => unknown} action
 * @param {Child[]} fields
 * @param {string} [look] "inline" puts it on one line.
 */
export function form(label, action, fields, look = "stack") {
  const submit = element("button", { class: "primary" }, label);
  const node = element("form", { class: look }, ...fields, row(submit));
  node.addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
  return node;
}

/**
 * Returns a table with a row for each item.
 * @template Item
 * @param {Column<Item>[]} columns
 * @param {Item[]} all
 * @param {(item: Item) => boolean} [isGone] Such a row only keeps its place, and has no controls.
 */
export function table(columns, all, isGone = () => false) {
  const heads = columns.map(({ title, kind = "" }) => {
    const look = ["actions", "choice"].includes(kind) ? "unseen" : "";
    return element("th", { scope: "col", class: kind }, element("span", { class: look }, title));
  });
  const rows = all.map((item) => {
    const cells = columns.map(({ title, cell, kind = "" }) =>
      element("td", { class: kind, "data-title": title }, ...[cell(item)].flat()),
    );
    return element("tr", isGone(item) ? { class: "gone" } : {}, ...cells);
  });
  const look = columns.some(({ kind }) => kind === "actions") ? "with-actions" : "";
  const head = element("thead", {}, element("tr", {}, ...heads));
  return element("table", { class: look }, head, element("tbody", {}, ...rows));
}

/**
 * Has the browser download the content as a file with this name.
 * @param {Blob} content
 * @param {string} name
 */
export function saveFile(content, name) {
  const href = URL.createObjectURL(content);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
