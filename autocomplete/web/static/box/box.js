/** The behaviour of one search box: how it answers typing, keys, clicks and submits. */

/** @import { Options, Row, Search } from "./types" */

import { fire, rootOf, webAddress } from "./dom.js";
import { stillMatching } from "./earlier-rows.js";
import { fill, settingsOf, typedIn } from "./field.js";
import {
  chooseDepartment,
  ignoreSecondClick,
  onceAccepted,
  submit,
  submitsOnEnter,
} from "./forms.js";
import { List } from "./list.js";
import { place } from "./position.js";
import { forget } from "./recent.js";
import { Requests } from "./requests.js";
import { Searches } from "./searches.js";

const PRESSES = ["pointerdown", "mousedown", "touchstart", "mouseup", "click", "auxclick"];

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
  /** The field's value at the time of the latest request, or null while the list is dismissed. */
  #asked = /** @type {string | null} */ (null);
  /** The settings that decided which rows that request would get. */
  #scope = "";
  /** All of its settings, which include the token. */
  #settings = "";
  /** The text of the form's latest submit. */
  #submitted = "";
  #attributes = new MutationObserver((changes) => {
    const isOurs = changes.some(({ attributeName }) => attributeName?.startsWith("data-"));
    if (isOurs) this.#onSettings();
  });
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
    // This runs before any handler of the page's, such as a dialog's for Escape.
    addEventListener("keydown", (event) => this.#onKey(event), { signal, capture: true });
    input.addEventListener("focus", () => this.#ask(), on);
    input.addEventListener("click", () => this.#isIdle && this.#ask(), on);
    input.addEventListener("blur", () => this.#close(), on);
    // The page must not see a press on the list, or it would take it for one outside its overlay.
    // A link or a button that the page has drawn in a row gets its event first.
    const onPress = (/** @type {Event} */ event) => this.#onPress(event);
    const intercept = (/** @type {Event} */ event) => {
      const target = /** @type {Element} */ (event.composedPath()[0]);
      if (event.composedPath().includes(list) && !target.closest("a, button")) onPress(event);
    };
    for (const type of PRESSES) {
      addEventListener(type, intercept, { signal, capture: true });
      list.addEventListener(type, onPress);
    }
    this.#attributes.observe(input, { attributes: true });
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
    this.#attributes.disconnect();
    this.#list.unmount();
  }

  get #isIdle() {
    return !this.#list.rows.length && !this.#requests.arePending;
  }

  /** Requests rows for the field's text and shows them, then moves `step` rows into the list. */
  #ask(step = 0) {
    if (this.#filling || this.#input.readOnly) return;
    this.#step = step;
    this.#searches.noticeValue();
    this.#list.mount();
    this.#list.activate(-1);
    this.#refresh();
  }

  /** Refreshes the list if it is in use. A row stays chosen if only the token has changed. */
  #onSettings() {
    if (this.#asked !== null && this.#settings !== JSON.stringify(settingsOf(this.#input))) {
      this.#refresh();
    }
  }

  async #refresh() {
    const input = this.#input;
    const settings = settingsOf(input);
    const scope = JSON.stringify({ ...settings, token: "", expiresAt: 0 });
    if (scope !== this.#scope) this.#close();
    [this.#asked, this.#scope, this.#settings] = [input.value, scope, JSON.stringify(settings)];
    const typed = typedIn(input, this.#composing);
    this.#list.show(stillMatching(this.#list.rows, typed));
    const answer = this.#requests.ask(typed, settings);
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
    const isOutdated = this.#input.value !== this.#asked;
    if (isOutdated && this.#settling) this.#ask();
    else if (isOutdated) this.#close();
    return isOutdated;
  }

  #close() {
    this.#settling = false;
    this.#asked = null;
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
    if (this.root.activeElement !== this.#input) return;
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
    } else if (key === "Enter") {
      this.#onEnter(event, row);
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

  /**
   * Puts the chosen row's text into the field, and lets the key go on to the page and its form, as
   * if that text had been typed. So the page sees it once, whichever way it handles Enter.
   * @param {KeyboardEvent} event
   * @param {Row} [row]
   */
  #onEnter(event, row) {
    const input = this.#input;
    const search = row ? this.#pick(row) : this.#searches.current();
    if (!search) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else if (input.form) {
      this.#submitted = "";
      setTimeout(() => this.#afterEnter(event, search, Boolean(row)));
    } else {
      this.#close();
      this.#searches.commit(search);
    }
  }

  /**
   * Counts a search that the page has handled without a submit, or submits a form that Enter cannot.
   * @param {KeyboardEvent} event
   * @param {Search} search
   * @param {boolean} isPicked
   */
  #afterEnter({ defaultPrevented }, search, isPicked) {
    const input = this.#input;
    if (this.#submitted === search.text) return;
    if (input.value !== search.text || (isPicked && defaultPrevented))
      this.#searches.commit(search);
    else if (isPicked && !submitsOnEnter(input)) submit(input);
  }

  /** @param {Event} event */
  async #onPress(event) {
    event.stopImmediatePropagation();
    if (event.type === "mousedown") event.preventDefault(); // Keeps the focus.
    const press = /** @type {MouseEvent} */ (event);
    if (!event.type.endsWith("click") || press.button > 1) return;
    const target = /** @type {Element} */ (event.composedPath()[0]);
    const row = this.#list.rows[this.#list.options.findIndex((node) => node.contains(target))];
    if (!row) return;
    ignoreSecondClick(press);
    if (target.closest(".autocomplete-remove")) return this.#forget(row);
    const search = this.#pick(row, press.ctrlKey || press.metaKey || press.button === 1);
    await null; // Lets a framework redraw, and enable its button.
    if (search && this.#input.form) submit(this.#input);
    else if (search) this.#searches.commit(search);
  }

  /**
   * Commits the field's text, if the page accepts the submit of its form.
   * @param {Event} event
   */
  #onSubmit(event) {
    if (event.target !== this.#input.form) return;
    const search = this.#searches.current();
    this.#submitted = search.text;
    this.#close();
    onceAccepted(this.#input, event, () => this.#searches.commit(search));
  }

  /**
   * Fills the field with a row's text, and opens the row's link if it has one.
   * @param {Row} row
   * @param {boolean} [inNewTab]
   * @returns {Search | null} The search that is still to be made. There is none if a link was
   * opened, or if the page has cancelled the pick.
   */
  #pick(row, inNewTab) {
    const input = this.#input;
    const search = this.#searches.of(row, this.#list.rows.indexOf(row) + 1);
    const commit = () => this.#searches.commit(search);
    const url = row.tag ? null : webAddress(row.data?.url);
    const staysOpen = url && inNewTab;
    if (!staysOpen) this.#close();
    if (!fire(input, "pick", { ...row, url, picked: search.picked, commit })) return null;
    if (!(url && (row.id || inNewTab))) {
      this.#searches.expect(search);
      this.#filling = true;
      fill(input, row.text, this.#composing);
      this.#filling = false;
    }
    if (row.tag && input.form) chooseDepartment(input, row.tag);
    if (!url) return search;
    commit();
    if (inNewTab) open(url, "_blank", "noopener");
    else location.assign(url);
    return null;
  }

  /**
   * Removes a row from the visitor's recent searches, and then from the list.
   * @param {Row} row
   */
  async #forget(row) {
    if (await forget(settingsOf(this.#input), row.text)) this.#list.remove(row);
  }
}
