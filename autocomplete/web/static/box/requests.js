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
 * Returns the visitor's own searches, followed by as many of the other rows as there is room for.
 * @param {Recent[]} recent
 * @param {Row[]} rows
 * @param {Settings} settings
 * @returns {Row[]}
 */
function afterRecent(recent, rows, { limit, sections }) {
  const own = recent.slice(0, Number(limit));
  const nameOf = (/** @type {Recent} */ { id, text }) => id ?? text.toLowerCase();
  const others = rows.filter((row) => !own.some((each) => nameOf(each) === nameOf(row)));
  return [
    ...own.map((search) => ({ ...search, match: "recent", highlights: [] })),
    // Sections have limits of their own.
    ...(own.length && !sections ? others.slice(0, Number(limit) - own.length) : others),
  ];
}

/**
 * Fetches the suggestions for a text. For an empty one, the visitor's recent searches come first.
 * @param {string} typed
 * @param {Settings} settings
 * @param {AbortSignal} signal
 * @param {(rows: Row[]) => void} onRecent It gets the recent searches as soon as they are known.
 * @returns {Promise<Row[]>}
 */
async function rowsFor(typed, settings, signal, onRecent) {
  const { limit, tags, prefer, allTags, topTags, sections } = settings;
  const optional = Object.entries({ tags, prefer, all_tags: allTags, top_tags: topTags, sections });
  const query = { q: typed, limit, ...Object.fromEntries(optional.filter(([, value]) => value)) };
  const recent = typed.trim() ? Promise.resolve([]) : recentSearches(settings, signal);
  recent.then((own) => own.length && onRecent(afterRecent(own, [], settings)));
  const rows = rowsIn(await get("suggest", settings, query, signal), typed, settings);
  /** @type {Promise<Recent[]>} */
  const none = new Promise((resolve) => setTimeout(resolve, RECENT_GRACE_MS, []));
  return afterRecent(await Promise.race([recent, none]), rows, settings);
}

/** The requests that one field has under way. A late answer never replaces a newer one. */
export class Requests {
  /** @type {AbortController[]} Oldest first. */
  #waiting = [];

  /**
   * Requests the rows for a text.
   * @param {string} typed
   * @param {Settings} settings
   * @param {(rows: Row[]) => void} show It is not called once a later request has been answered.
   */
  async ask(typed, settings, show) {
    // Give up the newest request, because the older ones are the nearest to their answers.
    if (this.#waiting.length === MAX_WAITING) this.#waiting.pop()?.abort();
    const request = new AbortController();
    this.#waiting.push(request);
    const timer = setTimeout(() => request.abort(), TIMEOUT_MS);
    const rows = await rowsFor(typed, settings, request.signal, (recent) => {
      if (this.#waiting.at(-1) === request) show(recent);
    });
    clearTimeout(timer);
    const settled = this.#waiting.splice(0, this.#waiting.indexOf(request) + 1);
    for (const each of settled) each.abort();
    if (settled.length) show(rows);
  }

  get arePending() {
    return this.#waiting.length > 0;
  }

  /** Aborts every request that is under way. */
  drop() {
    for (const each of this.#waiting.splice(0)) each.abort();
  }
}
