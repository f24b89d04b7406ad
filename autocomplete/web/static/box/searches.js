/** Committing a field's searches, each once. */

/** @import { Outcome, Search } from "./types" */

import { fire } from "./dom.js";
import { settingsOf } from "./field.js";
import { remember } from "./recent.js";
import { postForm } from "./service.js";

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

  /** The same text is a new search only after the field has been edited, by hand or by code. */
  startAfresh() {
    this.#last = this.#picked = null;
  }

  noticeValue() {
    const known = this.#last ?? this.#picked;
    if (known && known.text !== this.#input.value) this.startAfresh();
  }

  /**
   * Call it before the field is filled.
   * @param {string} text
   * @param {number} picked Its place, from 1.
   * @returns {Search}
   */
  of(text, picked) {
    return { ...this.current(), text, picked };
  }

  /** @param {Search} search */
  expect(search) {
    this.#picked = search;
  }

  /** @returns {Search} */
  current() {
    const text = this.#input.value;
    const how = this.#picked?.text === text ? this.#picked : { typed: text };
    return { ...how, text, settings: settingsOf(this.#input) };
  }

  /** @param {Search} search */
  async commit(search) {
    const { text, typed, picked, settings } = search;
    const last = this.#last;
    const isRepeat = last?.text === text && last.settings.collection === settings.collection;
    if (!text.trim() || isRepeat) return;
    if (!fire(this.#input, "beforecommit", { text, typed, picked })) return;
    this.#last = search;
    remember(settings, text);
    const tags = settings.commitTags || undefined;
    /** @type {Outcome} */
    const outcome = settings.commits
      ? await postForm("commit", settings, { text, typed, picked, tags })
      : {};
    if (outcome.error && this.#last === search) this.#last = null;
    fire(this.#input, "commit", { text, typed, picked, ...outcome });
  }
}
