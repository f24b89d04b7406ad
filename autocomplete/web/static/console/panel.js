/** A part of a view that is read from the service, and read again after each change. */

/** @import { Child, Content } from "./types" */

import { element } from "../box/dom.js";
import { button, hint, row } from "./controls.js";
import { withLabels } from "./format.js";
import { nameOf } from "./repeats.js";
import { ServiceError } from "./service.js";

const RETRY_MS = 3000;
const LONGEST_PRESS_MS = 1000;
/** A touch screen sends its click a moment after the finger has lifted. */
const CLICK_DELAY_MS = 50;

/**
 * @param {Element} scope
 * @returns {HTMLElement[]}
 */
const focusable = (scope) => [
  .../** @type {NodeListOf<HTMLElement>} */ (
    scope.querySelectorAll(":is(button:enabled, a, input):not(.gone *)")
  ),
];

/**
 * Resolves once the press that has just begun is over, and its click has been delivered.
 * @returns {Promise<void>}
 */
function endOfPress() {
  return new Promise((resolve) => {
    setTimeout(resolve, LONGEST_PRESS_MS);
    addEventListener("pointerup", () => setTimeout(resolve, CLICK_DELAY_MS), { once: true });
  });
}

/** Shows what its `content` function returns, or the failure, and retries during an outage. */
export class Panel {
  node = element("div", { class: "panel stack", tabindex: "-1" }, hint("Loading…"));
  #turn = 0;
  #timer = 0;
  #content;
  #signal;
  #press = Promise.resolve();
  #draw = () => /** @type {Child[]} */ ([...this.node.children]);

  /**
   * @param {Content} content
   * @param {AbortSignal} signal Tells that its view is gone.
   */
  constructor(content, signal) {
    this.#content = content;
    this.#signal = signal;
    this.node.addEventListener("pointerdown", () => {
      this.#press = endOfPress();
    });
    queueMicrotask(() => this.load());
  }

  /** Reads the content again, and shows it unless a later load has started meanwhile. */
  async load() {
    if (this.#signal.aborted) return;
    const turn = ++this.#turn;
    clearTimeout(this.#timer);
    this.node.setAttribute("aria-busy", "true");
    const content = await this.#content().catch((error) => this.#failure(error, turn));
    await this.#press; // A button that is replaced while it is pressed would lose its click.
    if (turn !== this.#turn || this.#signal.aborted) return; // A late answer replaces nothing.
    this.node.removeAttribute("aria-busy");
    this.#draw = Array.isArray(content) ? () => content : content;
    this.redraw();
  }

  /**
   * Returns the failure's message to show in place of the old rows, which may no longer be true.
   * @param {unknown} error
   * @param {number} turn
   */
  #failure(error, turn) {
    if (!(error instanceof ServiceError)) throw error;
    if (error.isOutage && turn === this.#turn) {
      this.#timer = setTimeout(() => this.load(), RETRY_MS);
    }
    const message = withLabels(error.message) + (error.isOutage ? " Trying again…" : "");
    const retry = error.isOutage ? button("Try now", () => this.load()) : "";
    return [row(element("p", { class: "error" }, message), retry)];
  }

  /** Shows what was last read. The focus stays on its control, or goes to the one in its place. */
  redraw() {
    const focused = /** @type {HTMLElement} */ (document.activeElement);
    const place = focusable(this.node).indexOf(focused);
    this.node.replaceChildren(...this.#draw());
    if (place < 0) return;
    const now = focusable(this.node);
    const same = now.find((each) => nameOf(each) === nameOf(focused));
    (same ?? now[place] ?? this.node).focus({ preventScroll: true });
  }
}
