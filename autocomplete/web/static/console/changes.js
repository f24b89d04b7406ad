/** Sends one change, and works out what can truthfully be said about it. */

/** @import { Change, Outcome } from "./types" */

import { withLabels } from "./format.js";
import { post, requireService, ServiceError } from "./service.js";

/** The service's verdict on its last transaction, which need not hold for a change of several. */
const VERDICT = / The write (did not land|may have landed).*/;

/**
 * Sends the change, and returns its outcome.
 * @param {string} collection
 * @param {Change} change
 * @param {() => void} [onLanded]
 * @returns {Promise<Outcome>}
 */
export async function send(collection, change, onLanded) {
  const { doing, path, body, plan, done, undo, inSteps = false } = change;
  let isSent = false;
  try {
    await requireService();
    const given = typeof body === "function" ? await body() : body;
    isSent = true;
    const answer = await post(path, { collection, ...given, plan }, inSteps);
    onLanded?.();
    // A failure to describe the change must not cast doubt on it.
    const message = await (async () => done(answer))().catch(() => "Saved.");
    return { message, state: "landed", undo: undo?.(answer) };
  } catch (error) {
    if (!(error instanceof ServiceError)) throw error;
    const cause = withLabels(error.message.replace(VERDICT, ""));
    const isUnsure = isSent && error.isOutage && (inSteps || error.code !== "unavailable");
    if (!isUnsure) return { message: `${doing} was not saved. ${cause}`, state: "failed" };
    const saved = error.code === "unavailable" ? "saved in part" : "saved";
    const message = `${doing} may have been ${saved}. Check before you repeat it. ${cause}`;
    return { message, state: "unsure" };
  }
}
