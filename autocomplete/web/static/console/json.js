/** Reading JSON without rounding its large integers, such as the ids in a sentence's data. */

const { rawJSON } = /** @type {{ rawJSON?: (text: string) => object }} */ (JSON);

/**
 * Parses the text. An integer that a number cannot hold becomes an object, which `JSON.stringify`
 * writes as it was read.
 * @param {string} text
 */
export function parseJson(text) {
  /** @type {(key: string, value: unknown, context?: { source?: string }) => unknown} */
  const exactly = (_, value, { source = "" } = {}) =>
    rawJSON && /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? rawJSON(source) : value;
  return JSON.parse(text, exactly);
}
