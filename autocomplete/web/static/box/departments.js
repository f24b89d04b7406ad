/** Putting the department of a row such as "oak desk in office" into the field's form. */

import { element } from "./dom.js";
import { controls } from "./forms.js";

/** @typedef {HTMLInputElement | HTMLOptionElement} Choice */

/** @param {HTMLInputElement} input */
const nameIn = (input) => input.dataset.tagField || "tag";

/** @param {HTMLInputElement} input */
const named = (input) => controls(input).filter(({ name }) => input.form && name === nameIn(input));

/**
 * Returns the options, radio buttons and checkboxes among which a visitor chooses a department.
 * @param {HTMLInputElement} input
 * @returns {Choice[]}
 */
function choicesOf(input) {
  return named(input).flatMap((each) => [
    ...(/radio|checkbox/.test(each.type) ? [each] : []),
    ...each.querySelectorAll("option"),
  ]);
}

/** @param {Choice} choice */
const isChosen = (choice) => choice.matches(":checked");

/**
 * Returns the departments that the form would send now.
 * @param {HTMLInputElement} input
 */
export function departmentsOf(input) {
  const choices = choicesOf(input);
  const fields = named(input).filter(
    (each) => !each.matches("select, [type=radio], [type=checkbox]"),
  );
  return [...choices.filter(isChosen), ...fields].map(({ value }) => value).join();
}

/**
 * Makes just these the chosen ones, in the way that a visitor would, so that frameworks notice.
 * @param {HTMLInputElement} input
 * @param {Choice[]} wanted
 */
function choose(input, wanted) {
  for (const each of named(input)) {
    if (each instanceof HTMLSelectElement) {
      each.selectedIndex = -1;
      for (const option of each.options) if (wanted.includes(option)) option.selected = true;
      each.dispatchEvent(new Event("change", { bubbles: true }));
    } else if (each.checked !== wanted.includes(each)) {
      if (each.type === "radio" && each.checked) each.checked = false;
      else each.click();
    }
  }
}

/**
 * Makes the form search within the department, by the control that `data-tag-field` names. A form
 * that cannot choose it gets a hidden field.
 * @param {HTMLInputElement} input
 * @param {string} tag
 * @returns {() => void} It takes that back, unless the visitor has chosen another since.
 */
export function enterDepartment(input, tag) {
  const choices = choicesOf(input);
  const before = choices.filter(isChosen);
  // A tag is in lower case, and a form's values and labels need not be.
  const wanted = choices.find((each) => {
    const label = each instanceof HTMLOptionElement ? each : each.labels?.[0];
    return [each.value, label?.textContent].some((text) => text?.trim().toLowerCase() === tag);
  });
  const hidden = element("input", { type: "hidden", name: nameIn(input) });
  const field = (!choices.length && named(input)[0]) || hidden;
  const value = field.value;
  /** @type {(text: string, chosen: Choice[]) => void} */
  const set = (text, chosen) => {
    field.value = text;
    field.dispatchEvent(new Event("change", { bubbles: true }));
    choose(input, chosen);
  };
  set(tag, wanted ? [wanted] : []);
  if (!wanted && field === hidden) input.form?.append(hidden);
  const entered = departmentsOf(input);
  return () => {
    const isUntouched = departmentsOf(input) === entered;
    hidden.remove();
    if (isUntouched) set(value, before);
  };
}
