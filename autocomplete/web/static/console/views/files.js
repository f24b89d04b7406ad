/** Import with a preview, export, and the sources that imports replace. */

/** @import { Child, ImportReport } from "../types" */
/** @import { Page } from "../page.js" */

import { element } from "../../box/dom.js";
import {
  button,
  card,
  checkbox,
  field,
  form,
  hint,
  input,
  saveFile,
  select,
  table,
  usersText,
} from "../controls.js";
import { confirmed } from "../dialogs.js";
import { counted, items, moment, number, quoted, withLabels } from "../format.js";
import { IMPORT_LABELS } from "../import-labels.js";
import { say } from "../notices.js";
import { download } from "../service.js";

/** A request may have 16 MiB, and base64 adds a third. */
const MAX_MEGABYTES = 12;
const SWITCHES = ["skip_bad_rows", "learned", "again", "force", "hide_sold_out", "replace"];
const LISTS = ["tag_columns", "data_columns", "keyword_columns", "tags"];
const ONLY_FOR_ITEMS = ["id_column", "keyword_columns", "base_url", "hide_sold_out", "replace"];
const ONLY_FOR_SEARCHES = ["date_column", "results_column", "source", "learned", "again"];
const FORMATS = { csv: "CSV, for a spreadsheet", jsonl: "JSON Lines, with every detail" };

/**
 * Resolves to the file's content in base64, or to "" if it cannot be read.
 * @param {File} file
 * @returns {Promise<string>}
 */
function base64(file) {
  const reader = new FileReader();
  reader.readAsDataURL(new Blob([file]));
  return new Promise((resolve) => {
    reader.onloadend = () => resolve(String(reader.result ?? "").replace(/^[^,]*,?/, ""));
  });
}

/**
 * Returns, in words, what an import did or would do.
 * @param {ImportReport} report
 */
function effect({ added, merged, replaced }) {
  if (!replaced)
    return `${counted(added, "new sentence")}, and ${counted(merged, "row")} added to others`;
  const { changed, removed, unchanged } = replaced;
  const joined = replaced.merged ? `, ${number(replaced.merged)} rows merged` : "";
  return `${number(replaced.added)} added, ${number(changed)} changed, ${number(removed)} removed, ${number(unchanged)} as before${joined}`;
}

/**
 * Returns what the confirmation of an import shows: its effect, first rows and notes.
 * @param {ImportReport} report
 * @returns {Child[]}
 */
function preview(report) {
  const skipped = Object.entries(report.skipped).map(
    ([why, rows]) => `Left out: ${counted(rows, "row")} (${why}).`,
  );
  const sample = table(
    [
      { title: "Its first rows", cell: ({ text }) => usersText(text) },
      { title: "Count", cell: ({ count }) => number(count), kind: "number" },
    ],
    report.sample,
  );
  return [
    element("p", { class: "verdict" }, `${effect(report)}.`),
    report.sample.length ? sample : "",
    ...[...report.notes.map(withLabels), ...skipped].map((note) => hint(note)),
  ];
}

/**
 * Previews the import of a file, and makes it if the moderator confirms it.
 * @param {Page} page
 * @param {File} file
 * @param {object} options
 */
async function importFile(page, file, options) {
  if (file.size > MAX_MEGABYTES * 1e6) {
    return say(
      `The file is over ${MAX_MEGABYTES} MB. Gzip it, or run “autocomplete import”.`,
      "failed",
    );
  }
  const body = { ...options, name: file.name, content: await base64(file) };
  if (file.size && !body.content)
    return say("The file has changed or moved. Choose it again.", "failed");
  const seen = await page.attempt(`Reading ${quoted(file.name)}`, () =>
    page.dryRun("import", body),
  );
  if (!seen) return;
  const repeated = `This file is in already. To add it once more, use “${IMPORT_LABELS.again}”.`;
  if (seen.already_imported) return say(repeated, "failed");
  const title = `Import ${quoted(file.name)} into ${page.collection}?`;
  if (!(await confirmed({ title, content: preview(seen), yes: "Import" }, page.signal))) return;
  await page.change({
    doing: `Importing ${quoted(file.name)}`,
    path: "import",
    body,
    inSteps: true,
    done: (report) => (report.already_imported ? repeated : `Imported: ${effect(report)}.`),
  });
}

/**
 * Returns the card with the import form.
 * @param {Page} page
 */
function importer(page) {
  const chooser = element("input", { type: "file", required: "" });
  const unfit = page.isCatalogue ? ONLY_FOR_SEARCHES : ONLY_FOR_ITEMS;
  const fitting = Object.entries(IMPORT_LABELS).filter(([name]) => !unfit.includes(name));
  const options = fitting.map(([name, label]) => {
    const control = SWITCHES.includes(name) ? checkbox(false) : input();
    return { name, control, node: field(label, control) };
  });
  /** @param {{ name: string, control: HTMLInputElement }} option */
  const given = ({ name, control }) => {
    if (SWITCHES.includes(name)) return control.checked;
    return (
      (LISTS.includes(name) && control.value ? items(control.value) : control.value.trim()) ||
      undefined
    );
  };
  const submit = () => {
    const file = chooser.files?.[0];
    if (file)
      importFile(page, file, Object.fromEntries(options.map((each) => [each.name, given(each)])));
  };
  const more = element(
    "details",
    {},
    element("summary", {}, "Options"),
    element("div", { class: "columns" }, ...options.map(({ node }) => node)),
  );
  const about = page.isCatalogue
    ? "A product feed, a shop's export, or a table with the columns id and title."
    : "A spreadsheet, a CSV or JSON file, an analytics export, or one sentence a line.";
  return card("Import", form("Preview", submit, [field("File", chooser, about), more]));
}

/**
 * Returns the card with the export form.
 * @param {Page} page
 */
function exporter(page) {
  const format = select(FORMATS);
  const submit = async () => {
    const name = `${page.collection}.${format.value}`;
    const query = { collection: page.collection, format: format.value };
    const content = await page.attempt("Exporting", () => download("export", query, page.signal));
    if (content) saveFile(content, name);
  };
  const about = hint(`All ${page.noun}s with their counts, hidden ones too.`);
  return card("Export", about, form("Download", submit, [field("Format", format)], "inline"));
}

/**
 * @param {Page} page
 * @param {string} name
 */
async function removeSource(page, name) {
  const content = [element("p", {}, "All that it added is taken back. What was learned stays.")];
  const question = { title: `Remove the source ${quoted(name)}?`, content, yes: "Remove" };
  if (!(await confirmed(question, page.signal))) return;
  await page.change({
    doing: `Removing ${quoted(name)}`,
    path: "remove-source",
    body: { name },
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
        cell: ({ name }) => button("Remove", () => removeSource(page, name), { about: name }),
      },
    ],
    sources,
  );
  return [sources.length ? all : hint(`None. ${about}`)];
}

/** @param {Page} page */
export function files(page) {
  const list = page.isCatalogue ? "" : card("Sources", page.panel(() => sourceTable(page)).node);
  const side = element("div", { class: "stack" }, exporter(page), list);
  return [element("div", { class: "columns top" }, importer(page), side)];
}
