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
  const hasEveryWord = typed.split(" ").every((word) => ` ${text}`.includes(` ${word}`));
  // An item may have matched by a keyword, which the box cannot see. It stays, and does not blink.
  return row.id || (row.match === "word" && hasEveryWord) ? [row] : [];
}

/**
 * Returns the rows that still match the typed text, with their highlights brought up to date.
 * @param {Row[]} rows
 * @param {string} typed
 */
export function stillMatching(rows, typed) {
  return rows.flatMap((row) => refit(row, fold(typed)));
}
