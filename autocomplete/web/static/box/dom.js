/** @import { ElementOf } from "./types" */

/**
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
 * A tag of our own, which no rule for a page's lists, divs or spans selects.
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
 * @param {HTMLInputElement} input
 * @param {string} name
 * @param {object} detail
 * @returns {boolean} False if the page has cancelled it.
 */
export function fire(input, name, detail) {
  const options = { bubbles: true, composed: true, cancelable: name !== "commit", detail };
  return input.dispatchEvent(new CustomEvent(`autocomplete:${name}`, options));
}

/**
 * Only http and https: a sentence's data must not run a script.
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
