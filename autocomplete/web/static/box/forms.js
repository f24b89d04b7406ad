/** Submitting a field's form, and telling a search from one that the page has refused. */

import { rootOf } from "./dom.js";

/**
 * Returns the controls of the field's form. It avoids `form.elements`, which a field of that name
 * hides, and which lacks image buttons.
 * @param {HTMLInputElement} input
 */
export function controls(input) {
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
 * Sends the field one of the events of the Enter key, for the page's own handlers.
 * @param {HTMLInputElement} input
 * @param {"keydown" | "keypress" | "keyup"} type
 * @returns {boolean} False if the page has cancelled it.
 */
export function sendEnter(input, type) {
  const key = { key: "Enter", code: "Enter", keyCode: 13, charCode: type === "keypress" ? 13 : 0 };
  const options = { ...key, which: 13, bubbles: true, cancelable: true, composed: true };
  return input.dispatchEvent(new KeyboardEvent(type, options));
}

/** @param {HTMLInputElement} input */
export const isValid = (input) =>
  !input.form || controls(input).every((each) => !each.willValidate || each.validity.valid);

/**
 * Returns true if the page has marked the field as invalid, which is how it refuses a search.
 * @param {HTMLInputElement} input
 */
export const isRefused = (input) =>
  input.validity.customError || input.getAttribute("aria-invalid") === "true";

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
  const wasValid = isValid(input);
  const atOnce = () => {
    if (event.defaultPrevented) return;
    clearTimeout(later);
    then(); // The page is about to go.
  };
  root.addEventListener("submit", atOnce, { once: true });
  const later = setTimeout(() => {
    root.removeEventListener("submit", atOnce);
    if (!event.defaultPrevented || (wasValid && !isRefused(input))) then();
  });
}
