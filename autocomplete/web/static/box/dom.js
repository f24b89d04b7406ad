/** Small helpers for the DOM, which the search box and the pages share. */

/** @import { ElementOf } from "./types" */

/**
 * Returns a new element with these attributes and children.
 * @template {string} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} [attributes]
 * @param {...(Node | string)} children Strings become text, never markup.
 */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return /** @type {ElementOf<Tag>} */ (node);
}

/**
 * Returns a part of the box. It has a tag of our own, so that no rule for a page's lists, divs or
 * spans selects it.
 * @param {string} name
 * @param {Record<string, string>} [attributes]
 * @param {...(Node | string)} children
 */
export function part(name, attributes = {}, ...children) {
  const tag = `autocomplete-${name}`;
  return element(tag, { class: tag, ...attributes }, ...children);
}

/** @param {Node} node */
export function rootOf(node) {
  return /** @type {Document | ShadowRoot} */ (node.getRootNode());
}

/**
 * Dispatches the event `autocomplete:<name>` on the field.
 * @param {HTMLInputElement} input
 * @param {string} name
 * @param {object} detail
 * @returns {boolean} False if the page has cancelled it.
 */
export function fire(input, name, detail) {
  const cancelable = name === "pick" || name === "beforecommit";
  const options = { bubbles: true, composed: true, cancelable, detail };
  return input.dispatchEvent(new CustomEvent(`autocomplete:${name}`, options));
}

/**
 * Returns the address as an absolute http or https URL, or else null. Other schemes are refused,
 * because a sentence's data must not run a script.
 * @param {unknown} address
 */
export function webAddress(address) {
  if (typeof address !== "string" || !address.trim()) return null;
  try {
    const url = new URL(address, document.baseURI);
    return /^https?:$/.test(url.protocol) ? url.href : null;
  } catch {
    return null;
  }
}
