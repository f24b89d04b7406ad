/** Keeps a list's rows from sliding under the pointer, where a click would hit the wrong one. */

/**
 * The rows that a list shows. While the pointer is over the list, each row keeps its place, even
 * if it has left the list, and new rows come last.
 * @template Item
 */
export class SteadyRows {
  /** @type {Map<string, Item>} */
  #shown = new Map();
  /** @type {Map<string, Item>} */
  #present = new Map();
  #place = "";
  #keyOf;

  /** @param {(item: Item) => string} keyOf */
  constructor(keyOf) {
    this.#keyOf = keyOf;
  }

  /**
   * Returns the rows to show.
   * @param {Item[]} items The rows that the list has now.
   * @param {string} place It names the search, order and page. Rows are kept only within one place.
   * @param {boolean} isUnderPointer
   */
  arrange(items, place, isUnderPointer) {
    const kept = isUnderPointer && place === this.#place ? this.#shown : [];
    this.#present = new Map(items.map((item) => [this.#keyOf(item), item]));
    this.#shown = new Map([...kept, ...this.#present]);
    this.#place = place;
    return [...this.#shown.values()];
  }

  /** @param {Item} item */
  hasLeft(item) {
    return !this.#present.has(this.#keyOf(item));
  }

  /** Whether the rows that are shown differ from the list's own, or are in another order. */
  get isHolding() {
    return String([...this.#shown.keys()]) !== String([...this.#present.keys()]);
  }
}
