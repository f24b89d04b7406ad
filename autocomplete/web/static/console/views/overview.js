/** Totals, and the reports on what people search for. */

/** @import { Child, Column, Insight, Searched, Sentence } from "../types" */
/** @import { Page } from "../page.js" */

import { element } from "../../box/dom.js";
import { card, field, hint, table, usersText } from "../controls.js";
import { number } from "../format.js";
import { rememberedSelect } from "../lists.js";
import { daysFrom, plot } from "../plots.js";

const PERIODS = { 7: "The last 7 days", 30: "The last 30 days", 90: "The last 90 days" };
const TOTALS_EVERY_MS = 30000;
const REPORT_ROWS = 10;
/** How many days of statistics the service keeps. */
const DAYS_KEPT = 90;

/** @param {[Child, string][]} all Each with its label and its value. */
function figures(all) {
  const pairs = all.map(([label, value]) =>
    element("div", {}, element("dt", {}, label), element("dd", {}, value)),
  );
  return element("dl", { class: "figures" }, ...pairs);
}

/**
 * Returns the collection's totals, with links to the views that list them.
 * @param {Page} page
 */
async function totals(page) {
  const stats = await page.read("stats");
  return [
    figures([
      [page.link(page.isCatalogue ? "Items" : "Sentences", "sentences"), number(stats.sentences)],
      [page.link("Waiting", "review"), number(stats.below_threshold)],
      [page.link("Pins", "rules", { tab: "pins" }), number(stats.pinned)],
      [page.link("Blocks", "rules"), number(stats.blocks)],
      [page.isCatalogue ? "Picks" : "Searches learned", number(stats.learned)],
      ["Counts imported", number(stats.seeded)],
    ]),
  ];
}

/**
 * Returns a card for each list of searches in the report.
 * @param {Page} page
 * @param {Insight} insight
 */
function lists(page, insight) {
  /** @type {Column<Searched>} */
  const search = { title: "Search", cell: ({ text }) => usersText(text) };
  /** @type {Column<Searched>} */
  const times = { title: "Times", cell: ({ count }) => number(count), kind: "number" };
  /** @type {Column<Searched>} */
  const before = { title: "Before", cell: (each) => number(each.before), kind: "number" };
  /** @type {Column<Searched>} */
  const typed = { title: "Typed", cell: ({ text }) => page.link(text, "try", { q: text }) };
  /** @type {[string, string, Searched[], Column<Searched>[]][]} */
  const reports = [
    ["Most searched", "In this period.", insight.top, [search, times]],
    ["Rising", "Against as many days before it.", insight.rising, [search, before, times]],
    ["No suggestion", "People typed this, and got no help.", insight.unanswered, [typed, times]],
  ];
  const tooLong = `Only ${DAYS_KEPT} days are kept, so choose a shorter period to see this.`;
  return reports.map(([title, about, rows, columns]) => {
    if (title === "Rising" && 2 * insight.days.length > DAYS_KEPT)
      return card(title, hint(tooLong));
    return card(title, hint(about), rows.length ? table(columns, rows) : hint("None."));
  });
}

/**
 * Returns the most frequent of the searches that return no results now. They belong to no period.
 * @param {Page} page
 */
async function withoutResults(page) {
  const { sentences } = await page.read("sentences", { only: "no_results", limit: REPORT_ROWS });
  /** @type {Column<Sentence>[]} */
  const columns = [
    { title: "Search", cell: ({ text }) => usersText(text) },
    { title: "Count of all time", cell: ({ count }) => number(count), kind: "number" },
  ];
  const about = hint("Your site has no results for these now.");
  return sentences.length ? [card("Finds nothing", about, table(columns, sentences))] : [];
}

/**
 * Returns the charts and the lists for the last so many days.
 * @param {Page} page
 * @param {string} days
 */
async function reports(page, days) {
  const [insight, stats] = await Promise.all([
    page.read("insight", { days, limit: REPORT_ROWS }),
    page.read("stats"),
  ]);
  const period = daysFrom(insight.first_day, insight.last_day);
  const searches = period.map((day) => {
    const found = insight.days.find((each) => each.day === day);
    return { day, whole: found?.searches ?? 0, part: found?.picked ?? 0 };
  });
  const commits = period.map((day) => ({ day, whole: stats.commits_per_day[day] ?? 0 }));
  const share = insight.picked_share;
  const help = figures([
    ["Searches measured", number(insight.searches)],
    ["From a suggestion", share === null ? "–" : `${Math.round(100 * share)}%`],
    ["Keys saved", number(insight.keystrokes_saved)],
  ]);
  const scope = page.settings.insight
    ? "Of all searches."
    : "Of searches from a search box; see Settings.";
  const learned = figures([
    ["Commits in this period", number(commits.reduce((sum, { whole }) => sum + whole, 0))],
  ]);
  const aboutCommits = "A back end's commit may count several searches. Imports are left out.";
  const cards = [
    card("How much suggestions help", hint(scope), help, plot(searches, "Measured", "Suggested")),
    card("Learning", hint(aboutCommits), learned, plot(commits, "Commits")),
    ...lists(page, insight),
  ];
  return [element("div", { class: "columns" }, ...cards)];
}

/**
 * Returns a sentence that says who gets the collection's suggestions.
 * @param {Page} page
 */
function audience({ collection, settings }) {
  if (settings.private) return "It is private, and answers only those with a token.";
  if (settings.private === false || collection === "default") {
    return "It is published, so anybody can get its suggestions.";
  }
  return "It is not published, and answers only the server's own machine and those with a token.";
}

/** @param {Page} page */
export function overview(page) {
  const sums = page.panel(() => totals(page));
  const timer = setInterval(() => document.hidden || sums.load(), TOTALS_EVERY_MS);
  page.signal.addEventListener("abort", () => clearInterval(timer));
  const period = rememberedSelect(page, "days", PERIODS, () => panel.load());
  const panel = page.panel(() => reports(page, period.value));
  return [
    card("Now", sums.node, hint(`${audience(page)} `, page.link("Change that", "settings"))),
    page.isCatalogue ? "" : page.panel(() => withoutResults(page)).node,
    element("div", { class: "row" }, field("Period", period)),
    panel.node,
  ];
}
