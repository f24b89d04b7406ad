/** Keeps what was typed into a view's form until it is saved, also while another view is shown. */

/** @import { Page } from "./page.js" */

/** @typedef {(string | boolean)[]} Values The value of each of a form's controls. */

/** @type {Map<string, Map<number, string | boolean>>} Each form's edited controls, by their place. */
const drafts = new Map();

export const forgetDrafts = () => drafts.clear();

/** The unsaved values of one form. Making it puts those of the last visit back into the form. */
export class Draft {
  #key;
  #controls;
  #saved;

  /**
   * @param {Page} page
   * @param {string} name It tells the form from the collection's others.
   * @param {HTMLFormElement} form
   */
  constructor(page, name, form) {
    this.#key = `${page.collection}/${name}`;
    const controls = form.querySelectorAll("input:not([type=file]), select");
    this.#controls = /** @type {HTMLInputElement[]} */ ([...controls]);
    this.#saved = this.values();
    this.#write(drafts.get(this.#key) ?? []);
    form.addEventListener("input", () => this.#keep());
  }

  /** @returns {Values} */
  values() {
    return this.#controls.map((each) => (each.type === "checkbox" ? each.checked : each.value));
  }

  /**
   * Notes that these values are saved. What was typed since they were read stays a draft.
   * @param {Values} values
   */
  saved(values) {
    this.#saved = values;
    this.#keep();
  }

  /** Puts the saved values back into the form. */
  discard() {
    this.#write(this.#saved.entries());
    this.#keep();
  }

  /** Returns a function that empties the form, unless more has been typed into it by then. */
  clearer() {
    const sent = JSON.stringify(this.values());
    return () => JSON.stringify(this.values()) === sent && this.discard();
  }

  /** @param {Iterable<[number, string | boolean]>} values */
  #write(values) {
    for (const [place, value] of values) {
      Object.assign(this.#controls[place] ?? {}, {
        [typeof value === "boolean" ? "checked" : "value"]: value,
      });
    }
  }

  #keep() {
    const edited = [...this.values().entries()].filter(([at, value]) => value !== this.#saved[at]);
    drafts.set(this.#key, new Map(edited));
  }
}
