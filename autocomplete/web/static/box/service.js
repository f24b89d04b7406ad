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
async function call(path, { token }, options) {
  try {
    const headers = token ? { Authorization: `Bearer ${token}` } : undefined;
    const answer = await (await fetch(new URL(path, base), { ...options, headers })).json();
    const problem = answer.error?.message;
    if (problem && !warned.has(problem)) {
      warned.add(problem);
      console.warn(`autocomplete: ${problem}`);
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
 * Posts the values as a form, which needs no CORS preflight. The request outlives the page.
 * @param {string} path
 * @param {Settings} settings
 * @param {Record<string, string | number | undefined>} values
 */
export function postForm(path, settings, values) {
  return call(path, settings, { method: "POST", body: encode(settings, values), keepalive: true });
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
