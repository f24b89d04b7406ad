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
