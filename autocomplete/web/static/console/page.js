/** One view of one collection. All that it reads and changes is of that collection. */

/** @import { Address, Change, Collection, Content, Query, Reads } from "./types" */

import { element } from "../box/dom.js";
import { currentAddress, hashOf, rewriteAddress } from "./address.js";
import { send } from "./changes.js";
import { withLabels } from "./format.js";
import { dismiss, report, say } from "./notices.js";
import { Panel } from "./panel.js";
import { enqueue, queue } from "./queue.js";
import { post, read, ServiceError } from "./service.js";
import { session } from "./session.js";

/** How many changes were sent, from whichever view. Even a refusal may show a list to be old. */
let changesSent = 0;

/** What a view works through: it reads and changes one collection, and reports the outcome. */
export class Page extends EventTarget {
  /** @type {Panel[]} */
  #panels = [];
  #changesSeen = changesSent;
  /** The keys of the rows that a waiting change will remove. Adding some fires "leaving". */
  leaving = new Set();

  /**
   * @param {Address} address
   * @param {Collection} collection
   * @param {AbortSignal} signal Tells that the view is gone.
   */
  constructor(address, { kind, settings }, signal) {
    super();
    this.address = address;
    this.collection = address.collection;
    this.query = address.query;
    this.settings = settings;
    this.isCatalogue = kind === "items";
    /** What the collection holds one of. */
    this.noun = this.isCatalogue ? "item" : "sentence";
    this.signal = signal;
    queue.addEventListener("idle", () => this.#catchUp(), { signal });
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
   * Returns a panel that is read again once the moderator's changes have been made.
   * @param {Content} content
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
   * @param {unknown} [request] What it is about, if `doing` does not tell it from the work before.
   * @returns {Promise<Result | null>} Null after a failure, which it has reported.
   */
  attempt(doing, work, request) {
    return enqueue(doing, [this.collection, request], async () => {
      try {
        const result = await work();
        dismiss();
        return this.signal.aborted ? null : result;
      } catch (error) {
        if (!(error instanceof ServiceError)) throw error;
        if (this.signal.aborted) dismiss();
        else say(`${withLabels(error.message)} Nothing was changed.`, "failed");
        return null;
      }
    });
  }

  /**
   * Makes a change after those that are waiting. Then it says that the change was saved, that it
   * was not, or that it may have been.
   * @param {Change} change
   * @param {() => void} [onLanded] Runs before the outcome is shown.
   * @returns {Promise<boolean>} Whether it landed.
   */
  async change(change, onLanded) {
    const { doing, body, leaving = [], collection = this.collection } = change;
    for (const key of leaving) this.leaving.add(key);
    if (leaving.length) this.dispatchEvent(new Event("leaving"));
    const outcome = await enqueue(doing, [collection, body], async () => {
      const outcome = await send(collection, change, onLanded);
      changesSent += 1;
      const where = collection === currentAddress().collection ? "" : `In ${collection}: `;
      if (session.isOpen()) report(doing, { ...outcome, message: where + outcome.message });
      return outcome;
    });
    return outcome?.state === "landed";
  }

  /**
   * Says that a row is gone, and reads the view again.
   * @param {string} message
   */
  noticeGone(message) {
    say(message, "failed");
    for (const panel of this.#panels) panel.load();
  }

  /** Reads the view again, if it may no longer be true. */
  #catchUp() {
    if (this.leaving.size || this.#changesSeen < changesSent) {
      for (const panel of this.#panels) panel.load();
    }
    this.leaving.clear();
    this.#changesSeen = changesSent;
  }
}
