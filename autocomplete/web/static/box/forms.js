/** Submitting a field's form, and telling a search from one that the page has refused. */

import { element, rootOf } from "./dom.js";

const DOUBLE_CLICK_MS = 500;
const NEAR_PX = 12;
/** How long after Enter goes down the browser has surely read the form. */
const ENTER_MS = 200;

/**
 * Returns the controls of the field's form. It avoids `form.elements`, which a field of that name
 * hides, and which lacks image buttons.
 * @param {HTMLInputElement} input
 */
function controls(input) {
  /** @type {NodeListOf<HTMLInputElement>} */
  const all = rootOf(input).querySelectorAll("input, button, select, textarea");
  return [...all].filter((each) => each.form === input.form);
}

/** @param {HTMLInputElement} input */
const defaultButton = (input) => controls(input).find(({ type }) => /submit|image/.test(type));

/**
 * Returns true if Enter submits the field's form, which takes a button or a single text field.
 * @param {HTMLInputElement} input
 */
export function submitsOnEnter(input) {
  const isForText = /^(text|search|url|tel|email|password|number|date|month|week|time)/;
  const fields = controls(input).filter(
    (each) => each.matches("input") && isForText.test(each.type),
  );
  return Boolean(defaultButton(input)) || fields.length < 2;
}

/**
 * Submits the form as Enter does: through the default button, with its name and its formaction.
 * @param {HTMLInputElement} input
 */
export function submit(input) {
  const button = defaultButton(input);
  if (button) button.click();
  else HTMLFormElement.prototype.requestSubmit.call(input.form);
}

/**
 * Puts the tag into the form's control that `data-tag-field` names, which may be a menu. A form
 * without one gets a hidden field for a moment, since the next search is in no department.
 * @param {HTMLInputElement} input
 * @param {string} tag
 */
export function chooseDepartment(input, tag) {
  const name = input.dataset.tagField || "tag";
  const control = controls(input).find((each) => each.name === name);
  if (!control) {
    const hidden = element("input", { type: "hidden", name, value: tag });
    input.form?.append(hidden);
    setTimeout(() => hidden.remove(), ENTER_MS);
    return;
  }
  // A tag is in lower case, and a menu's values need not be.
  const choices = [...control.querySelectorAll("option")];
  const chosen = choices.find(({ value, text }) =>
    [value, text].some((each) => each.toLowerCase() === tag),
  );
  control.value = chosen?.value ?? tag;
  control.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Calls `then` unless the page refuses the submit. A page that cancels the submit may search by
 * script, or may have refused the text. It has refused if the form is invalid, or if the field is
 * marked invalid afterwards.
 * @param {HTMLInputElement} input
 * @param {Event} event Before the page's own handlers have run.
 * @param {() => void} then
 */
export function onceAccepted(input, event, then) {
  const root = rootOf(input);
  const wasValid = controls(input).every((each) => !each.willValidate || each.validity.valid);
  const atOnce = () => {
    if (event.defaultPrevented) return;
    clearTimeout(later);
    then(); // The page is about to go.
  };
  root.addEventListener("submit", atOnce, { once: true });
  const later = setTimeout(() => {
    root.removeEventListener("submit", atOnce);
    const isMarked = input.validity.customError || input.getAttribute("aria-invalid") === "true";
    if (!event.defaultPrevented || (wasValid && !isMarked)) then();
  });
}

/**
 * Returns true if the event completes a double click. It also looks at the time and the place,
 * because not every browser counts clicks in `detail` when what is under the pointer has changed.
 * @param {MouseEvent} event
 * @param {MouseEvent} first
 */
export function isSecondClick(event, first) {
  const isNear = Math.hypot(event.x - first.x, event.y - first.y) < NEAR_PX;
  const isSoon = event.detail > 1 || event.timeStamp - first.timeStamp < DOUBLE_CLICK_MS;
  return event.detail > 0 && isNear && isSoon; // A keyboard's click has no detail.
}

/**
 * Swallows the second half of a double click, which would hit whatever lay beneath the list.
 * @param {MouseEvent} first
 */
export function ignoreSecondClick(first) {
  const over = new AbortController();
  const options = { capture: true, signal: over.signal };
  setTimeout(() => over.abort(), 2 * DOUBLE_CLICK_MS);
  addEventListener("keydown", () => over.abort(), options); // Then a click is a new one.
  /** @param {MouseEvent} event */
  const ignore = (event) => {
    if (!isSecondClick(event, first)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of /** @type {const} */ (["mousedown", "mouseup", "click", "dblclick"])) {
    addEventListener(type, ignore, options);
  }
}
