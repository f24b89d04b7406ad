/** Keeping the presses that are meant for the list from the page around it. */

import { part } from "./dom.js";

export const PRESSES = ["pointerdown", "mousedown", "touchstart", "mouseup", "click", "auxclick"];
export const DOUBLE_CLICK_MS = 500;

/**
 * Hides a press from the page, and keeps the focus where it is.
 * @param {Event} event
 */
export function swallow(event) {
  event.stopImmediatePropagation();
  if (event.type === "mousedown") event.preventDefault();
}

/**
 * Covers the place of a click for a moment, so that the second half of a double click hits nothing.
 * It would otherwise hit the next row, a link beneath the list, or the backdrop of a dialog.
 * @param {MouseEvent} click
 * @param {ParentNode | null | undefined} parent Within the dialog, if the field is in one.
 */
export function shield({ x, y }, parent) {
  const node = part("shield", { popover: "manual" });
  const signal = AbortSignal.timeout(DOUBLE_CLICK_MS);
  parent?.append(node);
  if (node.isConnected) node.showPopover?.();
  const zoom = node.currentCSSZoom || 1;
  node.style.translate = `calc(${x / zoom}px - 50%) calc(${y / zoom}px - 50%)`;
  signal.addEventListener("abort", () => node.remove());
  for (const type of [...PRESSES, "dblclick"]) {
    const onPress = (/** @type {Event} */ event) =>
      event.composedPath().includes(node) && swallow(event);
    addEventListener(type, onPress, { signal, capture: true });
  }
}
