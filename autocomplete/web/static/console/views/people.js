/**
 * Finding and erasing one person. Their id stays out of the address, and so out of the browser's
 * history.
 */

/** @import { Child, PersonsData } from "../types" */
/** @import { Page } from "../page.js" */

import { element } from "../../box/dom.js";
import {
  button,
  card,
  field,
  form,
  hint,
  input,
  row,
  saveFile,
  select,
  table,
  usersText,
} from "../controls.js";
import { confirmed } from "../dialogs.js";
import { counted, moment, number, quoted } from "../format.js";

const MAX_ROWS = 100;

/** @typedef {{ visitor: string, collection: string }} Person */

/**
 * Returns the tables of what one collection stores about a person.
 * @param {PersonsData} data
 * @returns {Child[]}
 */
function records({ collection, sentences, recent, audit }) {
  const added = table(
    [
      {
        title: "Searched for",
        cell: ({ text, used_at }) => [usersText(text), hint(moment(used_at))],
      },
      { title: "Times", cell: ({ count }) => number(count), kind: "number" },
    ],
    sentences.slice(0, MAX_ROWS),
  );
  const latest = table(
    [{ title: "Their recent searches", cell: ({ text }) => usersText(text) }],
    recent,
  );
  const more = sentences.length - MAX_ROWS;
  return [
    element("h3", {}, `In ${collection}`),
    sentences.length ? added : "",
    more > 0 ? hint(`And ${number(more)} more, which are in the download.`) : "",
    recent.length ? latest : "",
    audit.length ? hint(`The audit trail links them to ${counted(audit.length, "change")}.`) : "",
  ];
}

/**
 * Erases a person's records, once the moderator has confirmed it.
 * @param {Page} page
 * @param {Person} person
 */
async function erase(page, person) {
  const where = person.collection === "*" ? "every collection" : person.collection;
  const effect = `Their searches are taken back from the counts, and their record in ${where} is erased for good.`;
  const question = {
    title: `Erase ${quoted(person.visitor)}?`,
    content: [element("p", {}, effect)],
    yes: "Erase",
  };
  if (!(await confirmed(question, page.signal))) return;
  await page.change({
    doing: `Erasing ${quoted(person.visitor)}`,
    path: "forget",
    body: person,
    inSteps: true,
    done: ({ changed, left }) => {
      const stays = left.map(
        (each) => `the ${each.kind} ${quoted(each.text)} in ${each.collection}`,
      );
      const remark = stays.length ? ` These stay until you remove them: ${stays.join(", ")}.` : "";
      return `Their record is gone. That changed ${counted(changed, "sentence")}.${remark}`;
    },
  });
}

/**
 * Returns what is on record for a person, with buttons to download and to erase it.
 * @param {Page} page
 * @param {Person} person
 */
async function found(page, person) {
  const { collections: held } = await page.read("visitor-data", person);
  if (!held.length)
    return [element("p", {}, `Nothing is on record for ${quoted(person.visitor)}.`)];
  const save = () => saveFile(new Blob([JSON.stringify(held, null, 2)]), "visitor-data.json");
  const actions = row(
    button("Download their data", save),
    button("Erase this person", () => erase(page, person), { look: "danger" }),
  );
  return [
    element("p", { class: "verdict" }, `On record for ${quoted(person.visitor)}`),
    actions,
    ...held.flatMap(records),
  ];
}

/** @param {Page} page */
export function people(page) {
  /** @type {Person | undefined} */
  let person;
  const panel = page.panel(async () => (person ? found(page, person) : []));
  panel.node.setAttribute("aria-live", "polite");
  const who = input({ required: "" });
  const where = select({ one: "This collection", every: "Every collection" });
  const find = () => {
    person = {
      visitor: who.value.trim(),
      collection: where.value === "one" ? page.collection : "*",
    };
    panel.load();
  };
  const about = hint(
    "People are on record only while the guard or a setting needs to tell them apart, and for ",
    `${counted(Number(page.settings.visitor_days), "day")}.`,
  );
  const fields = [field("User id or IP address", who), field("Look in", where)];
  return [card("Find a person", about, form("Find", find, fields, "inline"), panel.node)];
}
