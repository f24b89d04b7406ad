/** Runs the moderator's requests one at a time and in order, however quickly they come. */

import { number } from "./format.js";
import { say } from "./notices.js";

const SLOW_MS = 3000;

/** @type {{ key: string, doing: string, isSlow?: boolean }[]} The first one is under way. */
const jobs = [];
/** @type {Promise<unknown>} */
let latest = Promise.resolve();

/** It fires "idle" when the last job has ended. */
export const queue = new EventTarget();

function showProgress() {
  const [{ doing, isSlow }, ...others] = jobs;
  const more = others.length ? ` ${number(others.length)} more to go.` : "";
  say(`${doing}…${more}${isSlow ? " Still waiting for the service." : ""}`, "working");
}

/**
 * @template Result
 * @param {() => Promise<Result>} work
 */
async function runFirst(work) {
  showProgress();
  const slow = setTimeout(() => {
    jobs[0].isSlow = true;
    if (document.querySelector(".notice[data-state=working]")) showProgress();
  }, SLOW_MS);
  try {
    return await work();
  } finally {
    clearTimeout(slow);
    jobs.shift();
    document.body.toggleAttribute("data-busy", jobs.length > 0);
    if (!jobs.length) queue.dispatchEvent(new Event("idle"));
  }
}

/**
 * Runs the work after all that came before it, while a notice says what is being done.
 * @template Result
 * @param {string} doing
 * @param {unknown} request What the work is about. The same request twice in a row runs once.
 * @param {() => Promise<Result>} work
 * @returns {Promise<Result | null>} Null for such a repeat.
 */
export async function enqueue(doing, request, work) {
  const key = JSON.stringify([doing, request]);
  if (jobs.at(-1)?.key === key) return null;
  jobs.push({ key, doing });
  document.body.setAttribute("data-busy", "");
  showProgress();
  const result = latest.then(() => runFirst(work));
  latest = result.catch(() => {});
  return result;
}

addEventListener("beforeunload", (event) => {
  if (jobs.length) event.preventDefault();
});
