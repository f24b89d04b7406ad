/** Modal dialogs. They close with the view that opened them. */

/** @import { Child } from "./types" */

import { element } from "../box/dom.js";
import { button, form, paragraph, row } from "./controls.js";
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
 * Closes the dialog as Escape does, which a listener for "cancel" may prevent.
 * @param {HTMLDialogElement} dialog
 */
function requestClose(dialog) {
  if (dialog.dispatchEvent(new Event("cancel", { cancelable: true }))) dialog.close();
}

/**
 * Opens a modal dialog and returns it. It closes when the signal says that its view is gone.
 * @param {string} title
 * @param {Child[]} content
 * @param {AbortSignal} signal
 */
export function openDialog(title, content, signal) {
  const id = `dialog-${++made}`;
  const close = button("×", () => requestClose(dialog), { look: "close" });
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

/**
 * Opens a dialog with a form. It asks before it closes with anything typed and not saved.
 * @param {{ title: string, fields: Child[], submit: string }} content
 * @param {(close: () => void) => Promise<unknown>} save It calls `close` once it has saved.
 * @param {AbortSignal} signal
 */
export function openForm({ title, fields, submit }, save, signal) {
  const onSubmit = async () => {
    node.inert = true; // What was typed from now on would be lost when the dialog closes.
    try {
      await save(() => dialog.close());
    } finally {
      node.inert = false;
      if (dialog.open) node.querySelector("button")?.focus();
    }
  };
  const node = form(submit, onSubmit, fields);
  const controls = /** @type {HTMLInputElement[]} */ ([...node.elements]);
  const values = () => JSON.stringify(controls.map(({ value, checked }) => [value, checked]));
  const initial = values();
  const dialog = openDialog(title, [node], signal);
  dialog.addEventListener("cancel", async (event) => {
    if (node.inert || values() === initial) return;
    event.preventDefault();
    const content = [paragraph("What you have typed is not saved.")];
    const question = { title: "Discard your changes?", content, yes: "Discard" };
    if (await confirmed(question, signal)) dialog.close();
  });
}
