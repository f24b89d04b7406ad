/** Makes a double click or a held key act once, even if another row or a dialog comes under it. */

import { DOUBLE_CLICK_MS } from "../box/presses.js";

const NEAR_PX = 12;
const TARGETS = "button, a, input[type=checkbox]";

/** @param {Element} node */
export const nameOf = (node) => node.getAttribute("aria-label") ?? node.textContent;

/**
 * Returns true if the event completes a double click. It also looks at the time and the place,
 * because not every browser counts clicks in `detail` when what is under the pointer has changed.
 * @param {MouseEvent} event
 * @param {MouseEvent} first
 */
function isSecondClick(event, first) {
  const isNear = Math.hypot(event.x - first.x, event.y - first.y) < NEAR_PX;
  const isSoon = event.detail > 1 || event.timeStamp - first.timeStamp < DOUBLE_CLICK_MS;
  return event.detail > 0 && isNear && isSoon; // A keyboard's click has no detail.
}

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
