/** Turns an answer into one list of rows, and names the sections that they fall into. */
/** @import { Answer, Row, Settings } from "./types" */

/** @param {string} listed With commas between them. */
export const tagsIn = (listed) => listed.split(",").map((each) => each.trim().toLowerCase());

/**
 * Returns true unless `data-tags` keeps the box to other departments.
 * @param {string} tag
 * @param {Settings} settings
 */
export const mayOffer = (tag, { tags }) => !tags || tagsIn(tags).includes(tag);

/**
 * Returns the rows of an answer. Its first search is followed by a row for each of its top tags,
 * which offers that search within a department.
 * @param {Answer} answer
 * @param {string} typed
 * @param {Settings} settings
 * @returns {Row[]}
 */
export function rowsIn({ suggestions = [], sections = [] }, typed, settings) {
  const rows = [
    ...suggestions,
    ...sections.flatMap((each) =>
      each.suggestions.map((row) => ({ ...row, section: each.collection })),
    ),
  ].map((row) => (row.id ? { ...row, foundFor: typed } : row));
  const first = typed.trim() ? rows.find((row) => !row.id) : undefined;
  return rows.flatMap((row) => {
    const tags = row === first ? (row.tags ?? []).filter((tag) => mayOffer(tag, settings)) : [];
    return [row, ...tags.map((tag) => ({ ...row, tag }))];
  });
}

/**
 * Returns true if the two rows offer the same thing. Items may share a text, so that does not tell.
 * @param {Row} one
 * @param {Row} other
 */
export function isSameRow(one, other) {
  const offered = (/** @type {Row} */ { text, id, tag, section }) => [text, id, tag, section];
  return JSON.stringify(offered(one)) === JSON.stringify(offered(other));
}

/**
 * Returns a section's heading: the one at its place in `data-headings`, or else its name.
 * @param {HTMLInputElement} input
 * @param {string} section
 */
export function headingOf(input, section) {
  const { sections = "", headings = "" } = input.dataset;
  const place = sections.split(",").findIndex((each) => each.split(":")[0].trim() === section);
  const name = section === "default" ? "searches" : section;
  return headings.split(",")[place]?.trim() || name[0].toUpperCase() + name.slice(1);
}
