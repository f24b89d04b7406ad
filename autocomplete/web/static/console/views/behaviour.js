/** The Behaviour tab: a form for the collection's settings, built from their declarations. */

/** @import { Setting, Settings } from "../types" */
/** @import { Page } from "../page.js" */

import { element } from "../../box/dom.js";
import { card, checkbox, field, form, hint, input, select } from "../controls.js";
import { confirmed } from "../dialogs.js";
import { counted, items } from "../format.js";
import { say } from "../notices.js";
import { Panel } from "../panel.js";
import { declaredSettings, loadSettings } from "../settings.js";

const ONLY_FOR_SEARCHES = [
  "merge_similar",
  "phrases_from",
  "min_count",
  "ignore_personal_data",
  "retention_days",
  "max_sentences",
];

/**
 * Returns the control for one setting, and a function that reads its value.
 * @param {Setting} setting
 * @param {Settings[string]} value
 * @returns {{ node: HTMLElement, read: () => Settings[string] }}
 */
function controlFor({ label, hint: about, control: kind, options = {}, limits }, value) {
  const labelled = (/** @type {HTMLElement} */ control) => field(label, control, about);
  if (kind === "switch") {
    const box = checkbox(Boolean(value));
    return { node: labelled(box), read: () => box.checked };
  }
  if (kind === "choice") {
    const menu = select(options, String(value));
    return { node: labelled(menu), read: () => menu.value };
  }
  const listed = Array.isArray(value) ? value : [];
  if (kind === "choices") {
    const boxes = Object.keys(options).map((each) =>
      checkbox(listed.includes(each), { value: each }),
    );
    const fields = boxes.map((box) => field(options[box.value], box));
    const node = element("fieldset", {}, element("legend", {}, label), ...fields, hint(about));
    return { node, read: () => boxes.filter((box) => box.checked).map((box) => box.value) };
  }
  if (kind === "list") {
    const line = input({ value: listed.join(", ") });
    return { node: labelled(line), read: () => items(line.value.replaceAll(" ", ",")) };
  }
  if (kind === "text") {
    const line = input({ value: String(value ?? "") });
    return { node: labelled(line), read: () => line.value || (value === "" ? "" : null) };
  }
  const line = input({ type: "number", value: String(value ?? ""), ...limits });
  line.required = kind === "number";
  return { node: labelled(line), read: () => (line.value ? Number(line.value) : null) };
}

/**
 * Returns a warning for each thing that these changes would delete for good, hide or reveal.
 * @param {Settings} changed
 * @param {Settings} before
 * @param {number} stored How many sentences there are.
 */
function warnings(changed, before, stored) {
  /** @param {string} name */
  const isLowered = (name) =>
    typeof changed[name] === "number" && changed[name] < Number(before[name] ?? Infinity);
  /** @param {string} name */
  const isRaised = (name) => Number(changed[name]) > Number(before[name]);
  const excess = stored - Number(changed.max_sentences);
  const days = (/** @type {string} */ name) => counted(Number(changed[name]), "day");
  return [
    isLowered("max_sentences") &&
      excess > 0 &&
      `Up to ${counted(excess, "learned sentence")} will be deleted for good, the least used first.`,
    isLowered("retention_days") &&
      `Learned sentences that nobody has used for ${days("retention_days")} will be deleted for good.`,
    isLowered("visitor_days") &&
      `Records of who searched will be erased for good after ${days("visitor_days")}, old ones too.`,
    isLowered("user_history") &&
      "Users' recent searches beyond that number will be erased for good.",
    (isRaised("min_visitors") || isRaised("min_count")) &&
      "Learned sentences below the new threshold will be hidden, and wait in Review.",
    changed.private === false && "Anybody will be able to read this collection's suggestions.",
    changed.private === true && "Search boxes without a token will get no suggestions.",
  ].filter((each) => typeof each === "string");
}

/**
 * Saves the changed settings, after asking if there is anything to warn of.
 * @param {Page} page
 * @param {Settings} changed Only these are sent, so that another admin's changes stay.
 */
async function save(page, changed) {
  if (!Object.keys(changed).length) return say("You have changed nothing.", "landed");
  if (String(changed.matches) === "") return say("Choose a way to find a sentence.", "failed");
  const stats = await page.attempt("Checking", () => page.read("stats"));
  if (!stats) return;
  const content = warnings(changed, page.settings, stats.sentences).map((each) =>
    element("p", {}, each),
  );
  const question = { title: `Change the settings of ${page.collection}?`, content, yes: "Save" };
  if (content.length && !(await confirmed(question, page.signal))) return;
  const change = {
    doing: "Changing the settings",
    path: "collections/set",
    body: { settings: changed },
    done: () => "Saved the settings.",
  };
  await page.change(change, () => Object.assign(page.settings, changed));
}

/**
 * Returns the setting as a catalogue has it, or none if it has no effect there.
 * @param {Setting} setting
 */
function forItems(setting) {
  const { tail: _, ...options } = setting.options ?? {};
  return ONLY_FOR_SEARCHES.includes(setting.name) ? [] : [{ ...setting, options }];
}

/**
 * Returns the form, with a card for each group of settings.
 * @param {Page} page
 */
function settingsForm(page) {
  /** @type {Map<string, () => Settings[string]>} */
  const readers = new Map();
  // During an upgrade, the worker that described the settings may know more of them.
  const known = declaredSettings().filter(({ name }) => name in page.settings);
  const settings = page.isCatalogue ? known.flatMap(forItems) : known;
  const groups = new Set(settings.map(({ group }) => group));
  const cards = [...groups].map((title) => {
    const members = settings.filter(({ group }) => group === title);
    const nodes = members.map((setting) => {
      const { node, read } = controlFor(setting, page.settings[setting.name]);
      node.dataset.setting = setting.name;
      readers.set(setting.name, read);
      return node;
    });
    return card(title, ...nodes);
  });
  const submit = () => {
    const now = [...readers].map(([name, read]) => ({ name, value: read() }));
    const changed = now.filter(({ name, value }) => String(value) !== String(page.settings[name]));
    save(page, Object.fromEntries(changed.map(({ name, value }) => [name, value])));
  };
  return [form("Save settings", submit, [element("div", { class: "masonry" }, ...cards)])];
}

/**
 * Returns the tab. If the settings' declarations could not be read before, it tries again, in a
 * panel that reports a failure.
 * @param {Page} page
 */
export function behaviour(page) {
  if (declaredSettings().length) return settingsForm(page);
  const retry = async () => {
    await loadSettings(page.signal);
    return settingsForm(page);
  };
  return [new Panel(retry, page.signal).node];
}
