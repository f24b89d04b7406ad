/** The behaviour of one search box: how it answers typing, keys, clicks and submits. */

/** @import { Options, Row } from "./types" */

import { fire, rootOf, webAddress } from "./dom.js";
import { stillMatching } from "./earlier-rows.js";
import { fill, settingsOf, typedIn } from "./field.js";
import { ignoreSecondClick, onceAccepted, submit } from "./forms.js";
import { List } from "./list.js";
import { place } from "./position.js";
import { forget } from "./recent.js";
import { Requests } from "./requests.js";
import { Searches } from "./searches.js";

/** Turns one field into a WAI-ARIA combobox, and connects it to its list and to the service. */
export class Box {
  #requests = new Requests();
  #listening = new AbortController();
  #composing = false;
  #filling = false;
  /**
   * True just after an input event, while the page may still rewrite the text, as into lower case.
   */
  #settling = false;
  /** The direction of an arrow key that was pressed before there were rows, or 0. */
  #step = 0;
  #frame = 0;
  /** The field's value and settings at the time of the latest request. */
  #asked = { value: "", settings: "" };
  #input;
  #list;
  #searches;

  /**
   * @param {HTMLInputElement} input
   * @param {Options} options
   */
  constructor(input, options) {
    this.#input = input;
    this.#list = new List(input, options);
    this.#searches = new Searches(input);
    this.root = rootOf(input);
    this.#listen();
    if (this.root.activeElement === input) this.#ask();
  }

