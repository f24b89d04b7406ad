/** Saves the editor's changes to a sentence, after asking about all that they would destroy. */

/** @import { Change, Edit, Sentence } from "./types" */
/** @import { Page } from "./page.js" */

import { paragraph } from "./controls.js";
import { confirmed } from "./dialogs.js";
import { fromUntil, number, quoted } from "./format.js";
import { say } from "./notices.js";
import { differ, SHOWN_DATA } from "./sentence-fields.js";
import { explanationOf, naming, whyStillHidden } from "./visibility.js";

/** @param {Edit} edit */
const changesTags = (edit) => "add_tags" in edit || "remove_tags" in edit;

/**
 * Returns the edit that gives the sentence just the tags that the moderator has typed, whichever
 * ones it has by now.
 * @param {Sentence} opened
 * @param {Sentence} now
 * @param {Edit} edit
 * @returns {Edit}
 */
function withTypedTags(opened, now, edit) {
  if (!changesTags(edit)) return edit;
  const kept = Object.keys(opened.tags).filter((tag) => !edit.remove_tags?.includes(tag));
  const typed = [...kept, ...(edit.add_tags ?? [])].map((tag) => tag.toLowerCase());
  const add_tags = typed.filter((tag) => !Object.hasOwn(now.tags, tag));
  return {
    ...edit,
    add_tags,
    remove_tags: Object.keys(now.tags).filter((t) => !typed.includes(t)),
  };
}

/**
 * Returns what other admins have changed since the editor opened. Visitors' searches are no such
 * change, so the count is compared without them.
 * @param {Sentence} opened
 * @param {Sentence} now
 * @param {Edit} edit
 * @returns {{ part: string, value: string, isReplaced: boolean }[]}
 */
function changedByOthers(opened, now, edit) {
  /** @param {Sentence} sentence */
  const pin = ({ pinned, pin_start, pin_end }) =>
    pinned ? `set${fromUntil(pin_start, pin_end)}` : "removed";
  const keys = Object.keys({ ...opened.data, ...now.data });
  const data = keys
    .filter((key) => differ(opened.data?.[key], now.data?.[key]))
    .map((key) => ({
      part: SHOWN_DATA[key]?.toLowerCase() ?? quoted(key),
      value: JSON.stringify(now.data?.[key]) ?? "removed",
      isReplaced: key in (edit.data ?? {}),
    }));
  const count = { part: "count", value: number(now.count), isReplaced: "count" in edit };
  const pinning = { part: "pin", value: pin(now), isReplaced: "pin" in edit };
  const [before, after] = [opened, now].map(({ tags }) => Object.keys(tags).join(", "));
  const tags = { part: "tags", value: after || "none", isReplaced: changesTags(edit) };
  return [
    ...(before === after ? [] : [tags]),
    ...(opened.seeded === now.seeded ? [] : [count]),
    ...(pin(opened) === pin(now) ? [] : [pinning]),
    ...data,
  ];
}

/**
 * Returns a sentence for each thing that the edit deletes for good.
 * @param {Sentence} sentence
 * @param {Edit} edit
 */
function deletions({ id, count, pinned, tags }, edit) {
  if (id) return [];
  if (!(edit.count ?? count) && !(edit.pin ?? pinned)) {
    return ["Without a count or a pin, the sentence is deleted for good, with its tags and data."];
  }
  if (edit.count === 0)
    return [`Its count of ${number(count)} and its tags go. Only its pin stays.`];
  const removed = (edit.remove_tags ?? []).filter((tag) => tag in tags);
  return removed.map((tag) => `Its count of ${number(tags[tag])} under ${quoted(tag)} is deleted.`);
}

/**
 * Returns the values that the edit replaces. The service saves nothing if one has changed by then.
 * @param {Sentence} sentence
 * @param {Edit} edit
 */
function expected({ seeded, tags, data, pinned, pin_start, pin_end }, edit) {
  const keys = Object.keys(edit.data ?? {});
  return {
    seeded: "count" in edit ? seeded : undefined,
    tags: changesTags(edit) ? Object.keys(tags) : undefined,
    data: Object.fromEntries(keys.map((key) => [key, data?.[key] ?? null])),
    pin: "pin" in edit ? pinned && { start: pin_start, end: pin_end } : undefined,
  };
}

/**
 * Saves the edit in one request.
 * @param {Page} page
 * @param {Sentence} opened The sentence as it was when the editor opened.
 * @param {Edit} typed What the moderator has changed since.
 * @param {() => void} close
 */
export async function saveEdit(page, opened, typed, close) {
  if (!Object.keys(typed).length) return say("You have changed nothing.", "landed");
  const name = quoted(opened.text);
  const found = await page.attempt(`Checking ${name}`, () => explanationOf(page, opened));
  if (!found) return;
  const now = found.sentence;
  if (!now) return page.noticeGone(`Somebody has deleted ${name} meanwhile. Nothing was saved.`);
  const edit = withTypedTags(opened, now, typed);
  const theirs = changedByOthers(opened, now, edit);
  const conflicts = theirs
    .filter(({ isReplaced }) => isReplaced)
    .map(
      ({ part, value }) => `Somebody else has changed its ${part} meanwhile: it is now ${value}.`,
    );
  const content = [...conflicts, ...deletions(now, edit)].map((each) => paragraph(each));
  const yes = conflicts.length ? "Replace with mine" : "Save and delete";
  if (content.length && !(await confirmed({ title: `Save ${name}?`, content, yes }, page.signal)))
    return;
  const kept = theirs.filter(({ isReplaced }) => !isReplaced).map(({ part }) => part);
  const remark = kept.length ? ` Somebody else's change of its ${kept.join(" and ")} is kept.` : "";
  /** @type {Change["done"]} */
  const done = async () => {
    if (!(await explanationOf(page, opened)).sentence) return `Deleted ${name}.`;
    return `Saved ${name}.${remark}${await whyStillHidden(page, opened)}`;
  };
  const body = { ...naming(opened), ...edit, expected: expected(now, edit) };
  const inSteps = "count" in edit || changesTags(edit); // These may remove many visitors' records.
  await page.change({ doing: `Editing ${name}`, path: "edit", body, done, inSteps }, close);
}
