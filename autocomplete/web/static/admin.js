"use strict";

const PAGE = 15;
const DAYS = 30;
const BLOCKS_SHOWN = 50;
const TOKEN = `autocomplete-admin:${location.pathname}`;
const TOTALS = {
  sentences: "Sentences",
  below_threshold: "Below threshold",
  pinned: "Pinned",
  learned: "Learned count",
  seeded: "Seeded count",
  blocks: "Blocks",
};

const $ = (id) => document.getElementById(id);
let offset = 0;
let settings = {};
let messageTimer;

// Strings among the children become text nodes, so a sentence is never markup.
function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function say(message, failed = false) {
  clearTimeout(messageTimer);
  $("message").textContent = message;
  $("message").className = failed ? "error" : "";
  if (!failed) messageTimer = setTimeout(() => ($("message").textContent = ""), 10000);
}

const reporting = (action) => async (event) => {
  if (event?.type === "submit") event.preventDefault();
  try {
    await action();
  } catch (error) {
    if (error.name !== "AbortError") say(error.message, true);
  }
};

async function call(path, options = {}) {
  const headers = {
    Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}`,
    "Content-Type": "application/json",
  };
  const answer = await fetch(path, { ...options, headers });
  if (answer.status === 401) {
    signOut();
    throw new Error("That is not the admin token.");
  }
  const result = await answer.json();
  if (!answer.ok) throw new Error(result.error.message);
  return result;
}

const reading = {};
function get(path, query = {}) {
  reading[path]?.abort(); // A late answer must not replace a newer one.
  reading[path] = new AbortController();
  const search = new URLSearchParams({ collection: $("collection").value, ...query });
  return call(`${path}?${search}`, { signal: reading[path].signal });
}

async function change(path, body, message) {
  const all = JSON.stringify({ collection: $("collection").value, ...body });
  await call(path, { method: "POST", body: all });
  await refresh();
  say(message);
}

function button(label, text, action) {
  const properties = { className: "small", ariaLabel: `${label} ${text}`, onclick: reporting(action) };
  return make("button", properties, label);
}

const tag = (text) => make("span", { className: "tag" }, text);
const number = (value) => make("td", { className: "number" }, value.toLocaleString());

async function explain(text, prefix) {
  const found = await get("explain", prefix === undefined ? { text } : { text, prefix });
  const { seeded, learned, visitors } = found.sentence ?? {};
  const counts = found.sentence ? ` Seeded ${seeded}, learned ${learned}, visitors ${visitors}.` : "";
  const rank = found.rank ? ` Rank ${found.rank} for “${found.prefix}”.` : "";
  say(`“${found.text}”: ${found.reason}${counts}${rank}`);
}

async function showStats() {
  const stats = await get("stats");
  const total = ([key, label]) =>
    make("div", {}, make("dt", {}, label), make("dd", {}, stats[key].toLocaleString()));
  $("totals").replaceChildren(...Object.entries(TOTALS).map(total));
  const day = (_, index) => new Date(Date.now() - (DAYS - 1 - index) * 864e5).toISOString().slice(0, 10);
  const days = Array.from({ length: DAYS }, day);
  const counts = days.map((date) => stats.commits_per_day[date] ?? 0);
  const most = Math.max(...counts);
  const bars = counts.map((count, index) => {
    const bar = make("div", { title: `${days[index]}: ${count.toLocaleString()}` });
    bar.style.height = count ? `max(2px, ${(100 * count) / most}%)` : "0";
    return bar;
  });
  $("plot").replaceChildren(...bars);
  $("plot").ariaLabel = `The last ${DAYS} days: at most ${most} commits a day, ${counts.at(-1)} today`;
  $("plot-from").textContent = days[0];
  $("plot-most").textContent = `peak ${most.toLocaleString()}`;
}

function sentenceRow({ text, count, visitors, pinned, hidden_by }) {
  const tags = [pinned && tag("pinned"), hidden_by && tag(`hidden by ${hidden_by}`)].filter(Boolean);
  const pin = pinned ? "Unpin" : "Pin";
  const remove = () => confirm(`Delete “${text}” and its count?`) && change("delete", { text }, "Deleted.");
  const actions = [
    button("Explain", text, () => explain(text)),
    button(pin, text, () => change(pin.toLowerCase(), { text }, `${pin}ned “${text}”.`)),
    button("Block", text, () => change("block", { text, exact: true }, `Blocked “${text}”.`)),
    button("Delete", text, remove),
  ];
  const cells = [make("td", {}, make("bdi", {}, text), ...tags), number(count), number(visitors)];
  return make("tr", {}, ...cells, make("td", {}, ...actions));
}

async function showSentences(from = offset) {
  const view = Object.fromEntries(new URLSearchParams($("view").value));
  const page = await get("sentences", { ...view, search: $("search").value, limit: PAGE, offset: from });
  const shown = page.sentences.length;
  if (!shown && from) return showSentences(Math.max(from - PAGE, 0));
  offset = from;
  $("sentences").replaceChildren(...page.sentences.map(sentenceRow));
  $("range").textContent = shown ? `${from + 1} to ${from + shown}` : "No such sentences.";
  $("previous").disabled = !from;
  $("next").disabled = page.next_offset === null;
}

async function showBlocks() {
  const { blocks } = await get("blocks");
  const rows = blocks.slice(0, BLOCKS_SHOWN).map((block) => {
    const unblock = () => change("unblock", block, `Unblocked “${block.text}”.`);
    const label = make("span", {}, make("bdi", {}, block.text), block.exact ? tag("exact") : "");
    return make("li", {}, label, button("Unblock", block.text, unblock));
  });
  const more = blocks.length - rows.length;
  const rest = `And ${more.toLocaleString()} more; “autocomplete blocks” lists them all.`;
  $("blocks").replaceChildren(...rows, ...(more ? [make("li", { className: "muted" }, rest)] : []));
}

async function showTried() {
  const prefix = $("prefix").value;
  const { suggestions } = await get("../suggest", { q: prefix, limit: 5 });
  const rows = suggestions.map(({ text, match }) => {
    const label = make("span", {}, make("bdi", {}, text), tag(match));
    return make("li", {}, label, button("Why", text, () => explain(text, prefix)));
  });
  $("tried").replaceChildren(...(rows.length ? rows : [make("li", { className: "muted" }, "No suggestions.")]));
}

const refresh = () => Promise.all([showStats(), showSentences(), showBlocks(), showTried()]);

async function showSettings() {
  const [{ collections }, api] = await Promise.all([call("collections"), call("../openapi.json")]);
  const chosen = collections.find(({ name }) => name === ($("collection").value || "default")) ?? collections[0];
  $("collection").replaceChildren(...collections.map(({ name }) => new Option(name, name, false, name === chosen.name)));
  settings = chosen.settings;
  const fields = Object.entries(api.components.schemas.CollectionSettings.properties);
  const rows = fields.map(([name, { type, description }]) => {
    const value = settings[name];
    const kinds = {
      boolean: { type: "checkbox", checked: value },
      array: { type: "text", value: String(value), required: name === "matches" },
      string: { type: "text", value, required: true },
    };
    const numeric = { type: "number", step: "any", value: value ?? "", placeholder: "off", required: Boolean(type) };
    const input = make("input", { id: `setting-${name}`, name, ...(kinds[type] ?? numeric) });
    const label = make("label", { htmlFor: input.id }, name);
    return make("div", {}, label, make("span", { className: "muted" }, description), input);
  });
  $("fields").replaceChildren(...rows);
}

async function saveSettings() {
  const changed = {}; // Only these, so that another admin's changes stay.
  for (const { name, type, checked, value } of $("fields").querySelectorAll("input")) {
    const given = { checkbox: checked, number: value ? Number(value) : null, text: value.split(/[\s,]+/).filter(Boolean) }[type];
    if (String(given) !== String(settings[name])) changed[name] = typeof settings[name] === "string" ? value : given;
  }
  await change("collections/set", { settings: changed }, "Saved. Every worker applies it now.");
  await showSettings();
}

function showSession(signedIn) {
  $("sign-in").hidden = signedIn;
  $("panels").hidden = $("session").hidden = !signedIn;
}

async function start() {
  offset = 0;
  await showSettings();
  showSession(true);
  say("");
  await refresh();
}

function signOut() {
  sessionStorage.removeItem(TOKEN);
  showSession(false);
}

$("sign-in").onsubmit = reporting(() => {
  sessionStorage.setItem(TOKEN, $("token").value.trim());
  $("token").value = "";
  return start();
});
$("sign-out").onclick = signOut;
$("collection").onchange = reporting(start);
$("search").oninput = $("view").onchange = reporting(() => showSentences(0));
$("previous").onclick = reporting(() => showSentences(Math.max(offset - PAGE, 0)));
$("next").onclick = reporting(() => showSentences(offset + PAGE));
$("prefix").oninput = reporting(showTried);
$("settings").onsubmit = reporting(saveSettings);
$("add-block").onsubmit = reporting(async () => {
  const text = $("block-text").value;
  await change("block", { text, exact: $("block-exact").checked }, `Blocked “${text}”.`);
  $("add-block").reset();
});

if (sessionStorage.getItem(TOKEN)) reporting(start)();
