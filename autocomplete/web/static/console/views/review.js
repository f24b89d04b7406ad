/** The Review view: sentences that are waiting, are blocked, or return no results. */

/** @import { Child, Column, Sentence } from "../types" */
/** @import { Page } from "../page.js" */

import { element } from "../../box/dom.js";
import { approve, block, remove, unblockSentence } from "../actions.js";
import { button, card, checkbox, hint, row, table } from "../controls.js";
import { counted, number } from "../format.js";
import { sentenceList, tabs } from "../lists.js";
import { say } from "../notices.js";
import { SENTENCE_COLUMNS } from "../visibility.js";

const GUARD_VISITORS = 3;

/**
 * Returns the table of waiting sentences, with actions on those that are selected. Only rows on the
 * current page can be selected.
 * @param {Page} page
 * @param {Sentence[]} sentences
 * @param {(sentence: Sentence) => boolean} isGone
 * @param {Set<string>} selected It outlasts the table, which is drawn again after each change.
 * @returns {Child[]}
 */
function waitingTable(page, sentences, isGone, selected) {
  const boxes = new Map(
    sentences
      .filter((each) => !isGone(each))
      .map(({ text }) => [text, checkbox(selected.has(text), { "aria-label": `Select ${text}` })]),
  );
  const all = checkbox(false, { "aria-label": "Select all on this page" });
  const tally = element("span");
  const update = () => {
    selected.clear();
    for (const [text, box] of boxes) if (box.checked) selected.add(text);
    all.checked = selected.size > 0 && selected.size === boxes.size;
    all.indeterminate = selected.size > 0 && !all.checked;
    tally.textContent = selected.size ? `${number(selected.size)} selected` : "Select all";
  };
  all.addEventListener("change", () => {
    for (const box of boxes.values()) box.checked = all.checked;
    update();
  });
  for (const box of boxes.values()) box.addEventListener("change", update);
  update();

  /** @type {(label: string, action: (texts: string[]) => unknown) => HTMLElement} */
  const bulk = (label, action) =>
    button(label, () =>
      selected.size ? action([...selected]) : say("Select rows first.", "failed"),
    );
  /** @param {string[]} texts "Select all" must not publish somebody's address in passing. */
  const approveOrdinary = (texts) =>
    sentences.some(({ text, sensitive }) => sensitive && texts.includes(text))
      ? say("Some of these hold personal data, a link or a secret. Unselect those.", "failed")
      : approve(page, texts);
  /** @type {Column<Sentence>[]} */
  const columns = [
    {
      title: "Select",
      kind: "choice",
      cell: ({ text }) => element("label", {}, boxes.get(text) ?? checkbox(false)),
    },
    ...SENTENCE_COLUMNS,
    {
      title: "Actions",
      kind: "actions",
      cell: (sentence) => {
        const [texts, about] = [[sentence.text], { about: sentence.text }];
        return [
          button("Approve", () => approve(page, texts), about),
          button("Reject", () => remove(page, sentence), about),
          button("Block", () => block(page, texts, true), about),
        ];
      },
    },
  ];
  const bar = row(
    element("label", { class: "grow check" }, all, tally),
    row(
      bulk("Approve selected", approveOrdinary),
      bulk("Block selected", (texts) => block(page, texts, true)),
    ),
  );
  bar.classList.add("bulk");
  return [bar, table(columns, sentences, isGone)];
}

/**
 * Returns a sentence that says what a new search needs before it is suggested.
 * @param {Page} page
 */
function thresholds({ settings, isCatalogue }) {
  const isGuarded = settings.guard && !settings.private && !isCatalogue;
  const people = Number(settings.min_visitors ?? (isGuarded ? GUARD_VISITORS : 1));
  const searches = Number(settings.min_count);
  const needs = [
    people > 1 ? `by ${counted(people, "person", "people")}` : "",
    searches > 1 ? counted(searches, "time") : "",
  ].filter(Boolean);
  const rule = needs.length
    ? `A visitor's search shows once it has been made ${needs.join(" and ")}, or you approve it.`
    : "No search has to wait for more people. Settings can change that.";
  const guard = " The guard shows personal data, links and secrets only if you approve them.";
  return isGuarded ? rule + guard : rule;
}

/** @param {Page} page */
function waiting(page) {
  /** @type {Set<string>} */
  const selected = new Set();
  const about = page.panel(async () => {
    const { below_threshold } = await page.read("stats");
    return [hint(`${number(below_threshold)} waiting. ${thresholds(page)}`)];
  });
  const list = sentenceList(
    page,
    { only: "waiting" },
    { show: (all, isGone) => waitingTable(page, all, isGone, selected), none: "Nothing waits." },
  );
  const ways = "Rejecting a search deletes it. A block keeps it out for good, but stores its text.";
  return [card("Waiting", about.node, hint(ways), ...list)];
}

/**
 * Returns the list of sentences that are hidden for one reason, with an action on each.
 * @param {Page} page
 * @param {string} only
 * @param {(sentence: Sentence) => Child} action
 */
function hidden(page, only, action) {
  /** @type {Column<Sentence>[]} */
  const columns = [...SENTENCE_COLUMNS, { title: "Actions", kind: "actions", cell: action }];
  return sentenceList(
    page,
    { only },
    { show: (all, isGone) => [table(columns, all, isGone)], none: "None." },
  );
}

/** @param {Page} page */
function waitingUnderATag(page) {
  const list = hidden(page, "waiting_under_a_tag", ({ text }) =>
    button("Approve", () => approve(page, [text]), { about: text }),
  );
  const about = "These pass the thresholds, but not yet in a department where somebody searched.";
  return [card("Waiting under a tag", hint(about), ...list)];
}

/** @param {Page} page */
function blocked(page) {
  const list = hidden(page, "blocked", (sentence) =>
    button("Unblock", () => unblockSentence(page, sentence), { about: sentence.text }),
  );
  return [card("Blocked", hint("A block hides these, whatever their counts."), ...list)];
}

/** @param {Page} page */
function withoutResults(page) {
  const list = hidden(page, "no_results", (sentence) =>
    button("Delete", () => remove(page, sentence), { about: sentence.text }),
  );
  if (page.isCatalogue) {
    return [
      card("Hidden", hint("The catalogue keeps these hidden, perhaps as sold out."), ...list),
    ];
  }
  const about = "Your site reports no results for these. Each shows again when it finds some.";
  return [card("Finds nothing", hint(about), ...list)];
}

/** @param {Page} page */
export function review(page) {
  return tabs(page, {
    waiting: { title: "Waiting", content: waiting },
    ...(page.isCatalogue ? {} : { tags: { title: "Under a tag", content: waitingUnderATag } }),
    blocked: { title: "Blocked", content: blocked },
    "no-results": { title: page.isCatalogue ? "Hidden" : "Finds nothing", content: withoutResults },
  });
}
