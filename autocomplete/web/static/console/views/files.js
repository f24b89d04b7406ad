/** Import with a preview, and export. */

/** @import { Child, ImportReport } from "../types" */
/** @import { Page } from "../page.js" */

import { element } from "../../box/dom.js";
import {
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
import { Draft } from "../drafts.js";
import { counted, items, number, quoted, withLabels } from "../format.js";
import { IMPORT_LABELS } from "../import-labels.js";
import { say } from "../notices.js";
import { download } from "../service.js";
import { contributions, takeBackLatest } from "./contributions.js";

/** A request may have 16 MiB, and base64 adds a third. */
const MAX_MEGABYTES = 12;
const SWITCHES = ["skip_bad_rows", "learned", "again", "force", "hide_sold_out", "replace"];
const LISTS = ["tag_columns", "data_columns", "keyword_columns", "tags"];
const ONLY_FOR_ITEMS = ["id_column", "keyword_columns", "base_url", "hide_sold_out", "replace"];
const ONLY_FOR_SEARCHES = ["date_column", "results_column", "source", "learned", "again"];
/** @type {Record<string, { label: string, ending: string, about: string }>} */
const FORMATS = {
  copy: {
    label: "A complete copy, with the rules",
    ending: "copy.jsonl",
    about:
      "Import it into another collection to get the same suggestions there. It leaves out only the records of who searched, the names of sources, and the audit trail.",
  },
  jsonl: {
    label: "JSON Lines, without the rules",
    ending: "jsonl",
    about:
      "It has counts, tags, data and pins, but no blocks, allowed words, synonyms or settings. Where it is imported, what those hide here may be suggested.",
  },
  csv: {
    label: "CSV, for a spreadsheet",
    ending: "csv",
    about:
      "It is for reading, and leaves out tags, data, pins and all rules. Where it is imported, blocked and unreviewed sentences become public.",
  },
};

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

/** @type {Record<string, string>} */
const WHY_HIDDEN = {
  guard: "the guard waits for three people, or for a count of three if the file names none",
  sensitive: "the guard finds personal data, a link or a secret",
  min_count: "too few searches",
  min_visitors: "too few people",
  block: "blocked",
  no_results: "finding nothing, or marked as hidden",
};

/**
 * Returns what the confirmation of an import shows: its effect, first rows and notes.
 * @param {ImportReport} report
 * @returns {Child[]}
 */
function preview(report) {
  const skipped = Object.entries(report.skipped).map(
    ([why, rows]) => `Left out: ${counted(rows, "row")} (${why}).`,
  );
  const hidden = Object.entries(report.hidden).map(
    ([why, sentences]) => `Not suggested: ${number(sentences)} (${WHY_HIDDEN[why]}).`,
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
    ...[report.warning ?? [], report.side_effects]
      .flat()
      .map((each) => element("p", { class: "error" }, each)),
    report.sample.length ? sample : "",
    ...[...hidden, ...report.notes.map(withLabels), ...skipped].map((note) => hint(note)),
  ];
}

/**
 * Returns the body of a request about the file, or else says why it cannot be sent.
 * @param {File} file
 * @param {object} options
 */
async function upload(file, options) {
  if (file.size > MAX_MEGABYTES * 1e6) {
    return say(
      `The file is over ${MAX_MEGABYTES} MB. Gzip it, or run “autocomplete import”.`,
      "failed",
    );
  }
  const body = { ...options, name: file.name, content: await base64(file) };
  if (file.size && !body.content)
    return say("The file has changed or moved. Choose it again.", "failed");
  return body;
}

/**
 * Returns a warning if the catalogue has items that a feed neither holds nor removes.
 * @param {Page} page
 * @param {ImportReport} report
 */
async function lacking(page, { replaced }) {
  if (!(page.isCatalogue && replaced)) return "";
  const stats = await page.attempt("Counting the items", () => page.read("stats"));
  const others = (stats?.sentences ?? 0) - replaced.changed - replaced.unchanged - replaced.removed;
  const advice = `They stay, unless you choose “${IMPORT_LABELS.replace}” under Options.`;
  const warning = `The file lacks ${counted(others, "item")} of the catalogue. ${advice}`;
  return others > 0 ? element("p", { class: "verdict" }, warning) : "";
}

/**
 * Previews the import of a file, and makes it if the moderator confirms it.
 * @param {Page} page
 * @param {{ name: string }} body
 */
async function importFile(page, body) {
  const seen = await page.attempt(`Reading ${quoted(body.name)}`, () =>
    page.dryRun("import", body),
  );
  if (!seen) return;
  const repeated = `This file is in already. To add it once more, use “${IMPORT_LABELS.again}”.`;
  if (seen.already_imported) return say(repeated, "failed");
  const title = `Import ${quoted(body.name)} into ${page.collection}?`;
  const content = [...preview(seen), await lacking(page, seen)];
  if (!(await confirmed({ title, content, yes: "Import" }, page.signal))) return;
  await page.change({
    doing: `Importing ${quoted(body.name)}`,
    path: "import",
    body,
    plan: seen.plan,
    inSteps: true,
    done: (report) => (report.already_imported ? repeated : `Imported: ${effect(report)}.`),
    undo: (report) =>
      report.replaced || report.already_imported
        ? undefined
        : () => takeBackLatest(page, body.name),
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
  const submit = async () => {
    if (!chooser.files) return;
    const chosen = Object.fromEntries(options.map((each) => [each.name, given(each)]));
    const body = await upload(chooser.files[0], chosen);
    if (body) importFile(page, body);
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
  const node = form("Preview", submit, [field("File", chooser, about), more]);
  new Draft(page, "import", node);
  more.open = options.some(given);
  return card("Import", node);
}

/**
 * Returns the card with the export form.
 * @param {Page} page
 */
function exporter(page) {
  const format = select(
    Object.fromEntries(Object.entries(FORMATS).map(([name, { label }]) => [name, label])),
  );
  const about = hint(FORMATS[format.value].about);
  format.addEventListener("change", () => about.replaceChildren(FORMATS[format.value].about));
  const submit = async () => {
    const name = `${page.collection}.${FORMATS[format.value].ending}`;
    const query = { collection: page.collection, format: format.value };
    const content = await page.attempt("Exporting", () => download("export", query, page.signal));
    if (content) saveFile(content, name);
  };
  const all = hint(`Every format has all ${page.noun}s with their counts, hidden ones too.`);
  return card("Export", all, form("Download", submit, [field("Format", format), about]));
}

/** @param {Page} page */
export function files(page) {
  const cards = [importer(page), exporter(page), ...(page.isCatalogue ? [] : contributions(page))];
  return [element("div", { class: "columns top" }, ...cards)];
}
