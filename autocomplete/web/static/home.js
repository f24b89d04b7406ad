"use strict";

const input = document.querySelector("input");
const outcome = document.getElementById("outcome");
let asked = 0;

// The ranking for what is typed; after a search, for that search's first letter.
async function showRanking(prefix, submitted) {
  const mine = ++asked;
  const query = new URLSearchParams({ q: prefix, limit: 8, matches: "prefix" });
  const answer = await fetch(`suggest?${query}`).catch(() => null);
  const found = answer?.ok ? (await answer.json()).suggestions : [];
  if (mine !== asked) return;
  found.sort((one, other) => (other.count || 0) - (one.count || 0)); // Relevance weighs length too.
  const most = Math.max(1, ...found.map((item) => item.count || 0));
  const rows = found.map((item) => {
    const row = document.createElement("li");
    const [text, count] = ["bdi", "span"].map((tag) => document.createElement(tag));
    text.textContent = item.text;
    count.textContent = item.count?.toLocaleString() ?? "";
    row.append(text, count);
    row.style.setProperty("--share", `${(100 * (item.count || 0)) / most}%`);
    row.classList.toggle("changed", item.text === submitted);
    return row;
  });
  const title = prefix.trim() ? `Most searched, starting with “${prefix}”` : "Most searched";
  document.getElementById("ranking-title").textContent = title;
  document.getElementById("ranking").replaceChildren(...rows);
  document.getElementById("nothing").hidden = rows.length > 0;
  return rows.some((row) => row.classList.contains("changed"));
}

input.addEventListener("input", () => showRanking(input.value));
input.form.addEventListener("submit", (event) => {
  event.preventDefault();
  input.value = "";
});
input.addEventListener("autocomplete:commit", async ({ detail: { text, count, error } }) => {
  outcome.classList.toggle("error", Boolean(error));
  const total = count === undefined ? "" : ` Its count is now ${count.toLocaleString()}.`;
  outcome.textContent = error ? error.message : `Recorded “${text}”.${total}`;
  // Lengthen the prefix until the search is among the rows, or something else is shown.
  const characters = error || input.value ? [] : Array.from(text);
  for (let length = 1; length <= Math.min(characters.length, 12); length++) {
    if ((await showRanking(characters.slice(0, length).join(""), text)) !== false) break;
  }
});

// Each is offered only where this history finds it, as that of `serve --demo` does.
const EXAMPLES = [
  ["Any order", "lamp desk", "desk lamp"],
  ["Typo", "vaccum", "vacuum cleaner"],
  ["Joined", "lunchbox", "lunch box"],
  ["Synonym", "couch b", "sofa bed"],
];

async function example([label, typed, meant]) {
  const answer = await fetch(`suggest?${new URLSearchParams({ q: typed, format: "list" })}`).catch(() => null);
  if (!answer?.ok || !(await answer.json()).includes(meant)) return [];
  const button = Object.assign(document.createElement("button"), { className: "small", textContent: `${label}: ${typed}` });
  button.addEventListener("click", () => {
    input.value = typed;
    input.focus();
    input.dispatchEvent(new Event("input", { bubbles: true }));
  });
  return [button];
}

Promise.all(EXAMPLES.map(example)).then((buttons) => {
  const row = document.getElementById("examples");
  row.replaceChildren(...buttons.flat());
  row.hidden = !row.childElementCount;
});

const base = new URL(".", location).href;
for (const snippet of document.querySelectorAll(".snippet")) {
  const [code, button] = ["pre", "button"].map((tag) => snippet.querySelector(tag));
  code.textContent = code.textContent.replaceAll("BASE/", () => base);
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(code); // Without HTTPS there is no clipboard, only this.
    await navigator.clipboard?.writeText(code.textContent);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

showRanking("");
