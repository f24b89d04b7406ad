/** One view of one collection. All that it reads and changes is of that collection. */

/** @import { Address, Change, Child, Collection, Query, Reads, Written } from "./types" */

import { element } from "../box/dom.js";
import { hashOf, rewriteAddress } from "./address.js";
import { withLabels } from "./format.js";
import { dismiss, say } from "./notices.js";
import { Panel } from "./panel.js";
import { post, read, requireService, ServiceError } from "./service.js";

const SLOW_MS = 3000;

/** True while work is under way. Only one thing runs at a time, so that each outcome is seen. */
let isBusy = false;

/** What a view works through: it reads and changes one collection, and reports the outcome. */
export class Page {
  /** @type {Panel[]} */
  #panels = [];

  /**
   * @param {Address} address
   * @param {Collection} collection
   * @param {AbortSignal} signal Tells that the view is gone.
   */
  constructor(address, { kind, settings }, signal) {
    this.address = address;
    this.collection = address.collection;
    this.query = address.query;
    this.settings = settings;
    this.isCatalogue = kind === "items";
    /** What the collection holds one of. */
    this.noun = this.isCatalogue ? "item" : "sentence";
    this.signal = signal;
  }

  /**
   * Puts these values into the address, so that a reload shows the same thing.
   * @param {Record<string, string>} values
   */
  remember(values) {
    Object.assign(this.query, values);
    if (!this.signal.aborted) rewriteAddress(this.address);
  }

  /**
   * Returns a link to a view of the same collection.
   * @param {string} label
   * @param {string} view
   * @param {Record<string, string>} [query]
   */
  link(label, view, query = {}) {
    return element("a", { href: hashOf({ collection: this.collection, view, query }) }, label);
  }

  /**
   * Returns a panel that is read again after each change that is made through this page.
   * @param {() => Promise<Child[]>} content
   */
  panel(content) {
    const panel = new Panel(content, this.signal);
    this.#panels.push(panel);
    return panel;
  }

  /**
   * @template {keyof Reads} Path
   * @param {Path} path
   * @param {Query} [query]
   */
  read(path, query = {}) {
    return read(path, { collection: this.collection, ...query }, this.signal);
  }

  /**
   * Asks the service what a change would do, without making it.
   * @param {string} path
   * @param {object} body
   */
  dryRun(path, body) {
    return post(path, { collection: this.collection, ...body, dry_run: true }, true);
  }

  /**
   * Runs work that changes nothing, and shows its progress and any failure.
   * @template Result
   * @param {string} doing
   * @param {() => Promise<Result>} work
   * @returns {Promise<Result | null>} Null after a failure, which it has reported.
   */
  async attempt(doing, work) {
    try {
      const result = await withProgress(doing, work);
      if (result !== null) dismiss();
      return this.signal.aborted ? null : result;
    } catch (error) {
      if (!(error instanceof ServiceError)) throw error;
      if (this.signal.aborted) dismiss();
      else say(`${withLabels(error.message)} Nothing was changed.`, "failed");
      return null;
    }
  }

  /**
   * Makes a change and shows its progress. Then it says that the change was saved, that it was not,
   * or that it may have been.
   * @param {Change} change
   * @param {() => void} [onLanded] Runs before the view is read again.
   * @returns {Promise<boolean>} Whether it landed.
   */
  async change({ doing, path, body, done, inSteps = false }, onLanded) {
    let isSent = false;
    const send = async () => {
      await requireService();
      const given = typeof body === "function" ? await body() : body;
      isSent = true;
      const answer = await post(path, { collection: this.collection, ...given }, inSteps);
      return this.#landed(answer, done, onLanded);
    };
    try {
      const message = await withProgress(doing, send);
      if (message !== null) this.#report(message, "landed");
      return message !== null;
    } catch (error) {
      if (!(error instanceof ServiceError)) throw error;
      const isUnsure = isSent && error.isOutage && (inSteps || error.code !== "unavailable");
      const outcome = isUnsure
        ? "may have been saved. Check before you repeat it."
        : "was not saved.";
      if (isUnsure) this.#refresh();
      this.#report(
        `${doing} ${outcome} ${withLabels(error.message)}`,
        isUnsure ? "unsure" : "failed",
      );
      return false;
    }
  }

  /**
   * Refreshes the view after a saved change, and returns the message for it. A failure in here must
   * not cast doubt on the change, so it only makes the message plainer.
   * @param {Written} answer
   * @param {Change["done"]} done
   * @param {() => void} [onLanded]
   */
  async #landed(answer, done, onLanded) {
    onLanded?.();
    const described = (async () => done(answer))().catch(() => "Saved.");
    await Promise.race([this.#refresh(), new Promise((end) => setTimeout(end, SLOW_MS))]);
    return described;
  }

  #refresh() {
    return Promise.all(this.#panels.map((panel) => panel.load()));
  }

  /**
   * Shows a change's outcome, and names the collection if the moderator has left the view.
   * @param {string} message
   * @param {"landed" | "failed" | "unsure"} state
   */
  #report(message, state) {
    if (this.signal.reason === "signed out") return;
    say(this.signal.aborted ? `In ${this.collection}: ${message}` : message, state);
  }
}

/**
 * Runs the work while a notice says what is being done.
 * @template Result
 * @param {string} doing
 * @param {() => Promise<Result>} work
 * @returns {Promise<Result | null>} Null if it was not begun, as other work is under way.
 */
async function withProgress(doing, work) {
  if (isBusy) return null;
  isBusy = true;
  document.body.setAttribute("data-busy", "");
  say(`${doing}…`, "working");
  const slow = setTimeout(() => {
    if (document.querySelector(".notice[data-state=working]")) {
      say(`${doing}… Still waiting for the service.`, "working");
    }
  }, SLOW_MS);
  try {
    return await work();
  } finally {
    clearTimeout(slow);
    document.body.removeAttribute("data-busy");
    isBusy = false;
  }
}
