/**
 * Where a field's list lives in the page. It is never beside the field, where it would break a
 * framework's hydration and the page's rules for siblings.
 */

import { element, part, rootOf } from "./dom.js";
import { base } from "./service.js";

/** Nothing outside these may be usable while they are open, so a list has to go into them. */
const OVERLAYS = "dialog, [popover], [role=dialog], [aria-modal]";
const THEME = ["background", "text", "border", "active", "match", "radius", "font"];

/** @type {WeakMap<Node, HTMLElement>} */
const styles = new WeakMap();
const ours = new WeakSet();

/**
 * Returns the element that holds a list and its status line.
 * @param {...Node} children
 */
export function makePopup(...children) {
  const popup = part("popup", {}, ...children);
  ours.add(popup);
  return popup;
}

/**
 * Puts the popup at the end of the overlay around the field, or else of the page or shadow root.
 * @param {HTMLElement} popup
 * @param {HTMLInputElement} input
 */
export function mountPopup(popup, input) {
  const root = rootOf(input);
  const isPage = root instanceof Document;
  // An overlay may still have to be hydrated, until somebody uses the field in it.
  const overlay = root.activeElement === input && input.closest(OVERLAYS);
  const parent = overlay || (isPage ? root.body : root);
  if (popup.parentNode !== parent) parent.append(popup);
  // A page that was restored from its HTML, as by htmx, has dead copies of ours.
  for (const each of root.querySelectorAll("autocomplete-popup")) {
    if (!ours.has(each)) each.remove();
  }
  if (!styles.get(root)?.isConnected) {
    const link = element("link", { rel: "stylesheet", href: `${base}autocomplete.css` });
    styles.set(root, link);
    (isPage ? root.head : root).prepend(link); // So the page's own rules win.
  }
  inheritTheme(popup, input.parentElement ?? input);
}

/**
 * Gives the popup the font and the theme that it would inherit within this element.
 * @param {HTMLElement} popup
 * @param {Element} parent
 */
function inheritTheme(popup, parent) {
  const computed = getComputedStyle(parent);
  const isOwn = (/** @type {string} */ name) =>
    computed.getPropertyValue(name) !==
    getComputedStyle(popup.parentElement ?? parent).getPropertyValue(name);
  for (const name of ["font-family", "font-size", ...THEME.map((n) => `--autocomplete-${n}`)]) {
    popup.style.setProperty(name, isOwn(name) ? computed.getPropertyValue(name) : "");
  }
}
