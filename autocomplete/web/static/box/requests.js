/** Requests rows at each keystroke. On a slow network, earlier answers are still of use. */

/** @import { Recent, Row, Settings } from "./types" */

import { recentSearches } from "./recent.js";
import { rowsIn } from "./sections.js";
import { get } from "./service.js";

/** A browser opens six connections to a host, and the commit needs one. */
const MAX_WAITING = 4;
const TIMEOUT_MS = 10000;
/** How long the suggestions wait for recent searches that have not come yet. */
const RECENT_GRACE_MS = 400;

/**
 * Fetches the suggestions for a text. For an empty one, the visitor's recent searches come first.
 * @param {string} typed
 * @param {Settings} settings
 * @param {AbortSignal} signal
 * @returns {Promise<Row[]>}
 */
async function rowsFor(typed, settings, signal) {
  const { limit, tags, prefer, allTags, topTags, sections } = settings;
  const optional = Object.entries({ tags, prefer, all_tags: allTags, top_tags: topTags, sections });
  const query = { q: typed, limit, ...Object.fromEntries(optional.filter(([, value]) => value)) };
  const recent = typed.trim() ? [] : recentSearches(settings, signal);
  const rows = rowsIn(await get("suggest", settings, query, signal), typed);
  /** @type {Promise<Recent[]>} */
  const none = new Promise((resolve) => setTimeout(resolve, RECENT_GRACE_MS, []));
  const own = (await Promise.race([recent, none])).slice(0, Number(limit));
  const seen = new Set(own.map(({ text }) => text.toLowerCase()));
  const others = rows.filter((row) => row.id || !seen.has(row.text.toLowerCase()));
  return [
    ...own.map((search) => ({ ...search, match: "recent", highlights: [] })),
    // Sections have limits of their own.
    ...(own.length && !sections ? others.slice(0, Number(limit) - own.length) : others),
  ];
}

/** The requests that one field has under way. A late answer never replaces a newer one. */
export class Requests {
  /** @type {AbortController[]} Oldest first. */
  #waiting = [];

  /**
   * Requests the rows for a text.
   * @param {string} typed
   * @param {Settings} settings
   * @returns {Promise<Row[] | null>} Null once a later one is answered, or it is dropped.
   */
  async ask(typed, settings) {
    // Give up the newest request, because the older ones are the nearest to their answers.
    if (this.#waiting.length === MAX_WAITING) this.#waiting.pop()?.abort();
    const request = new AbortController();
    this.#waiting.push(request);
    const timer = setTimeout(() => request.abort(), TIMEOUT_MS);
    const rows = await rowsFor(typed, settings, request.signal);
    clearTimeout(timer);
    const settled = this.#waiting.splice(0, this.#waiting.indexOf(request) + 1);
    for (const each of settled) each.abort();
    return settled.length ? rows : null;
  }

  get arePending() {
    return this.#waiting.length > 0;
  }

  /** Aborts every request that is under way. */
  drop() {
    for (const each of this.#waiting.splice(0)) each.abort();
  }
}
