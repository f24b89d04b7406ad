/** A collection's settings, in a moderator's words. */

/** @import { Setting } from "./types" */

const WHOLE = { min: "1", step: "1" };
const DAYS = { min: "0.001", max: "36500", step: "any" };

/** @type {Record<string, Setting[]>} */
export const SETTING_GROUPS = {
  Suggesting: [
    {
      name: "enabled",
      label: "Show suggestions",
      hint: "When this is off, searches are still learned.",
      control: "switch",
    },
    {
      name: "matches",
      label: "Find a sentence by",
      hint: "Each further way takes more memory.",
      control: "choices",
      options: {
        prefix: "Its start: “oak d” finds “oak desk”",
        word: "Any of its words: “desk” finds “oak desk”",
        typo: "A typo: “oka d” finds “oak desk”",
        tail: "A known ending: “red oak d” gives “red oak desk”",
      },
    },
    {
      name: "ranking",
      label: "Order of suggestions",
      hint: "Best overall weighs a count against the length and the closeness of the match.",
      control: "choice",
      options: { count: "Most searched first", relevance: "Best overall first" },
    },
    {
      name: "half_life_days",
      label: "Days until a search counts half",
      hint: "Lets new trends overtake old ones. Leave it empty, and searches never fade.",
      control: "optional number",
      limits: DAYS,
    },
    {
      name: "merge_similar",
      label: "Merge look-alikes",
      hint: "“desk lamp” and “desk lamps” take one place in the list.",
      control: "switch",
    },
    {
      name: "languages",
      label: "Languages",
      hint: "Two-letter codes, such as en, de. They give word forms and keyboard layouts.",
      control: "list",
    },
  ],
  "Guarding against abuse": [
    {
      name: "min_visitors",
      label: "People needed",
      hint: "A new sentence waits in Review until so many different people have searched for it.",
      control: "number",
      limits: WHOLE,
    },
    {
      name: "min_count",
      label: "Searches needed",
      hint: "It also waits until it has been searched for so many times.",
      control: "number",
      limits: WHOLE,
    },
    {
      name: "max_per_visitor",
      label: "Most that one person adds",
      hint: "Further searches of theirs for that sentence do not count. Empty means no limit.",
      control: "optional number",
      limits: WHOLE,
    },
    {
      name: "block_variants",
      label: "Block disguises too",
      hint: "The block “frak” then also hides “fraks”, “fr4k” and “f.r.a.k”.",
      control: "switch",
    },
  ],
  Privacy: [
    {
      name: "private",
      label: "Private collection",
      hint: "Only a search box with a token gets suggestions.",
      control: "switch",
    },
    {
      name: "show_counts",
      label: "Reveal counts",
      hint: "Whoever gets a suggestion can see how often it was searched for.",
      control: "switch",
    },
    {
      name: "ignore_personal_data",
      label: "Ignore personal data",
      hint: "Never learn a search that holds an e-mail address, a phone number or a card number.",
      control: "switch",
    },
    {
      name: "user_history",
      label: "Recent searches kept for each user",
      hint: "Only for signed-in users, who alone see theirs. 0 keeps none.",
      control: "number",
      limits: { min: "0", max: "100", step: "1" },
    },
    {
      name: "visitor_days",
      label: "Days to remember who searched",
      hint: "After that, a search stays counted, but cannot be traced to a person.",
      control: "number",
      limits: DAYS,
    },
  ],
  Keeping: [
    {
      name: "retention_days",
      label: "Days until an unused sentence is deleted",
      hint: "Imported, added and pinned sentences stay. Empty means never.",
      control: "optional number",
      limits: DAYS,
    },
    {
      name: "max_sentences",
      label: "Most sentences to keep",
      hint: "Beyond that, the least used learned ones are deleted. Empty means no limit.",
      control: "optional number",
      limits: WHOLE,
    },
    {
      name: "insight",
      label: "Report on all searches",
      hint: "Otherwise the Overview reports only on those from a search box.",
      control: "switch",
    },
  ],
};

export const SETTINGS = Object.values(SETTING_GROUPS).flat();

/** @type {Record<string, string>} The import form's labels, by the name of the option. */
export const IMPORT_LABELS = {
  text_column: "Column with the text",
  count_column: "Column with the count",
  tag_columns: "Columns with tags",
  data_columns: "Columns to attach",
  date_column: "Column with the date",
  results_column: "Column with the number of results",
  sheet: "Sheet",
  encoding: "Encoding",
  tags: "Tags for every row",
  source: "Catalogue to replace",
  skip_bad_rows: "Skip rows that cannot be read",
  learned: "Treat the rows as visitors' searches",
  again: "Add it even if it was imported before",
  force: "Allow removing most of the catalogue",
};
