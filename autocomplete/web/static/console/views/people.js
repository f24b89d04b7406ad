/**
 * Finding and erasing one person. Their id stays out of the address, and so out of the browser's
 * history.
 */

/** @import { Child, Leftover, PersonsData } from "../types" */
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

/**
 * @typedef {object} Person
 * @property {string} visitor
 * @property {string} collection
 * @property {Leftover[]} [left] What had to stay when they were erased.
 */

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
  /** @param {PersonsData["audit"][number]} entry */
  const quote = ({ at, detail }) => [usersText(String(detail.text ?? "")), hint(moment(at))];
  const more = sentences.length - MAX_ROWS;
  return [
    element("h3", {}, `In ${collection}`),
    sentences.length ? added : "",
    more > 0 ? hint(`And ${number(more)} more, which are in the download.`) : "",
    recent.length ? latest : "",
    audit.length ? table([{ title: "Linked to them by the audit trail", cell: quote }], audit) : "",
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
    body: { visitor: person.visitor, collection: person.collection },
    inSteps: true,
    done: ({ changed, left }) => {
      person.left = left;
      const remark = left.length ? " Some of their texts had to stay, as listed." : "";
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
  const { visitor, collection, left = [] } = person;
  const { collections: held } = await page.read("visitor-data", { visitor, collection });
  const save = () => saveFile(new Blob([JSON.stringify(held, null, 2)]), "visitor-data.json");
  const actions = row(
    held.length ? button("Download their data", save) : "",
    button("Erase this person", () => erase(page, person), { look: "danger" }),
  );
  const unlinked = hint(
    "A text of theirs may still be stored without a link to them. Look for it under ",
    page.link("Sentences", "sentences"),
    ".",
  );
  const staying = table(
    [
      { title: "Stays until you remove it", cell: ({ text }) => usersText(text) },
      { title: "Where", cell: (each) => `${each.kind} in ${each.collection}` },
    ],
    left,
  );
  const verdict = held.length ? "On record for" : "No record is linked to";
  return [
    element("p", { class: "verdict" }, `${verdict} ${quoted(visitor)}`),
    left.length ? staying : "",
    held.length ? "" : unlinked,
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
