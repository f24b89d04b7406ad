/** The one line that says what is happening. It floats, so it never moves a row. */

const SHOWN_MS = 10000;

const bar = /** @type {HTMLElement} */ (document.getElementById("notice"));
let timer = 0;

export function dismiss() {
  clearTimeout(timer);
  for (const line of document.querySelectorAll(".notice")) {
    line.removeAttribute("data-state");
    line.querySelector("p")?.replaceChildren();
  }
}

/** Dismisses a notice of success. A failure stays until it is dismissed or replaced. */
export function dismissSuccess() {
  if (bar.dataset.state === "landed") dismiss();
}

/**
 * Shows a notice. It goes into the topmost dialog if one is open, since that shuts out the rest of
 * the page.
 * @param {string} message
 * @param {"working" | "landed" | "failed" | "unsure"} state
 */
export function say(message, state) {
  dismiss();
  const line = [...document.querySelectorAll("dialog[open] .notice")].at(-1) ?? bar;
  line.setAttribute("data-state", state);
  line.querySelector("p")?.replaceChildren(message);
  if (state === "landed") timer = setTimeout(dismiss, SHOWN_MS);
}

bar.querySelector("button")?.addEventListener("click", () => {
  dismiss();
  document.querySelector("main")?.focus({ preventScroll: true });
});
