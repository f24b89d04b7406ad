/** Calls to the admin routes, and what their failures mean. */

/** @import { Query, Reads, Written } from "./types" */

import { parseJson } from "./json.js";
import { session } from "./session.js";

const SENDABLE = /^[ -~]+$/; // A header can hold nothing else.
const GATEWAY_ERRORS = [502, 503, 504];
const PROBE_MS = 5000;
const TIMEOUT_MS = 60000;
const LONG_TIMEOUT_MS = 600000;

/** A call that failed, with a message that can be shown to the moderator. */
export class ServiceError extends Error {
  /**
   * @param {string} message
   * @param {string} code The service's own, or "unreachable" if it gave none.
   */
  constructor(message, code) {
    super(message);
    this.code = code;
  }

  get isOutage() {
    return ["unreachable", "unavailable", "may_have_landed"].includes(this.code);
  }
}

/** @param {string} why */
const unreachable = (why) => new ServiceError(why, "unreachable");

/**
 * Gets another token in place of one that the service has rejected, or else throws.
 * @param {string} rejected
 */
async function replaceToken(rejected) {
  if (session.isOpen() && session.token() !== rejected) return; // Another call has replaced it.
  if (await session.renew?.()) return;
  if (session.isOpen() && !session.renew) session.dispatchEvent(new Event("refused"));
  throw new ServiceError("Your token has expired. Repeat this to sign in again.", "unauthorized");
}

/**
 * Sends a request and returns its answer. It throws a ServiceError if none comes in time.
 * @param {string} path
 * @param {RequestInit} options
 * @param {number} timeoutMs
 * @returns {Promise<{ status: number, body: Blob }>}
 */
async function exchange(path, options, timeoutMs) {
  const request = new AbortController();
  const timer = setTimeout(() => request.abort(), timeoutMs);
  const signal = AbortSignal.any([request.signal, options.signal ?? request.signal]);
  try {
    const answer = await fetch(path, { ...options, signal, cache: "no-store" });
    return { status: answer.status, body: await answer.blob() };
  } catch {
    const why = request.signal.aborted ? "did not answer in time" : "cannot be reached";
    throw unreachable(`The service ${why}.`);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Returns the body as JSON, or null if it is not JSON.
 * @param {Blob} body
 */
async function parsed(body) {
  try {
    return parseJson(await body.text());
  } catch {
    return null;
  }
}

/**
 * Sends a request with the token, and returns the body. Any failure becomes a ServiceError. If the
 * token has expired, the request is sent again with a new one.
 * @param {string} path
 * @param {RequestInit} options
 * @param {number} timeoutMs
 * @returns {Promise<Blob>}
 */
async function call(path, options, timeoutMs) {
  const token = session.token() ?? "";
  const again = () => replaceToken(token).then(() => call(path, options, timeoutMs));
  if (!SENDABLE.test(token)) return again();
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const { status, body } = await exchange(path, { ...options, headers }, timeoutMs);
  if (status === 200) return body;
  if (status === 401) return again();
  const error = (await parsed(body))?.error;
  if (error?.code) throw new ServiceError(error.message, error.code);
  if (status >= 500) throw unreachable(`The service gave no answer (error ${status}).`);
  const why = status === 413 ? " as too large" : "";
  throw new ServiceError(`A proxy refused the request${why} (error ${status}).`, "forbidden");
}

/**
 * Returns the body as JSON. Anything else must be from a proxy, and counts as an outage.
 * @param {Blob} body
 */
async function json(body) {
  const answer = await parsed(body);
  if (answer === null) throw unreachable("Something other than the service answered.");
  return answer;
}

/**
 * Returns the body of a GET request as it is.
 * @param {string} path
 * @param {Query} query
 * @param {AbortSignal} [signal]
 */
export function download(path, query, signal) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return call(`${path}?${search}`, { signal }, TIMEOUT_MS);
}

/**
 * Returns the JSON answer to a GET request.
 * @template {keyof Reads} Path
 * @param {Path} path
 * @param {Query} query
 * @param {AbortSignal} [signal]
 * @returns {Promise<Reads[Path]>}
 */
export async function read(path, query, signal) {
  return json(await download(path, query, signal));
}

/**
 * Posts JSON and returns the answer. `isLong` allows it the longer timeout.
 * @param {string} path
 * @param {object} body
 * @param {boolean} isLong
 * @returns {Promise<Written>}
 */
export async function post(path, body, isLong) {
  const options = { method: "POST", body: JSON.stringify(body) };
  return json(await call(path, options, isLong ? LONG_TIMEOUT_MS : TIMEOUT_MS));
}

/**
 * Throws if the service is down. Call it before a write: a write that fails may still have arrived,
 * but one that was never sent surely did not.
 */
export async function requireService() {
  const { status } = await exchange("../healthz", {}, PROBE_MS);
  if (GATEWAY_ERRORS.includes(status)) throw unreachable(`The service is down (error ${status}).`);
}
