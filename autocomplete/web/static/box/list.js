/** A field's list and status line, and the field's ARIA attributes. */

/** @import { Labels, Options, Row } from "./types" */

import { part } from "./dom.js";
import { makePopup, mountPopup } from "./popup.js";
import { place } from "./position.js";
import { option } from "./rows.js";
import { headingOf, isSameRow } from "./sections.js";

/** @type {Labels} */
const LABELS = {
  labelList: "Suggestions",
  labelCount: "Suggestions: {count}",
  labelRecent: "Recent search. Delete removes it.",
  labelRemoved: "Removed {text}",
  labelTag: "in {tag}",
  labelPrice: "{price}",
  labelSoldOut: "Sold out",
};
const SET_ON_THE_FIELD = [
  "role",
  "autocomplete",
  "aria-autocomplete",
  "aria-controls",
  "aria-expanded",
  "aria-activedescendant",
];

let made = 0;

/** The popup list of one field. It draws the rows, and tracks which of them is active. */
export class List {
  /** @type {Row[]} */
  rows = [];
  /** @type {HTMLElement[]} The element of each row. */
  options = [];
  active = -1;
  // In the top layer, no ancestor's overflow or transform clips it.
  node = part("list", { role: "listbox", popover: "manual", tabindex: "-1", hidden: "" });
  #status = part("status", { role: "status" });
  #popup = makePopup(this.node, this.#status);
  #visibility = new IntersectionObserver((changes) => {
    this.node.toggleAttribute("data-away", !changes.at(-1)?.isIntersecting);
  });
  #input;
  #options;
  #before;

  /**
   * @param {HTMLInputElement} input
   * @param {Options} options
   */
  constructor(input, options) {
    this.#input = input;
    this.#options = options;
    this.#before = new Map(SET_ON_THE_FIELD.map((name) => [name, input.getAttribute(name)]));
    this.node.id = `autocomplete-list-${++made}`;
    this.#visibility.observe(input);
    this.mount();
  }

  get #labels() {
    const own = Object.entries(this.#input.dataset).filter(([, value]) => value);
    return { ...LABELS, ...Object.fromEntries(own) };
  }

  /**
   * Puts the list into the page, and sets the field's ARIA attributes. It is called at each use,
   * since a framework may have moved the field or redrawn its parent.
   */
  mount() {
    const input = this.#input;
    mountPopup(this.#popup, input);
    this.node.setAttribute("aria-label", this.#labels.labelList);
    input.setAttribute("role", "combobox");
    input.setAttribute("autocomplete", "off");
    input.setAttribute("aria-autocomplete", "list");
    input.setAttribute("aria-controls", this.node.id);
    input.setAttribute("aria-expanded", String(this.rows.length > 0));
  }

  /** Removes the list, and gives the field back the attributes that it had before. */
  unmount() {
    this.#visibility.disconnect();
    this.#popup.remove();
    for (const [name, value] of this.#before) {
      if (value === null) this.#input.removeAttribute(name);
      else this.#input.setAttribute(name, value);
    }
  }

  /**
   * Shows these rows, or closes the list if there are none. The active row stays active, even if it
   * is not among the new ones.
   * @param {Row[]} given
   */
  show(given) {
    const chosen = this.rows[this.active];
    const isChosen = (/** @type {Row} */ row) => Boolean(chosen) && isSameRow(row, chosen);
    const rows = [...given];
    if (chosen && !rows.some(isChosen)) rows.splice(this.active, 0, chosen);
    const drawn = (/** @type {Row[]} */ all) =>
      JSON.stringify(all.map((row) => ({ ...row, foundFor: "" })));
    const isSame = drawn(rows) === drawn(this.rows);
    this.rows = rows;
    if (isSame) return; // A click may be under way.
    this.#draw();
    const isOpen = rows.length > 0;
    this.node.hidden = !isOpen;
    // While it is open it is a landmark, because it is outside the page's own.
    this.#popup.role = isOpen ? "region" : null;
    this.#popup.ariaLabel = isOpen ? this.#labels.labelList : null;
    if (this.node.isConnected) this.node.togglePopover?.(isOpen);
    this.#input.setAttribute("aria-expanded", String(isOpen));
    const count = this.#labels.labelCount.replace("{count}", String(rows.length));
    this.#status.textContent = isOpen ? count : "";
    if (isOpen) place(this.node, this.#input);
    this.activate(rows.findIndex(isChosen));
  }

  /** Draws the rows. Those of one section go into a group, under a heading that is no option. */
  #draw() {
    const labels = this.#labels;
    /** @type {Map<string, HTMLElement>} */
    const groups = new Map();
    this.node.replaceChildren();
    this.options = this.rows.map((row, at) => {
      const node = option(row, `${this.node.id}-${at}`, labels, this.#options);
      if (row.section && !groups.has(row.section)) {
        const name = headingOf(this.#input, row.section);
        const heading = part("heading", { "aria-hidden": "true" }, name);
        const group = part("group", { role: "group", "aria-label": name }, heading);
        groups.set(row.section, group);
        this.node.append(group);
      }
      (groups.get(row.section ?? "") ?? this.node).append(node);
      return node;
    });
  }

  /**
   * Makes a row the active one, which Enter picks.
   * @param {number} index The row's index, or -1 for none.
   */
  activate(index) {
    this.active = index;
    for (const [at, node] of this.options.entries()) {
      node.setAttribute("aria-selected", String(at === index));
    }
    const node = this.options[index];
    if (node) this.#input.setAttribute("aria-activedescendant", node.id);
    else this.#input.removeAttribute("aria-activedescendant");
    node?.scrollIntoView({ block: "nearest" });
  }

  /**
   * Moves the active row up or down, wrapping around by way of the field.
   * @param {number} step
   */
  move(step) {
    const places = this.rows.length + 1; // The field itself is one of them.
    this.activate(((this.active + 1 + step + places) % places) - 1);
  }

  /**
   * Takes a row out of the list, and announces that to screen readers.
   * @param {Row} removed
   */
  remove(removed) {
    this.activate(-1);
    this.show(this.rows.filter((row) => !isSameRow(row, removed)));
    this.#status.textContent = this.#labels.labelRemoved.replace("{text}", () => removed.text);
  }
}
