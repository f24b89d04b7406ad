/** Keeps the rows of an earlier answer that still match the field, until its own answer comes. */

/** @import { Row } from "./types" */

/**
 * Returns the text without case, accents or extra spaces, roughly as the service folds it.
 * @param {string} text
 */
export function fold(text) {
  const plain = text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "");
  return plain.replaceAll("ß", "ss").replace(/\s+/g, " ").trimStart();
}

/** @param {string} folded */
const wordsOf = (folded) => folded.split(/[^\p{L}\p{N}]+/u).filter(Boolean);

/** @type {(start: string, words: string[]) => boolean} */
const startsOneOf = (start, words) => words.some((word) => word.startsWith(start));

/**
 * Checks one row against the text that is typed now.
 * @param {Row} row
 * @param {string} typed Folded.
 * @returns {Row[]} The row with its highlight for that text, or none.
 */
function refit(row, typed) {
  const text = fold(row.text);
  if (row.match === "recent") return typed ? [] : [row];
  if (text.startsWith(typed)) {
    const characters = Array.from(row.text);
    let end = 0;
    while (fold(characters.slice(0, end).join("")).length < typed.length) end++;
    return [{ ...row, highlights: [[0, end]] }];
  }
  const own = wordsOf(text);
  // An item may have matched by keywords, which the box knows only as far as they were typed.
  const keywords = wordsOf(fold(row.foundFor ?? "")).filter((word) => !startsOneOf(word, own));
  const fits = (/** @type {string} */ word) =>
    startsOneOf(word, [...own, ...keywords]) || keywords.some((each) => word.startsWith(each));
  return (row.id || row.match === "word") && wordsOf(typed).every(fits) ? [row] : [];
}

/**
 * Returns the rows that still match the typed text, with their highlights brought up to date.
 * @param {Row[]} rows
 * @param {string} typed
 */
export function stillMatching(rows, typed) {
  return rows.flatMap((row) => refit(row, fold(typed)));
}
