/** The line that says what is happening. It floats, so it never moves a row. */

/** @import { Outcome } from "./types" */

import { element } from "../box/dom.js";
import { button } from "./controls.js";

const SHOWN_MS = 10000;

const bar = /** @type {HTMLElement} */ (document.getElementById("notice"));
let timer = 0;

/**
 * The messages of the changes that failed, by what they were doing. Each stays on the screen until
 * it is dismissed, the same change succeeds or the view is left, so that no success hides it.
 * @type {Map<string, string>}
 */
const failures = new Map();

/** @param {string} [shown] The message that is on the line already. */
function listFailures(shown) {
  const earlier = [...failures.values()].filter((message) => message !== shown);
  bar.querySelector("ul")?.replaceChildren(...earlier.map((each) => element("li", {}, each)));
}

/** Empties the line. The list of failed changes stays. */
export function dismiss() {
  clearTimeout(timer);
  for (const line of document.querySelectorAll(".notice")) {
    line.removeAttribute("data-state");
    line.querySelector("p")?.replaceChildren();
    line.querySelector(".undo")?.remove();
  }
  listFailures();
}

/** Empties the line and the list of failed changes. */
export function dismissAll() {
  failures.clear();
  dismiss();
}

/** Dismisses all that was said about the view that is being left, but not what is under way. */
export function dismissOutcomes() {
  failures.clear();
  if (bar.dataset.state === "working") listFailures();
  else dismiss();
}

/**
 * Shows a notice. It goes into the topmost dialog if one is open, since that shuts out the rest of
 * the page.
 * @param {string} message
 * @param {"working" | Outcome["state"]} state
 * @param {Outcome["undo"]} [undo] What a button "Undo" beside the message does.
 */
export function say(message, state, undo) {
  dismiss();
  const line = [...document.querySelectorAll("dialog[open] .notice")].at(-1) ?? bar;
  line.setAttribute("data-state", state);
  line.querySelector("p")?.replaceChildren(message);
  if (undo && line === bar) bar.lastElementChild?.before(button("Undo", undo, { look: "undo" }));
  listFailures(message);
  if (state === "landed") timer = setTimeout(dismiss, SHOWN_MS);
}

/**
 * Shows what became of a change.
 * @param {string} doing
 * @param {Outcome} outcome
 */
export function report(doing, { message, state, undo }) {
  if (state === "landed") failures.delete(doing);
  else failures.set(doing, message);
  say(message, state, undo);
}

bar.querySelector("button")?.addEventListener("click", () => {
  dismissAll();
  document.querySelector("main")?.focus({ preventScroll: true });
});

for (const type of ["error", "unhandledrejection"]) {
  const message = "The console has run into an error. Check what was saved, and try again.";
  addEventListener(type, () => say(message, "failed"));
}
