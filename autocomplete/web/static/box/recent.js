/**
 * A visitor's own recent searches. The service keeps those of a signed-in user, and the browser
 * keeps those of anybody else.
 */

/** @import { Recent, Settings } from "./types" */

import { mayOffer, tagsIn } from "./sections.js";
import { base, get, postForm, postJson } from "./service.js";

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
    const written = kept.map((each) => (each.data || each.id || each.tag ? each : each.text));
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
  if (settings.recent === "off") return [];
  const all =
    settings.recent === "user" ? await fromTheService(settings, signal) : stored(settings);
  return all.filter(({ tag }) => !tag || mayOffer(tag, settings));
}

/**
 * Returns a user's recent searches. A tag that the box gives to every search is no department.
 * @param {Settings} settings
 * @param {AbortSignal} signal
 * @returns {Promise<Recent[]>}
 */
async function fromTheService(settings, signal) {
  const { recent = [], data, tags, items } = await get("recent", settings, {}, signal);
  const usual = tagsIn(settings.commitTags);
  return recent.map((text) => {
    const tag = tags?.[text]?.find?.((each) => !usual.includes(each));
    return { text, tag, data: data?.[text], ...items?.[text] };
  });
}

/**
 * Adds a search or a picked item to the recent ones. The service notes a user's search by itself.
 * @param {Settings} settings
 * @param {Recent} search
 */
export function remember(settings, { text, data, tag, id, catalogue }) {
  const search = { text: text.trim(), data, tag, id, catalogue };
  if (settings.recent === "browser") store(settings, search, true);
  else if (settings.recent === "user" && id) postForm("recent/item", settings, { id, catalogue });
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
