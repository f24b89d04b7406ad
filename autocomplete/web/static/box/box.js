/** The behaviour of one search box: how it answers typing, keys, clicks and submits. */

/** @import { Options, Row, Search } from "./types" */

import { enterDepartment } from "./departments.js";
import { fire, rootOf, webAddress } from "./dom.js";
import { stillMatching } from "./earlier-rows.js";
import { fill, settingsOf, typedIn } from "./field.js";
import { isRefused, isValid, onceAccepted, sendEnter, submit, submitsOnEnter } from "./forms.js";
import { List } from "./list.js";
import { place } from "./position.js";
import { PRESSES, shield, swallow } from "./presses.js";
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
  /** The field's value at the time of the latest request, or null while the list is dismissed. */
  #asked = /** @type {string | null} */ (null);
  /** The settings that decided which rows that request would get. */
  #scope = "";
  /** All of its settings, which include the token. */
  #settings = "";
  /** The search that Enter has begun, until it is counted or its form is submitted. */
  #entered = /** @type {Search | null} */ (null);
  /** True while an Enter is held that has opened a link, and that the page must not see. */
  #isEnterOurs = false;
  #leaveDepartment = /** @type {(() => void) | null} */ (null);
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
    for (const type of /** @type {const} */ (["keydown", "keypress", "keyup"])) {
      addEventListener(type, (event) => this.#onKey(event), { signal, capture: true });
    }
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
    addEventListener("pageshow", () => this.#startAfresh(), on);
  }

  /** Ends the latest search. The next one is counted anew, and is not in its department. */
  #startAfresh() {
    this.#searches.startAfresh();
    this.#resetDepartment();
  }

  #resetDepartment() {
    this.#leaveDepartment?.();
    this.#leaveDepartment = null;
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

  #refresh() {
    const input = this.#input;
    const settings = settingsOf(input);
    const scope = JSON.stringify({ ...settings, token: "", expiresAt: 0 });
    if (scope !== this.#scope) this.#close();
    [this.#asked, this.#scope, this.#settings] = [input.value, scope, JSON.stringify(settings)];
    const typed = typedIn(input, this.#composing);
    this.#list.show(stillMatching(this.#list.rows, typed));
    this.#requests.ask(typed, settings, (rows) => this.#show(rows, typed));
    this.#follow();
  }

  /**
   * Shows the rows that have come for a text, as far as they fit what is typed by now.
   * @param {Row[]} rows
   * @param {string} typed
   */
  #show(rows, typed) {
    if (this.#closeIfOutdated()) return;
    const now = typedIn(this.#input, this.#composing);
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
    this.#startAfresh();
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
    const { key, type } = event;
    if (this.root.activeElement !== this.#input) return;
    if (key === "Enter" && (type !== "keydown" || event.repeat)) return this.#onRestOfEnter(event);
    if (type !== "keydown") return;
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
    const search = row ? this.#pick(row) : this.#searches.current();
    [this.#entered, this.#isEnterOurs] = [search, !search];
    this.#onRestOfEnter(event);
  }

  /**
   * Follows one of Enter's events to the page, or keeps it from the page if it has opened a link.
   * @param {KeyboardEvent} event
   */
  #onRestOfEnter(event) {
    const search = this.#entered;
    if (this.#isEnterOurs) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else if (search && event.type !== "keyup") {
      const wasValid = isValid(this.#input);
      setTimeout(() => this.#entered === search && this.#afterEnter(event, search, wasValid));
    }
  }

  /**
   * Counts a search that the page has made without a submit, or submits a form that Enter cannot.
   * @param {KeyboardEvent} event
   * @param {Search} search
   * @param {boolean} wasValid
   */
  #afterEnter({ defaultPrevented, type }, search, wasValid) {
    const input = this.#input;
    const isHandled = defaultPrevented || input.value !== search.text || !input.form;
    if (!isHandled && (type === "keydown" || submitsOnEnter(input))) return;
    this.#entered = null;
    if (!isHandled && search.picked) return submit(input);
    this.#close();
    if (wasValid && !isRefused(input)) this.#searches.commit(search);
  }

  /** @param {Event} event */
  async #onPress(event) {
    swallow(event);
    const press = /** @type {MouseEvent} */ (event);
    if (!event.type.endsWith("click") || press.button > 1) return;
    const [input, list] = [this.#input, this.#list];
    const target = /** @type {Element} */ (event.composedPath()[0]);
    const row = list.rows[list.options.findIndex((node) => node.contains(target))];
    if (!row) return;
    shield(press, list.node.parentNode?.parentNode);
    if (target.closest(".autocomplete-remove")) return this.#forget(row);
    if (!this.#pick(row, press.ctrlKey || press.metaKey || press.button === 1)) return;
    await null; // Lets a framework redraw, and enable its button.
    // From here on the click is an Enter, whose submit the browser leaves to us.
    const isLeft = sendEnter(input, "keydown") && sendEnter(input, "keypress");
    if (isLeft && input.form && this.#entered) submit(input);
    sendEnter(input, "keyup");
  }

  /**
   * Commits the field's text, if the page accepts the submit of its form.
   * @param {Event} event
   */
  #onSubmit(event) {
    if (event.target !== this.#input.form) return;
    const search = this.#searches.current();
    this.#entered = null;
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
    this.#resetDepartment();
    const search = this.#searches.of(row, this.#list.rows.indexOf(row) + 1);
    const commit = () => this.#searches.commit(search);
    const url = row.tag ? null : webAddress(row.data?.url);
    const staysOpen = url && inNewTab;
    if (!staysOpen) this.#close();
    if (!fire(input, "pick", { ...row, url, picked: search.picked, commit })) return null;
    if (!(url && (row.id || inNewTab))) {
      this.#filling = true;
      fill(input, row.text, this.#composing);
      this.#filling = false;
    }
    if (row.tag && input.form) this.#leaveDepartment = enterDepartment(input, row.tag);
    if (!url) return this.#searches.expect(search);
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
