/**
 * A visitor's own recent searches. The service keeps those of a signed-in user, and the browser
 * keeps those of anybody else.
 */

/** @import { Recent, Settings } from "./types" */

import { base, get, postJson } from "./service.js";

const MAX_RECENT = 5;

/** @param {Settings} settings */
const keyOf = ({ collection }) => `autocomplete:${base.href}:${collection}`;

/**
 * Returns the searches in the browser's storage, which may be forbidden or hold anything at all.
 * @param {Settings} settings
 * @returns {Recent[]}
 */
function stored(settings) {
  try {
    /** @type {(Recent | string)[]} */
    const all = JSON.parse(localStorage.getItem(keyOf(settings)) ?? "");
    const searches = all.map((each) => (typeof each === "string" ? { text: each } : each));
    return searches.filter((each) => typeof each?.text === "string").slice(0, MAX_RECENT);
  } catch {
    return [];
  }
}

/**
 * Moves the search to the front of the stored searches, or removes it if `keep` is false.
 * @param {Settings} settings
 * @param {Recent} search
 * @param {boolean} keep
 */
function store(settings, search, keep) {
  const key = search.text.toLowerCase();
  const others = stored(settings).filter(({ text }) => text.toLowerCase() !== key);
  const kept = keep ? [search, ...others].slice(0, MAX_RECENT) : others;
  try {
    const written = kept.map((each) => (each.data ? each : each.text));
    localStorage.setItem(keyOf(settings), JSON.stringify(written));
  } catch {
    // The storage may be full or forbidden. The box works without recent searches.
  }
}

/**
 * Returns the visitor's recent searches, from wherever they are kept.
 * @param {Settings} settings
 * @param {AbortSignal} signal
 * @returns {Promise<Recent[]>}
 */
export async function recentSearches(settings, signal) {
  if (settings.recent !== "user") return settings.recent === "browser" ? stored(settings) : [];
  const { recent = [], data } = await get("recent", settings, {}, signal);
  return recent.map((text) => ({ text, data: data?.[text] }));
}

/**
 * Adds a search to those in the browser. The service records a user's when it is committed.
 * @param {Settings} settings
 * @param {Recent} search
 */
export function remember(settings, { text, data }) {
  if (settings.recent === "browser") store(settings, { text: text.trim(), data }, true);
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
  store(settings, { text }, false);
  return true;
}
