/** Committing a field's searches, each once. */

/** @import { Outcome, Row, Search } from "./types" */

import { departmentsOf } from "./departments.js";
import { fire } from "./dom.js";
import { settingsOf } from "./field.js";
import { remember } from "./recent.js";
import { postForm } from "./service.js";

/**
 * Returns what tells a search from the one before, while the field has not been edited.
 * @param {Search} search
 */
const identity = ({ text, id, tag, departments, settings }) =>
  JSON.stringify([text, id, tag, departments, settings.collection, settings.commitTags]);

/** Tracks one field's searches, so that a pick and the submit that follows it count once. */
export class Searches {
  /** @type {Search | null} */
  #last = null;
  /** @type {Search | null} */
  #picked = null;
  #input;

  /** @param {HTMLInputElement} input */
  constructor(input) {
    this.#input = input;
  }

  /**
   * Forgets the last search. The same text is a new search only after the field has been edited, by
   * hand or by code.
   */
  startAfresh() {
    this.#last = this.#picked = null;
  }

  /** Starts afresh if code has changed the field's text since the last search. */
  noticeValue() {
    const known = this.#last ?? this.#picked;
    if (known && known.text !== this.#input.value) this.startAfresh();
  }

  /**
   * Returns the search for a picked row. Call it before the field is filled, as it reads what was
   * typed.
   * @param {Row} row
   * @param {number} picked Its place, from 1.
   * @returns {Search}
   */
  of({ text, tag, id, section, catalogue, data }, picked) {
    return {
      ...this.current(),
      text,
      picked,
      tag,
      id,
      catalogue: id && (catalogue ?? section ?? settingsOf(this.#input).collection),
      data: tag ? undefined : data,
    };
  }

  /**
   * Notes a pick, so that the submit which follows is reported as coming from it. Call it
   * once the form has been filled in, and go on with the search that it returns.
   * @param {Search} search
   */
  expect(search) {
    this.#picked = { ...search, departments: departmentsOf(this.#input) };
    return this.#picked;
  }

  /**
   * Returns the search that submitting the field now would make.
   * @returns {Search}
   */
  current() {
    const text = this.#input.value;
    const departments = departmentsOf(this.#input);
    const isPicked = this.#picked?.text === text && this.#picked.departments === departments;
    const how = isPicked && this.#picked ? this.#picked : { typed: text };
    return { ...how, text, departments, settings: settingsOf(this.#input) };
  }

  /**
   * Sends the search to the service, unless it is blank or a repeat, or the page cancels it.
   * @param {Search} search
   */
  async commit(search) {
    const { text, typed, picked, tag, settings } = search;
    if (!text.trim() || (this.#last && identity(this.#last) === identity(search))) return;
    if (!(search.id || fire(this.#input, "beforecommit", { text, typed, picked }))) return;
    this.#last = search;
    remember(settings, search);
    if (search.id) return this.#recordPick(search);
    const tags = [tag, settings.commitTags].filter(Boolean).join(",") || undefined;
    /** @type {Outcome} */
    const outcome = settings.commits
      ? await postForm("commit", settings, { text, typed, picked, tags })
      : {};
    if (outcome.error && this.#last === search) this.#last = null;
    fire(this.#input, "commit", { text, typed, picked, ...outcome });
  }

  /**
   * Tells the service that an item was picked. Only the box can know that, so it does so even if
   * the page commits its own searches.
   * @param {Search} search
   */
  async #recordPick({ text, id, catalogue: collection = "", settings }) {
    const outcome = await postForm("pick", { ...settings, collection }, { id });
    fire(this.#input, "picked", { text, id, collection, ...outcome });
  }
}
