/** The views, by their name in the address. */

/** @import { Child } from "../types" */
/** @import { Page } from "../page.js" */

import { tabs } from "../lists.js";
import { audit } from "./audit.js";
import { behaviour } from "./behaviour.js";
import { collections } from "./collections.js";
import { files } from "./files.js";
import { overview } from "./overview.js";
import { people } from "./people.js";
import { review } from "./review.js";
import { rules } from "./rules.js";
import { sentences } from "./sentences.js";
import { trial } from "./try.js";

/**
 * @param {Page} page
 * @param {string[]} names The collections that the token may see.
 */
function settings(page, names) {
  return tabs(page, {
    behaviour: { title: "Behaviour", content: behaviour },
    files: { title: "Import and export", content: files },
    people: { title: "People", content: people },
    collections: { title: "Collections", content: () => collections(page, names) },
    audit: { title: "Audit trail", content: audit },
  });
}

/** @type {Record<string, { title: string, content: (page: Page, names: string[]) => Child[] }>} */
export const VIEWS = {
  overview: { title: "Overview", content: overview },
  review: { title: "Review", content: review },
  sentences: { title: "Sentences", content: sentences },
  rules: { title: "Rules", content: rules },
  try: { title: "Try", content: trial },
  settings: { title: "Settings", content: settings },
};
