/** Reading the page's field and its attributes, and filling it as if the visitor had typed. */

/** @import { Settings } from "./types" */

import { fire } from "./dom.js";

/** The consonants that a Japanese input method shows until their vowel comes. */
const PENDING_ROMAJI = /(?<=[\p{sc=Hira}\p{sc=Kana}\p{sc=Han}ー] ?)[a-z]{1,3}$|[ａ-ｚ]{1,3}$/u;

/**
 * Returns a token's user and expiry. The service checks its signature; this does not.
 * @param {string} token
 * @returns {{ sub?: string, exp?: number }}
 */
function claimsOf(token) {
  try {
    return { ...JSON.parse(atob(token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"))) };
  } catch {
    return {};
  }
}

/**
 * Returns the box's settings, as the field's data attributes state them now.
 * @param {HTMLInputElement} input
 * @returns {Settings}
 */
export function settingsOf(input) {
  const { autocomplete, limit, tags = "", prefer = "", token = "", recent } = input.dataset;
  const { allTags = "", topTags = "", sections = "" } = input.dataset;
  const { sub, exp = Infinity } = claimsOf(token);
  const ownRecent = recent === "user" || sub ? "user" : "browser";
  return {
    // React writes a bare attribute as "true".
    collection: !autocomplete || autocomplete === "true" ? "default" : autocomplete,
    limit: limit || "6",
    tags,
    prefer,
    allTags,
    topTags,
    sections,
    token: token.replace(/[^ -~]/g, "?"), // A header can hold nothing else.
    expiresAt: exp * 1000,
    report: (problem) => fire(input, "error", problem),
    commitTags: input.dataset.commitTags ?? tags,
    commits: input.dataset.commit !== "off",
    recent: recent === "off" ? "off" : ownRecent,
  };
}

/**
 * Returns the field's text, without the letters that an input method has yet to convert.
 * @param {HTMLInputElement} input
 * @param {boolean} composing
 */
export function typedIn(input, composing) {
  return composing ? input.value.replace(PENDING_ROMAJI, "") : input.value;
}

/**
 * Sets the field's text, and fires the events by which frameworks notice that.
 * @param {HTMLInputElement} input
 * @param {string} text
 * @param {boolean} composing
 */
export function fill(input, text, composing) {
  if (composing) {
    input.blur(); // Ends the composition, during which Vue ignores the field.
    input.focus();
  }
  // React notices only the prototype's setter, and v-model.lazy only "change".
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value")?.set?.call(input, text);
  input.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  input.dispatchEvent(new Event("change", { bubbles: true }));
}