  #listen() {
    const input = this.#input;
    const list = this.#list.node;
    const { signal } = this.#listening;
    const on = { signal };
    input.addEventListener("input", (event) => this.#onInput(event), on);
    input.addEventListener("compositionend", (event) => this.#onInput(event), on);
    input.addEventListener("keydown", (event) => this.#onKey(event), on);
    input.addEventListener("focus", () => this.#ask(), on);
    input.addEventListener("click", () => this.#isIdle && this.#ask(), on);
    input.addEventListener("blur", () => this.#close(), on);
    list.addEventListener("mousedown", (event) => event.preventDefault()); // Keeps the focus.
    list.addEventListener("click", (event) => this.#onClick(event));
    // Capturing, so that the text is read before the page's own handler can clear it.
    this.root.addEventListener("submit", (event) => this.#onSubmit(event), {
      signal,
      capture: true,
    });
    addEventListener("pageshow", () => this.#searches.startAfresh(), on);
  }

  detach() {
    this.#close();
    this.#listening.abort();
    this.#list.unmount();
  }

  get #isIdle() {
    return !this.#list.rows.length && !this.#requests.arePending;
  }

  get #state() {
    return { value: this.#input.value, settings: JSON.stringify(settingsOf(this.#input)) };
  }

  /** Requests rows for the field's text and shows them, then moves `step` rows into the list. */
  async #ask(step = 0) {
    const input = this.#input;
    if (this.#filling || input.readOnly) return;
    if (this.#state.settings !== this.#asked.settings) this.#close();
    this.#asked = this.#state;
    this.#step = step;
    this.#searches.noticeValue();
    this.#list.mount();
    this.#list.activate(-1);
    const typed = typedIn(input, this.#composing);
    this.#list.show(stillMatching(this.#list.rows, typed));
    const answer = this.#requests.ask(typed, settingsOf(input));
    this.#follow();
    const rows = await answer;
    if (!rows || this.#closeIfOutdated()) return;
    const now = typedIn(input, this.#composing);
    this.#list.show(now === typed ? rows : stillMatching(rows, now));
    if (this.#step && this.#list.rows.length) {
      this.#list.move(this.#step);
      this.#step = 0;
    }
  }

  /**
   * Checks the field at every frame while the list is in use, because no event tells that a field
   * has moved or that code has set its value.
   */
  #follow() {
    cancelAnimationFrame(this.#frame);
    if (this.#isIdle || this.#closeIfOutdated()) return;
    if (this.#list.rows.length) place(this.#list.node, this.#input);
    this.#frame = requestAnimationFrame(() => this.#follow());
  }

  /**
   * Returns true if the field has changed since the latest request. It then closes the list, or
   * asks again if the change was the page rewriting what had just been typed.
   */
  #closeIfOutdated() {
    const { value, settings } = this.#state;
    const isOutdated = value !== this.#asked.value || settings !== this.#asked.settings;
    if (isOutdated && this.#settling) this.#ask();
    else if (isOutdated) this.#close();
    return isOutdated;
  }

  #close() {
    this.#settling = false;
    this.#requests.drop();
    this.#list.activate(-1);
    this.#list.show([]);
  }

  /** @param {Event} event */
  #onInput(event) {
    this.#composing = event instanceof InputEvent && event.isComposing;
    if (this.#filling) return;
    this.#searches.startAfresh();
    if (this.root.activeElement !== this.#input) return;
    this.#ask();
    this.#settling = true;
    setTimeout(() => {
      if (this.#settling) this.#closeIfOutdated();
      this.#settling = false;
    });
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { key } = event;
    if (event.isComposing || event.keyCode === 229) {
      // These keys are the input method's. Safari would also submit the form on its Enter.
      if (key === "Enter") event.preventDefault();
      return;
    }
    this.#closeIfOutdated();
    const list = this.#list;
    const row = list.rows[list.active];
    if (key === "ArrowDown" || key === "ArrowUp") {
      event.preventDefault();
      this.#onArrow(key === "ArrowDown" ? 1 : -1, event.altKey);
    } else if (key === "Enter" && row) {
      event.preventDefault();
      this.#pick(row);
    } else if (key === "Enter" && !this.#input.form) {
      this.#close();
      this.#searches.commit(this.#searches.current());
    } else if (key === "Escape") {
      if (list.rows.length) {
        event.preventDefault(); // A search field would clear itself, and a dialog close.
        event.stopPropagation();
      }
      this.#close();
    } else if ((key === "Delete" || key === "Backspace") && row?.match === "recent") {
      event.preventDefault();
      this.#forget(row);
    } else if (["ArrowLeft", "ArrowRight", "Home", "End"].includes(key)) {
      list.activate(-1);
    }
  }

  /**
   * Moves through the list, and first requests its rows if it is closed.
   * @param {number} step
   * @param {boolean} withAlt With Alt, the key only opens or closes the list.
   */
  #onArrow(step, withAlt) {
    const move = withAlt ? 0 : step;
    if (withAlt && step < 0) this.#close();
    else if (this.#isIdle) this.#ask(move);
    else if (this.#list.rows.length) this.#list.move(move);
    else this.#step = move;
  }

  /** @param {MouseEvent} event */
  #onClick(event) {
    const target = /** @type {Element} */ (event.target);
    const at = this.#list.options.findIndex((node) => node.contains(target));
    const row = this.#list.rows[at];
    if (!row) return;
    ignoreSecondClick(event);
    if (target.closest(".autocomplete-remove")) this.#forget(row);
    else this.#pick(row);
  }

  /**
   * Commits the field's text, if the page accepts the submit of its form.
   * @param {Event} event
   */
  #onSubmit(event) {
    if (event.target !== this.#input.form) return;
    const search = this.#searches.current();
    this.#close();
    onceAccepted(this.#input, event, () => this.#searches.commit(search));
  }

  /**
   * Fills the field with a row's text, and then submits the form or opens the row's link. An item
   * is recorded as a pick, and its text is never committed as a search.
   * @param {Row} row
   */
  async #pick(row) {
    const input = this.#input;
    const search = this.#searches.of(row, this.#list.rows.indexOf(row) + 1);
    const commit = () => this.#searches.commit(search);
    const url = row.tag ? null : webAddress(row.data?.url);
    this.#close();
    if (!fire(input, "pick", { ...row, url, picked: search.picked, commit })) return;
    this.#searches.expect(search);
    if (!(row.id && url)) {
      this.#filling = true;
      fill(input, row.text, this.#composing);
      this.#filling = false;
      await null; // Lets a framework redraw, and enable its button.
    }
    if (input.form && !url) return submit(input, row.tag);
    commit();
    if (url) location.assign(url);
  }

  /**
   * Removes a row from the visitor's recent searches, and then from the list.
   * @param {Row} row
   */
  async #forget(row) {
    if (await forget(settingsOf(this.#input), row.text)) this.#list.remove(row);
  }
}
