/** A visitor's own searches: a signed-in user's are with the service, others' in the browser. */

/** @import { Settings } from "./types" */

import { base, get, postJson } from "./service.js";

const MAX_RECENT = 5;

/** @param {Settings} settings */
const keyOf = ({ collection }) => `autocomplete:${base.href}:${collection}`;

/**
 * Storage may be forbidden, full or hold anything.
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
    // They are a convenience; the box works without them.
  }
}

/**
 * @param {Settings} settings
 * @param {AbortSignal} signal
 */
export async function recentSearches(settings, signal) {
  if (settings.recent === "user") return (await get("recent", settings, {}, signal)).recent ?? [];
  return settings.recent === "browser" ? stored(settings) : [];
}

/**
 * @param {Settings} settings
 * @param {string} text
 */
export function remember(settings, text) {
  if (settings.recent === "browser") store(settings, text.trim(), true);
}

/**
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
