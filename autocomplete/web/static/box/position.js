/** Positioning the list on the screen. */

const GAP = 6;
const MARGIN = 8;
const MIN_WIDTH = 240;
const MIN_WIDTH_FOR_ITEMS = 400;
const MIN_HEIGHT = 160;

/**
 * Puts the list under the field, or above it if there is little room below and more above.
 * @param {HTMLElement} list
 * @param {HTMLInputElement} input
 */
export function place(list, input) {
  const field = input.getBoundingClientRect();
  const { clientWidth } = document.documentElement;
  const { direction } = getComputedStyle(input);
  const least = list.querySelector("autocomplete-item") ? MIN_WIDTH_FOR_ITEMS : MIN_WIDTH;
  const margin = Math.min(MARGIN, Math.max(0, (clientWidth - field.width) / 2));
  const width = Math.min(Math.max(field.width, least), clientWidth - 2 * margin);
  const left = direction === "rtl" ? field.right - width : field.left;
  // A phone's keyboard covers part of the window.
  const { offsetTop = 0, height = innerHeight } = visualViewport ?? {};
  const above = field.top - offsetTop;
  const below = offsetTop + height - field.bottom;
  const upwards = below < MIN_HEIGHT && above > below;
  // What was measured is in the screen's pixels, and CSS zoom multiplies the list's own lengths.
  const length = (/** @type {number} */ pixels) => `${pixels / (list.currentCSSZoom || 1)}px`;
  const styles = {
    direction,
    width: length(width),
    left: length(
      Math.max(Math.min(margin, field.left), Math.min(left, clientWidth - margin - width), 0),
    ),
    top: length(upwards ? field.top - GAP : field.bottom + GAP),
    translate: upwards ? "0 -100%" : "none",
    "max-height": length((upwards ? above : below) - GAP - MARGIN),
  };
  for (const [name, value] of Object.entries(styles)) {
    list.style.setProperty(name, value, "important");
  }
}
