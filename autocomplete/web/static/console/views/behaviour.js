/** The Behaviour tab: a form for the collection's settings, built from their declarations. */

/** @import { Setting, Settings } from "../types" */
/** @import { Page } from "../page.js" */

import { element } from "../../box/dom.js";
import { goTo } from "../address.js";
import {
  button,
  card,
  checkbox,
  field,
  form,
  hint,
  input,
  paragraph,
  select,
} from "../controls.js";
import { confirmed } from "../dialogs.js";
import { Draft } from "../drafts.js";
import { items } from "../format.js";
import { say } from "../notices.js";
import { Panel } from "../panel.js";
import { losses } from "../previews.js";
import { declaredSettings, loadSettings, settingLabel } from "../settings.js";

const ONLY_FOR_SEARCHES = [
  "merge_similar",
  "phrases_from",
  "guard",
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
  if (kind === "optional switch") {
    const menu = select(options, String(value));
    return { node: labelled(menu), read: () => JSON.parse(menu.value) };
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
 * Returns a warning if these changes keep search boxes from getting suggestions.
 * @param {Settings} changed
 */
function closings(changed) {
  return [
    changed.private === null && "Unless this is the collection “default”, it will not be public.",
    changed.private === true && "Search boxes without a token will get no suggestions.",
  ].filter((each) => each !== false);
}

/**
 * Saves the changed settings, after asking if there is anything to warn of.
 * @param {Page} page
 * @param {Settings} changed Only these are sent, so that another admin's changes stay.
 * @returns {Promise<boolean | void>} Whether it landed, if it was sent.
 */
async function save(page, changed) {
  if (!Object.keys(changed).length) return say("You have changed nothing.", "landed");
  if (String(changed.matches) === "") return say("Choose a way to find a sentence.", "failed");
  const body = { settings: changed };
  const seen = await page.attempt("Checking", () => page.dryRun("collections/set", body), body);
  if (!seen) return;
  const warnings = [...seen.preview.side_effects, ...closings(changed)];
  const content = [...losses(page, seen.preview), ...warnings.map((each) => paragraph(each))];
  const question = { title: `Change the settings of ${page.collection}?`, content, yes: "Save" };
  if (content.length && !(await confirmed(question, page.signal))) return;
  const done = () => "Saved the settings.";
  const change = { doing: "Changing the settings", path: "collections/set", body, done };
  return page.change({ ...change, plan: seen.plan });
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
  const declared = declaredSettings();
  const settings = page.isCatalogue ? declared.flatMap(forItems) : declared;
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
  /** The settings whose stored value is not known, since a save of them has not been confirmed. */
  const inDoubt = new Set();
  /** @returns {Settings} */
  const changed = () => {
    const now = [...readers].map(([name, read]) => /** @type {const} */ ([name, read()]));
    return Object.fromEntries(
      now.filter(
        ([name, value]) => inDoubt.has(name) || String(value) !== String(page.settings[name]),
      ),
    );
  };
  const unsaved = hint();
  const showUnsaved = () => {
    const labels = Object.keys(changed()).map(settingLabel);
    unsaved.textContent = labels.length ? `Still to be saved: ${labels.join(", ")}.` : "";
    discard.hidden = !labels.length;
  };
  const submit = async () => {
    const [sent, values] = [changed(), draft.values()];
    const added = Object.keys(sent).filter((name) => !inDoubt.has(name));
    for (const name of added) inDoubt.add(name);
    const hasLanded = await save(page, sent);
    if (hasLanded) {
      Object.assign(page.settings, sent);
      draft.saved(values);
    }
    if (hasLanded !== false)
      for (const name of hasLanded ? Object.keys(sent) : added) inDoubt.delete(name);
    showUnsaved();
  };
  const discard = button("Discard", () => {
    draft.discard();
    goTo(page.address); // Reading the settings again also ends any doubt about them.
  });
  const node = form("Save settings", submit, [element("div", { class: "masonry" }, ...cards)]);
  const draft = new Draft(page, "settings", node);
  node.lastElementChild?.append(discard, unsaved);
  node.addEventListener("input", showUnsaved);
  showUnsaved();
  return [node];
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
