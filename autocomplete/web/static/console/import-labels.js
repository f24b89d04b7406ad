/** The labels of the import form, which also replace the names of flags in messages. */

/** @type {Record<string, string>} The labels, by the name of the option. */
export const IMPORT_LABELS = {
  text_column: "Column with the text",
  count_column: "Column with the count",
  tag_columns: "Columns with tags",
  data_columns: "Columns to attach",
  date_column: "Column with the date",
  results_column: "Column with the number of results",
  id_column: "Column with the id",
  keyword_columns: "Columns with keywords",
  base_url: "Address of the shop",
  sheet: "Sheet",
  encoding: "Encoding",
  tags: "Tags for every row",
  source: "Source to replace",
  skip_bad_rows: "Skip rows that cannot be read",
  learned: "Treat the rows as visitors' searches",
  again: "Add it even if it was imported before",
  hide_sold_out: "Hide sold-out products",
  replace: "Remove the items that the file lacks",
  force: "Allow removing over half of what is there",
};
