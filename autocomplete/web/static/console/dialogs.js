/** Modal dialogs. They close with the view that opened them. */

/** @import { Child } from "./types" */

import { element } from "../box/dom.js";
import { button, row } from "./controls.js";
import { dismiss } from "./notices.js";
import { nameOf } from "./repeats.js";

let made = 0;

/**
 * Gives the focus to the button that has replaced this one, if nothing else has it.
 * @param {Element} gone A button whose row has been drawn again.
 */
function focusReplacementOf(gone) {
  if (document.activeElement !== document.body) return;
  const replacement = [...document.querySelectorAll("button")].find(
    (b) => nameOf(b) === nameOf(gone),
  );
  (replacement ?? document.querySelector("main"))?.focus({ preventScroll: true });
}

/**
 * Opens a modal dialog and returns it. It closes when the signal says that its view is gone.
 * @param {string} title
 * @param {Child[]} content
 * @param {AbortSignal} signal
 */
export function openDialog(title, content, signal) {
  const id = `dialog-${++made}`;
  const close = button("×", () => dialog.close(), { look: "close" });
  close.setAttribute("aria-label", "Close");
  const dialog = element(
    "dialog",
    { "aria-labelledby": id },
    element("div", { class: "title" }, element("h2", { id }, title), close),
    element("div", { class: "stack" }, ...content),
    element("div", { class: "notice" }, element("p", { role: "status" })),
  );
  if (signal.aborted) return dialog;
  const opener = document.activeElement;
  dismiss();
  document.body.append(dialog);
  (dialog.querySelector("input") ?? close).autofocus = true;
  dialog.showModal();
  dialog.addEventListener("close", () => {
    dialog.remove();
    if (opener && !opener.isConnected) focusReplacementOf(opener);
  });
  signal.addEventListener("abort", () => dialog.close());
  return dialog;
}

/**
 * Asks a question in a dialog, and resolves to true if the moderator agrees.
 * @param {{ title: string, content: Child[], yes: string }} question
 * @param {AbortSignal} signal
 * @returns {Promise<boolean>}
 */
export function confirmed({ title, content, yes }, signal) {
  const choices = row(
    button(yes, () => dialog.close("yes"), { look: "danger" }),
    button("Cancel", () => dialog.close()),
  );
  const dialog = openDialog(title, [...content, choices], signal);
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"));
  });
}
