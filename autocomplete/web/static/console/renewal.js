/** The dialog that asks for a new token. The view stays beneath it, with all that was typed. */

import { field, form, hint, input } from "./controls.js";
import { openDialog } from "./dialogs.js";
import { session } from "./session.js";

/** @type {Promise<boolean> | null} Requests that are rejected together share one dialog. */
let asking = null;

/** Asks for a new token, and resolves to true if the moderator has given one. */
export function askForToken() {
  asking ??= new Promise((resolve) => {
    const token = input({ type: "password", autocomplete: "current-password", required: "" });
    const signIn = () => {
      session.open(token.value.trim());
      dialog.close("signed in");
    };
    const content = [
      hint("Your token has expired, or is not valid. What you have typed is kept."),
      form("Sign in", signIn, [field("Admin token", token)]),
    ];
    const dialog = openDialog("Sign in again", content, new AbortController().signal);
    dialog.addEventListener("close", () => {
      asking = null;
      resolve(dialog.returnValue === "signed in");
    });
  });
  return asking;
}
