/** Makes a double click or a held key act once, even if another row or a dialog comes under it. */

import { isSecondClick } from "../box/forms.js";

const TARGETS = "button, a, input[type=checkbox]";

/** @param {Element} node */
export const nameOf = (node) => node.getAttribute("aria-label") ?? node.textContent;

/** Starts to swallow, on the whole page, a repeated Enter and the rest of a double click. */
export function ignoreRepeats() {
  /** @type {{ event: MouseEvent, name: string | null } | undefined} */
  let first;

  /** @param {MouseEvent} event */
  function onClick(event) {
    const target = /** @type {Element} */ (event.target).closest(TARGETS);
    if (!target) return;
    // A control such as Next may be clicked quickly again and again, but a row's button may not.
    const mayRepeat = first?.name === nameOf(target) && !target.matches("td button");
    if (first && !mayRepeat && isSecondClick(event, first.event)) {
      event.preventDefault();
      event.stopPropagation();
      return;
    }
    first = { event, name: nameOf(target) };
  }

  addEventListener("click", onClick, true);
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  });
}
