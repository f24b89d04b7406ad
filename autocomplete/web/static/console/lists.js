/** Tabs, search fields and paged lists. Their state is in the address, so it survives a reload. */

/** @import { Child, Query, Sentence } from "./types" */
/** @import { Page } from "./page.js" */

import { element } from "../box/dom.js";
import { fold } from "../box/earlier-rows.js";
import { button, field, hint, input, row, select } from "./controls.js";
import { number } from "./format.js";
import { SteadyRows } from "./steady-rows.js";

export const PAGE_SIZE = 20;
const TYPING_PAUSE_MS = 150;

/**
 * Returns a row of tabs, followed by the content of the one that the address names.
 * @param {Page} page
 * @param {Record<string, { title: string, content: (page: Page) => Child[] }>} all
 * @returns {Child[]}
 */
export function tabs(page, all) {
  const chosen = Object.hasOwn(all, page.query.tab) ? page.query.tab : Object.keys(all)[0];
  const links = Object.entries(all).map(([tab, { title }]) => {
    const link = page.link(title, page.address.view, { tab });
    if (tab === chosen) link.setAttribute("aria-current", "true");
    return link;
  });
  const nav = element("nav", { class: "tabs", "aria-label": "Parts of this view" }, ...links);
  return [nav, ...all[chosen].content(page)];
}

/**
 * Returns a text field whose value is kept in the address. It reports a change once typing pauses.
 * @param {Page} page
 * @param {string} name
 * @param {() => void} onChange
 */
export function rememberedInput(page, name, onChange, attributes = {}) {
  const control = input({ value: page.query[name] ?? "", ...attributes });
  let pause = 0;
  control.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(() => {
      page.remember({ [name]: control.value, from: "" });
      onChange();
    }, TYPING_PAUSE_MS);
  });
  return control;
}

/**
 * Returns a menu whose value is kept in the address.
 * @param {Page} page
 * @param {string} name
 * @param {Record<string, string>} options The first is the default.
 * @param {() => void} onChange
 */
export function rememberedSelect(page, name, options, onChange) {
  const control = select(options, page.query[name]);
  control.addEventListener("change", () => {
    page.remember({ [name]: control.value, from: "" });
    onChange();
  });
  return control;
}

/**
 * @template Item
 * @typedef {object} Listing
 * @property {(search: string, from: number) => Promise<Slice<Item>>} slice
 * @property {(item: Item) => string} keyOf
 * @property {(items: Item[], isGone: (item: Item) => boolean) => Child[]} show
 * @property {string} none What an empty list says.
 */

/**
 * @template Item
 * @typedef {{ items: Item[], hasMore: boolean, total?: number }} Slice
 */

/**
 * Returns the line under a list, which says which rows it shows and turns its pages.
 * @param {Slice<unknown>} slice
 * @param {number} from
 * @param {(from: number) => void} turnTo
 */
function pager({ items, hasMore, total }, from, turnTo) {
  /** @type {(label: string, to: number, disabled: boolean) => HTMLElement} */
  const turner = (label, to, disabled) =>
    Object.assign(
      button(label, () => turnTo(to)),
      { disabled },
    );
  const of = total === undefined ? "" : ` of ${number(total)}`;
  const range = hint(`${number(from + 1)} to ${number(from + items.length)}${of}`);
  range.classList.add("grow");
  const turners = [
    turner("Previous", from - PAGE_SIZE, !from),
    turner("Next", from + PAGE_SIZE, !hasMore),
  ];
  return row(range, ...(from || hasMore ? turners : []));
}

/**
 * Returns a panel that shows one page of a list.
 * @template Item
 * @param {Page} page
 * @param {Listing<Item>} listing
 */
export function paged(page, { slice, keyOf, show, none }) {
  const rows = new SteadyRows(keyOf);
  /** @param {number} from */
  const remember = (from) => page.remember({ from: from > 0 ? String(from) : "" });
  /** @param {number} from */
  const turnTo = (from) => {
    remember(from);
    panel.load();
  };

  /** @returns {Promise<() => Child[]>} */
  async function content() {
    const search = page.query.search ?? "";
    const from = Math.max(0, Number.parseInt(page.query.from, 10) || 0);
    const place = JSON.stringify([search, from, page.query.order]);
    const found = await slice(search, from);
    if (!found.items.length && from) {
      // This page is empty, because its last row has gone or the address is an old one.
      const previous = await slice(search, Math.max(0, from - PAGE_SIZE));
      remember(previous.items.length ? from - PAGE_SIZE : 0);
      return content();
    }
    const empty = search ? "Nothing here holds that text." : none;
    const leaving = new Set(); // These rows stay struck out until the list is read again.
    /** @param {Item} item */
    const isGone = (item) => rows.hasLeft(item) || leaving.has(keyOf(item));
    return () => {
      for (const key of page.leaving) leaving.add(key);
      const shown = rows.arrange(found.items, place, panel.node.matches(":hover"));
      const last = found.items.length ? pager(found, from, turnTo) : hint(empty);
      return [...(shown.length ? show(shown, isGone) : []), last];
    };
  }

  const panel = page.panel(content);
  page.addEventListener("leaving", () => panel.redraw());
  panel.node.addEventListener("mouseleave", () => rows.isHolding && panel.redraw());
  return panel;
}

/**
 * Returns a paged list, and the search field that narrows it.
 * @template Item
 * @param {Page} page
 * @param {Listing<Item>} listing
 */
function searchable(page, listing) {
  const panel = paged(page, listing);
  const search = rememberedInput(page, "search", () => panel.load(), { type: "search" });
  return { panel, filters: element("div", { class: "inline" }, field("Search", search)) };
}

/**
 * Returns a list of sentences that the service searches and pages.
 * @param {Page} page
 * @param {Query} query
 * @param {Pick<Listing<Sentence>, "show" | "none">} listing
 * @returns {Child[]}
 */
export function sentenceList(page, query, listing) {
  /** @type {Listing<Sentence>["slice"]} */
  const slice = async (search, offset) => {
    const asked = { ...query, search, offset, order: order.value, limit: PAGE_SIZE };
    const { sentences, next_offset } = await page.read("sentences", asked);
    return { items: sentences, hasMore: next_offset !== null };
  };
  const keyOf = (/** @type {Sentence} */ { id, text }) => id ?? text;
  const { panel, filters } = searchable(page, { ...listing, slice, keyOf });
  const orders = { count: "Most searched", newest: "Newest" };
  const order = rememberedSelect(page, "order", orders, () => panel.load());
  filters.append(field("Order", order));
  return [filters, panel.node];
}

/**
 * Returns a list that the service sends whole, and that is searched and paged in the browser.
 * @template Item
 * @param {Page} page
 * @param {{ all: () => Promise<Item[]>, textOf: (item: Item) => string }} source
 * @param {Omit<Listing<Item>, "slice">} listing
 * @returns {Child[]}
 */
export function localList(page, { all, textOf }, listing) {
  /** @type {Listing<Item>["slice"]} */
  const slice = async (search, from) => {
    const found = (await all()).filter((item) => fold(textOf(item)).includes(fold(search)));
    const end = from + PAGE_SIZE;
    return { items: found.slice(from, end), hasMore: end < found.length, total: found.length };
  };
  const { panel, filters } = searchable(page, { ...listing, slice });
  return [filters, panel.node];
}
