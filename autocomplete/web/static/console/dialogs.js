/** Modal dialogs. They close with the view that opened them. */

/** @import { Child } from "./types" */

import { element } from "../box/dom.js";
import { button, row } from "./controls.js";
import { dismiss } from "./notices.js";
import { nameOf } from "./repeats.js";

let made = 0;

/** @param {Element} gone A button whose row has been drawn again. */
function focusTwinOf(gone) {
  if (document.activeElement !== document.body) return;
  const twin = [...document.querySelectorAll("button")].find((b) => nameOf(b) === nameOf(gone));
  (twin ?? document.querySelector("main"))?.focus({ preventScroll: true });
}

/**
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
    if (opener && !opener.isConnected) focusTwinOf(opener);
  });
  signal.addEventListener("abort", () => dialog.close());
  return dialog;
}

/**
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
