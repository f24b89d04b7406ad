/**
 * A visitor's own recent searches. The service keeps those of a signed-in user, and the browser
 * keeps those of anybody else.
 */

/** @import { Settings } from "./types" */

import { base, get, postJson } from "./service.js";

const MAX_RECENT = 5;

/** @param {Settings} settings */
const keyOf = ({ collection }) => `autocomplete:${base.href}:${collection}`;

/**
 * Returns the searches in the browser's storage, which may be forbidden or hold anything at all.
 * @param {Settings} settings
 * @returns {string[]}
 */
function stored(settings) {
  try {
    /** @type {unknown[]} */
    const all = JSON.parse(localStorage.getItem(keyOf(settings)) ?? "");
    return all.filter((text) => typeof text === "string").slice(0, MAX_RECENT);
  } catch {
    return [];
  }
}

/**
 * Moves the text to the front of the stored searches, or removes it if `keep` is false.
 * @param {Settings} settings
 * @param {string} text
 * @param {boolean} keep
 */
function store(settings, text, keep) {
  const others = stored(settings).filter((other) => other.toLowerCase() !== text.toLowerCase());
  const texts = keep ? [text, ...others].slice(0, MAX_RECENT) : others;
  try {
    localStorage.setItem(keyOf(settings), JSON.stringify(texts));
  } catch {
    // The storage may be full or forbidden. The box works without recent searches.
  }
}

/**
 * Returns the visitor's recent searches, from wherever they are kept.
 * @param {Settings} settings
 * @param {AbortSignal} signal
 */
export async function recentSearches(settings, signal) {
  if (settings.recent === "user") return (await get("recent", settings, {}, signal)).recent ?? [];
  return settings.recent === "browser" ? stored(settings) : [];
}

/**
 * Adds a search to those in the browser. The service records a user's when it is committed.
 * @param {Settings} settings
 * @param {string} text
 */
export function remember(settings, text) {
  if (settings.recent === "browser") store(settings, text.trim(), true);
}

/**
 * Removes one of the visitor's recent searches.
 * @param {Settings} settings
 * @param {string} text
 * @returns {Promise<boolean>} Whether it is gone.
 */
export async function forget(settings, text) {
  if (settings.recent === "user") {
    return !(await postJson("recent/remove", settings, { text })).error;
  }
  store(settings, text, false);
  return true;
}
