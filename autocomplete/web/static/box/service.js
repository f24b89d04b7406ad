/** Calls to the service that this script came from. */

/** @import { Answer, Settings } from "./types" */

export const base = new URL(".", /** @type {HTMLScriptElement} */ (document.currentScript).src);

const warned = new Set();

/**
 * Returns the service's answer, or an error in the same shape. It never throws, so that without the
 * service the field still works as a plain one.
 * @param {string} path
 * @param {Settings} settings
 * @param {RequestInit} options
 * @returns {Promise<Answer>}
 */
async function call(path, { token, expiresAt, report }, options) {
  // A public collection does not say so, and the page should renew it before the next commit.
  if (expiresAt < Date.now() && !warned.has(token)) {
    warned.add(token);
    report({ code: "unauthorized", message: "The token has expired." });
  }
  try {
    const headers = token ? { Authorization: `Bearer ${token}` } : undefined;
    const answer = await (await fetch(new URL(path, base), { ...options, headers })).json();
    const problem = answer.error ?? answer.warning;
    if (problem && !warned.has(token + problem.message)) {
      warned.add(token + problem.message);
      console.warn(`autocomplete: ${problem.message}`);
      report(problem);
    }
    return answer;
  } catch {
    return { error: { code: "unavailable", message: "The service did not answer." } };
  }
}

/**
 * Returns the values and the collection as URL parameters, without those that are undefined.
 * @param {Settings} settings
 * @param {Record<string, string | number | undefined>} values
 */
function encode({ collection }, values) {
  const encoded = new URLSearchParams();
  for (const [name, value] of Object.entries({ ...values, collection })) {
    if (value !== undefined) encoded.set(name, String(value));
  }
  return encoded;
}

/**
 * @param {string} path
 * @param {Settings} settings
 * @param {Record<string, string | number | undefined>} values
 * @param {AbortSignal} signal
 */
export function get(path, settings, values, signal) {
  return call(`${path}?${encode(settings, values)}`, settings, { signal });
}

/**
 * Posts the values as a form, which needs no CORS preflight. The request outlives the page. It is
 * lenient, so that a search is counted even if its token has expired or one of its tags is unknown.
 * @param {string} path
 * @param {Settings} settings
 * @param {Record<string, string | number | undefined>} values
 */
export function postForm(path, settings, values) {
  const lenient = settings.token || values.tags ? "true" : undefined;
  const body = encode(settings, { ...values, lenient });
  return call(path, settings, { method: "POST", body, keepalive: true });
}

/**
 * @param {string} path
 * @param {Settings} settings
 * @param {object} values
 */
export function postJson(path, settings, values) {
  const json = JSON.stringify({ ...values, collection: settings.collection });
  const body = new Blob([json], { type: "application/json" });
  return call(path, settings, { method: "POST", body });
}
