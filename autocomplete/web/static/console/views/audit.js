/** The audit trail, which says who changed what and when. */

/** @import { AuditEntry, Block, Column, RuleChange } from "../types" */
/** @import { Page } from "../page.js" */

import { element } from "../../box/dom.js";
import { card, hint, paragraph, table, usersText } from "../controls.js";
import { counted, inWords, moment, ruleChange } from "../format.js";
import { PAGE_SIZE, paged } from "../lists.js";
import { settingLabel } from "../settings.js";

const MOST_LISTED = 10;

/** @param {string} name A name in the service's own spelling, such as "set_count". */
const capitalized = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

/**
 * Returns a line for each value that was replaced.
 * @param {unknown} before
 * @param {unknown} after
 */
function replacements(before, after) {
  if (Array.isArray(before) && Array.isArray(after)) {
    return [
      ...before.map((group) => `Removed: ${inWords(group)}`),
      ...after.map((group) => `Added: ${inWords(group)}`),
    ];
  }
  const [old, now] = /** @type {Record<string, unknown>[]} */ ([before ?? {}, after ?? {}]);
  return Object.keys({ ...old, ...now }).map((key) => {
    const values = `${before ? `${inWords(old[key])} → ` : ""}${inWords(now[key])}`;
    return `${settingLabel(key) ?? capitalized(key)}: ${values}`;
  });
}

/**
 * Returns what an entry records, in lines.
 * @param {AuditEntry} entry
 */
function details({ detail }) {
  const { text, erased, before, after, blocks = [], changes = [], undo: _, ...others } = detail;
  const lines = [
    ...(text ? [inWords(text)] : []),
    ...(erased ? ["Its text is erased."] : []),
    .../** @type {Block[]} */ (blocks).map(
      ({ text, exact }) => `${inWords(text)}${exact ? ", only exactly this" : ""}`,
    ),
    .../** @type {RuleChange[]} */ (changes).map(ruleChange),
    ...replacements(null, others),
    ...replacements(before, after),
  ].map((line) => hint(line));
  const more = lines.slice(MOST_LISTED);
  if (more.length < 2) return lines;
  const summary = element("summary", {}, `And ${more.length} more`);
  return [...lines.slice(0, MOST_LISTED), element("details", {}, summary, ...more)];
}

/** @type {Column<AuditEntry>[]} */
const COLUMNS = [
  {
    title: "Who and when",
    cell: ({ actor, via, at }) => [
      usersText(actor),
      hint(`${moment(at)}, by ${via.replaceAll("_", " ")}`),
    ],
  },
  {
    title: "What",
    cell: (entry) => [
      paragraph(entry.detail.undo ? "Undo an import" : capitalized(entry.action)),
      ...details(entry),
    ],
  },
];

/** @param {Page} page */
export function audit(page) {
  /** @type {(search: string, offset: number) => Promise<{ items: AuditEntry[], hasMore: boolean }>} */
  const slice = async (_, offset) => {
    const { entries } = await page.read("audit", { offset, limit: PAGE_SIZE + 1 });
    return { items: entries.slice(0, PAGE_SIZE), hasMore: entries.length > PAGE_SIZE };
  };
  const list = paged(page, {
    slice,
    keyOf: (entry) => JSON.stringify(entry),
    show: (entries) => [table(COLUMNS, entries)],
    none: "Nothing has been changed.",
  });
  const days = counted(Number(page.settings.audit_days), "day");
  return [
    card("Audit trail", hint(`These are the admins' changes of the last ${days}.`), list.node),
  ];
}
