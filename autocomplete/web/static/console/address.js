/** The page's address holds the collection and the view, as in #/shop/rules?tab=pins */

/** @import { Address } from "./types" */

/** @returns {Address} */
export function currentAddress() {
  const url = new URL(location.hash.replace(/^#\/*/, ""), "http://console.invalid/");
  const [, collection = "", view = ""] = url.pathname.split("/");
  return { collection, view, query: Object.fromEntries(url.searchParams) };
}

/** @param {Address} address */
export function hashOf({ collection, view, query }) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return `#/${collection}/${view}${search.size ? "?" : ""}${search}`;
}

/**
 * Changes the address without adding an entry to the history, and without leaving the view.
 * @param {Address} address
 */
export function rewriteAddress(address) {
  history.replaceState(null, "", hashOf(address));
}

/**
 * Shows the view at this address at once, and afresh if it is the present one.
 * @param {Address} address
 */
export function goTo(address) {
  history.pushState(null, "", hashOf(address));
  dispatchEvent(new Event("hashchange"));
}

/** Removes the token of a link such as `#token=…` from the address, and returns it. */
export function takeToken() {
  if (!location.hash.startsWith("#token=")) return null;
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  history.replaceState(null, "", location.pathname);
  return token;
}
