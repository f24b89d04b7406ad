/** The lists of a collection's imports and sources, each of which can be taken back. */

/** @import { Column, Import } from "../types" */
/** @import { Page } from "../page.js" */

import { button, card, hint, paragraph, table, usersText } from "../controls.js";
import { confirmed } from "../dialogs.js";
import { counted, moment, number, quoted } from "../format.js";
import { PAGE_SIZE, paged } from "../lists.js";
import { losses } from "../previews.js";

/**
 * Takes back the counts of an import, once the moderator has confirmed it.
 * @param {Page} page
 * @param {Import} earlier
 */
async function takeBack(page, { id, file }) {
  const [name, body] = [quoted(file), { id }];
  const seen = await page.attempt(`Looking for ${name}`, () => page.dryRun("undo-import", body));
  if (!seen) return;
  const rows = counted(seen.taken_back, "row");
  const content = [
    paragraph(
      `This takes back the counts of ${rows}. A sentence without any other count is deleted.`,
    ),
    ...seen.notes.map((note) => hint(note)),
  ];
  const question = { title: `Take back the import of ${name}?`, content, yes: "Take back" };
  if (!(await confirmed(question, page.signal))) return;
  await page.change({
    doing: `Taking back ${name}`,
    path: "undo-import",
    body,
    plan: seen.plan,
    inSteps: true,
    done: ({ taken_back }) => `Took back the counts of ${counted(taken_back, "row")}.`,
  });
}

/**
 * Takes back the newest import of the file with this name.
 * @param {Page} page
 * @param {string} name
 */
export async function takeBackLatest(page, name) {
  const found = await page.attempt("Reading the imports", () => page.read("imports"));
  const latest = found?.imports.find(({ file }) => file === name);
  if (latest) await takeBack(page, latest);
  else if (found) page.noticeGone(`The import of ${quoted(name)} has been taken back already.`);
}

/**
 * Returns the list of the imports that can be taken back.
 * @param {Page} page
 */
function importList(page) {
  /** @type {(search: string, from: number) => Promise<{ items: Import[], hasMore: boolean }>} */
  const slice = async (_, from) => {
    const { imports } = await page.read("imports");
    const end = from + PAGE_SIZE;
    return { items: imports.slice(from, end), hasMore: end < imports.length };
  };
  /** @type {Column<Import>[]} */
  const columns = [
    { title: "File", cell: (each) => [usersText(each.file), hint(moment(each.imported_at))] },
    { title: "Rows", cell: ({ rows }) => number(rows), kind: "number" },
    {
      title: "Actions",
      kind: "actions",
      cell: (each) => button("Take back", () => takeBack(page, each), { about: each.file }),
    },
  ];
  return paged(page, {
    slice,
    keyOf: ({ id }) => id,
    show: (all, isGone) => [table(columns, all, isGone)],
    none: "None in the last 30 days, during which an import can be taken back.",
  });
}

/**
 * @param {Page} page
 * @param {{ name: string, sentences: number }} source
 */
async function removeSource(page, { name, sentences }) {
  const looking = `Looking for what removing ${quoted(name)} deletes`;
  const seen = await page.attempt(looking, () => page.dryRun("remove-source", { name }));
  if (!seen) return;
  const effect = paragraph(`This takes back its counts of ${counted(sentences, "sentence")}.`);
  const content = [effect, ...losses(page, seen.preview, "sentence")];
  const question = { title: `Remove the source ${quoted(name)}?`, content, yes: "Remove" };
  if (!(await confirmed(question, page.signal))) return;
  await page.change({
    doing: `Removing ${quoted(name)}`,
    path: "remove-source",
    body: { name },
    plan: seen.plan,
    inSteps: true,
    done: ({ changed }) => `Took back its counts of ${counted(changed, "sentence")}.`,
  });
}

/**
 * Returns the table of the collection's sources.
 * @param {Page} page
 */
async function sourceTable(page) {
  const { sources } = await page.read("sources");
  const about = `Name one under Options, and the next file of that name replaces it.`;
  const all = table(
    [
      {
        title: "Name",
        cell: ({ name, replaced_at }) => [usersText(name), hint(moment(replaced_at))],
      },
      { title: "Sentences", cell: ({ sentences }) => number(sentences), kind: "number" },
      {
        title: "Actions",
        kind: "actions",
        cell: (each) => button("Remove", () => removeSource(page, each), { about: each.name }),
      },
    ],
    sources,
  );
  return [sources.length ? all : hint(`None. ${about}`)];
}

/** @param {Page} page */
export function contributions(page) {
  return [
    card("Imports", importList(page).node),
    card("Sources", page.panel(() => sourceTable(page)).node),
  ];
}
