/** Signing in, and showing the view that the address names. */

/** @import { Address, Child, Collection } from "./types" */

import { element } from "../box/dom.js";
import { currentAddress, hashOf, rewriteAddress, takeToken } from "./address.js";
import { forgetDrafts } from "./drafts.js";
import { quoted } from "./format.js";
import { dismiss, dismissAll, dismissOutcomes, say } from "./notices.js";
import { Page } from "./page.js";
import { Panel } from "./panel.js";
import { enqueue } from "./queue.js";
import { askForToken } from "./renewal.js";
import { ignoreRepeats } from "./repeats.js";
import { read } from "./service.js";
import { session } from "./session.js";
import { loadSettings } from "./settings.js";
import { VIEWS } from "./views/all.js";
import { creator } from "./views/collections.js";

const TITLE = document.title;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const chooser = /** @type {HTMLSelectElement} */ (byId("collection"));
const tokenField = /** @type {HTMLInputElement} */ (byId("token"));
const links = Object.entries(VIEWS).map(([view, { title }]) => ({
  view,
  link: element("a", {}, title),
}));

let visit = new AbortController();

/**
 * Points the navigation and the collection menu at this address.
 * @param {Address} address
 */
function showPlace({ collection, view }) {
  for (const each of links) {
    each.link.href = hashOf({ collection, view: each.view, query: {} });
    each.link.ariaCurrent = each.view === view ? "page" : null;
  }
  chooser.value = collection;
}

/**
 * Returns the content of the view that the address names, after filling in its defaults.
 * @param {Collection[]} collections
 * @param {AbortSignal} signal
 * @returns {Child[]}
 */
function addressedView(collections, signal) {
  const address = currentAddress();
  const names = collections.map(({ name }) => name);
  address.collection ||= names.includes("default") ? "default" : (names[0] ?? "default");
  if (!Object.hasOwn(VIEWS, address.view)) address.view = "overview";
  rewriteAddress(address);
  chooser.replaceChildren(...names.map((name) => new Option(name)));
  showPlace(address);
  const { title, content } = VIEWS[address.view];
  document.title = `${title} · ${address.collection} · ${TITLE}`;
  const heading = element("h1", { class: "unseen" }, `${title} of ${address.collection}`);
  const found = collections.find(({ name }) => name === address.collection);
  if (found) return [heading, ...content(new Page(address, found, signal), names)];
  const missing = `There is no collection ${quoted(address.collection)} for this token. Choose one above, or create it.`;
  const page = new Page(address, { name: address.collection, settings: {} }, signal);
  return [heading, element("p", { class: "card error" }, missing), creator(page, names)];
}

/**
 * Shows the sign-in form or the addressed view. The old view is removed first, so that nothing of
 * it can be used while the new one loads or fails.
 */
function show() {
  const linked = takeToken();
  if (linked) session.open(linked);
  const isOpen = session.isOpen();
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  byId("view").replaceChildren();
  dismissOutcomes();
  byId("sign-in").hidden = isOpen;
  byId("session").hidden = byId("views").hidden = !isOpen;
  if (!isOpen) return tokenField.focus();
  showPlace(currentAddress());
  const panel = new Panel(async () => {
    // Most views need the settings only for their labels in messages, so they open without them.
    const labels = loadSettings(signal).catch(() => {});
    const { collections } = await read("collections", {}, signal);
    if (!signal.aborted) session.renew = askForToken;
    await labels;
    return signal.aborted ? [] : addressedView(collections, signal);
  }, signal);
  byId("view").append(panel.node);
  if (!document.activeElement?.closest("header")) byId("main").focus({ preventScroll: true });
}

function signOut() {
  session.close();
  chooser.replaceChildren();
  for (const { link } of links) link.removeAttribute("href");
  document.title = TITLE;
  forgetDrafts();
  dismissAll();
  show();
}

byId("views").append(...links.map(({ link }) => link));
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  session.open(tokenField.value.trim());
  tokenField.value = "";
  dismiss();
  show();
});
byId("sign-out").addEventListener("click", async () => {
  await enqueue("Signing out", null, async () => {}); // The waiting changes need the token.
  history.replaceState(null, "", location.pathname);
  signOut();
});
session.addEventListener("refused", () => {
  signOut();
  say("That is not an admin token, or it has expired.", "failed");
});
chooser.addEventListener("change", () => {
  const { view, query } = currentAddress();
  location.hash = hashOf({ collection: chooser.value, view, query: { tab: query.tab } });
});
addEventListener("hashchange", show);
ignoreRepeats();
show();
