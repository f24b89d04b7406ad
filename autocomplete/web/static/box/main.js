/** Gives each <input data-autocomplete> a box, for as long as it is in the page. */

/** @import { Options } from "./types" */

import { Box } from "./box.js";
import { rootOf } from "./dom.js";

const FIELDS = "input[data-autocomplete]";

/** @type {Map<HTMLInputElement, Box>} */
const boxes = new Map();
/** @type {WeakMap<HTMLInputElement, Options | null>} A script's options; null if detached. */
const chosen = new WeakMap();
const watched = new WeakSet();
const observer = new MutationObserver((changes) => {
  for (const input of boxes.keys()) update(input);
  for (const root of new Set(changes.map(({ target }) => rootOf(target)))) scan(root);
});

/** @param {HTMLInputElement} input */
function remove(input) {
  boxes.get(input)?.detach();
  boxes.delete(input);
}

/**
 * Gives the field a box or takes it away, as its attribute, its place and any script require.
 * @param {HTMLInputElement} input
 */
function update(input) {
  const options = chosen.has(input) ? chosen.get(input) : input.matches(FIELDS) && {};
  const root = rootOf(input);
  if (!options || boxes.get(input)?.root !== root) remove(input);
  if (!options || !input.isConnected || boxes.has(input)) return;
  boxes.set(input, new Box(input, options));
  watch(root);
}

/**
 * Starts to observe a document or a shadow root for fields that come and go.
 * @param {Node} root
 */
function watch(root) {
  if (watched.has(root)) return;
  watched.add(root);
  observer.observe(root, {
    subtree: true,
    childList: true,
    attributeFilter: ["data-autocomplete"],
  });
  root.addEventListener("focusin", onFocus, true);
}

/**
 * Gives a box to each marked field in a document or a shadow root, now and later.
 * @param {EventTarget} root
 */
function scan(root) {
  if (!(root instanceof Document || root instanceof ShadowRoot)) return;
  watch(root);
  /** @type {NodeListOf<HTMLInputElement>} */
  const fields = root.querySelectorAll(FIELDS);
  for (const input of fields) update(input);
}

/**
 * Looks for fields along the focus's path, which is how we discover an open shadow root.
 * @param {Event} event
 */
function onFocus(event) {
  for (const node of event.composedPath()) {
    if (node instanceof HTMLInputElement) update(node);
    else if (node instanceof ShadowRoot) scan(node);
  }
}

/**
 * Gives the field a box with these options, whether or not it has the attribute. This is public.
 * @param {HTMLInputElement} input
 * @param {Options} [options]
 */
function attach(input, options = {}) {
  chosen.set(input, options);
  remove(input);
  update(input);
}

/**
 * Removes the field's box until `attach` is called for it. This is public.
 * @param {HTMLInputElement} input
 */
function detach(input) {
  chosen.set(input, null);
  remove(input);
}

// htmx and Turbo run a page's scripts again when they restore it.
if (!("SearchboxAutocomplete" in window)) {
  Object.assign(window, { SearchboxAutocomplete: { attach, detach } });
  scan(document);
}
