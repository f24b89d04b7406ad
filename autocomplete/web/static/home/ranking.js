/** The most searched sentences for a prefix, as bars. */

/** @import { Answer } from "../box/types" */

import { element } from "../box/dom.js";

let asked = 0;

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Returns the service's answer to /suggest, or an error in the same shape.
 * @param {Record<string, string>} query
 * @returns {Promise<Answer>}
 */
export async function suggest(query) {
  try {
    return await (await fetch(`suggest?${new URLSearchParams(query)}`)).json();
  } catch {
    const message = "The service does not answer. Check that it is running.";
    return { error: { code: "unavailable", message } };
  }
}

/**
 * Draws the ranking for a prefix, and marks the search that was just submitted.
 * @param {string} prefix
 * @param {string} [submitted] Its row stands out.
 * @returns {Promise<boolean>} Whether it was shown, but without that row.
 */
export async function showRanking(prefix, submitted) {
  const mine = ++asked;
  const { suggestions = [], error } = await suggest({ q: prefix, limit: "8", matches: "prefix" });
  if (mine !== asked) return false;
  const searches = suggestions.filter(({ match }) => match !== "phrase");
  // Sort by count, because under `relevance` the service's order also weighs length.
  const found = searches.toSorted((one, other) => (other.count ?? 0) - (one.count ?? 0));
  const most = Math.max(1, ...found.map(({ count = 0 }) => count));
  const rows = found.map(({ text, count }) => {
    const cells = [element("bdi", {}, text), element("span", {}, count?.toLocaleString() ?? "")];
    const row = element("li", { class: text === submitted ? "changed" : "" }, ...cells);
    row.style.setProperty("--share", `${(100 * (count ?? 0)) / most}%`);
    return row;
  });
  const isAll = !prefix.trim();
  const none = isAll ? "Nothing yet. Submit the first search." : "No search starts like that yet.";
  byId("ranking-title").textContent = `Most searched${isAll ? "" : `, starting with “${prefix}”`}`;
  byId("ranking").replaceChildren(...rows);
  byId("nothing").textContent = error?.message ?? (rows.length ? "" : none);
  byId("nothing").classList.toggle("error", Boolean(error));
  return !error && !found.some(({ text }) => text === submitted);
}
