/** The page at /: a search box, the ranking that it changes, and lines to copy. */

/** @import { Outcome } from "../box/types" */

import { element } from "../box/dom.js";
import { byId, showRanking, suggest } from "./ranking.js";

const LONGEST_PREFIX = 12;
/** Each example is offered only if the history finds it, as that of `serve --demo` does. */
const EXAMPLES = [
  { label: "Any order", typed: "lamp desk", meant: "desk lamp" },
  { label: "Typo", typed: "vaccum", meant: "vacuum cleaner" },
  { label: "Joined", typed: "lunchbox", meant: "lunch box" },
  { label: "Synonym", typed: "couch b", meant: "sofa bed" },
  { label: "Shop", typed: "running", meant: "running shoes" },
  { label: "SKU", typed: "LP-01", meant: "Halo Brass Desk Lamp" },
];

const MAY_WAIT = "A visitor’s search may have to wait until others have made it too.";

const input = /** @type {HTMLInputElement} */ (document.querySelector("input"));
let submitted = "";
let linked = "";

/**
 * Says that a search or a pick was counted, or why it was not.
 * @param {string} done
 * @param {Outcome} outcome
 */
function report(done, { text, count, error }) {
  const total = count === undefined ? "" : ` Its count is now ${count.toLocaleString()}.`;
  const link = linked ? ` On your site, it would open ${linked}.` : "";
  byId("outcome").classList.toggle("error", Boolean(error));
  byId("outcome").textContent = error ? error.message : `${done} “${text}”.${total}${link}`;
  linked = "";
}

/**
 * Says what became of a submitted search, and shows its place in the ranking.
 * @param {Outcome} outcome
 */
async function showOutcome({ text = "", count, error }) {
  report("Recorded", { text, count, error });
  if (!error && count === undefined) byId("outcome").append(` ${MAY_WAIT}`);
  if (error && !input.value) input.value = submitted;
  if (input.value) return;
  // Lengthen the prefix until the search is among the rows, or something else is shown.
  let prefix = "";
  for (const character of Array.from(text).slice(0, LONGEST_PREFIX)) {
    prefix += character;
    if (!(await showRanking(prefix, text))) return;
  }
}

/**
 * Returns a button that types the example, or none if the example would find nothing.
 * @param {(typeof EXAMPLES)[number]} example
 */
async function exampleButtons({ label, typed, meant }) {
  const sections = input.dataset.sections ?? "default:3";
  const answer = await suggest({ q: typed, sections });
  const suggestions = answer.sections?.flatMap((each) => each.suggestions) ?? [];
  if (!suggestions.some(({ text }) => text === meant)) return [];
  const button = element("button", { class: "small", type: "button" }, `${label}: ${typed}`);
  button.addEventListener("click", () => {
    input.value = typed;
    input.focus();
    input.dispatchEvent(new Event("input", { bubbles: true }));
  });
  return [button];
}

/**
 * Fills this service's address into a snippet of code, and makes its Copy button work.
 * @param {Element} snippet
 */
function makeCopyable(snippet) {
  const code = /** @type {HTMLElement} */ (snippet.querySelector("pre"));
  const button = /** @type {HTMLElement} */ (snippet.querySelector("button"));
  const text = String(code.textContent).replaceAll("BASE/", () => new URL(".", location.href).href);
  code.textContent = text;
  button.addEventListener("click", async () => {
    getSelection()?.selectAllChildren(code); // Without HTTPS there is no clipboard, only this.
    await navigator.clipboard?.writeText(text);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
    setTimeout(() => button.replaceChildren("Copy"), 1500);
  });
}

input.addEventListener("input", () => showRanking(input.value));
input.form?.addEventListener("submit", (event) => {
  event.preventDefault();
  submitted = input.value;
  input.value = "";
});
input.addEventListener("autocomplete:pick", (event) => {
  const { url, data, commit } = /** @type {CustomEvent} */ (event).detail;
  // A relative link belongs to the site whose searches these are, and leads nowhere from here.
  linked = url?.startsWith(`${location.origin}/`) ? data.url : "";
  if (!linked) return;
  event.preventDefault();
  commit();
});
input.addEventListener("autocomplete:commit", (event) => {
  showOutcome(/** @type {CustomEvent<Outcome>} */ (event).detail);
});
input.addEventListener("autocomplete:picked", (event) => {
  report("Picked the product", /** @type {CustomEvent<Outcome>} */ (event).detail);
});
Promise.all(EXAMPLES.map(exampleButtons)).then((buttons) => {
  byId("examples").replaceChildren(...buttons.flat());
  byId("examples").hidden = !buttons.flat().length;
});
for (const snippet of document.querySelectorAll(".snippet")) makeCopyable(snippet);
showRanking("");
