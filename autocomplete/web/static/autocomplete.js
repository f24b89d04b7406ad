// Turns each <input data-autocomplete> into a WAI-ARIA combobox. See docs/search-box.md.
(() => {
  "use strict";

  const base = new URL(".", document.currentScript.src);
  const MAX_RECENT = 5;
  const REPEAT_MS = 2000; // A double click or a bouncing Enter is one search.
  let made = 0;

  const element = (tag, className, attributes = {}) => {
    const node = document.createElement(tag);
    node.className = className;
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  };

  // The visitor's own searches. Storage may be forbidden, full or hold anything.
  class Recent {
    constructor(key) {
      this.key = key;
    }

    list() {
      try {
        const stored = JSON.parse(localStorage.getItem(this.key));
        return stored.filter((text) => typeof text === "string").slice(0, MAX_RECENT);
      } catch {
        return [];
      }
    }

    without(text) {
      return this.list().filter((other) => other.toLowerCase() !== text.toLowerCase());
    }

    save(texts) {
      try {
        localStorage.setItem(this.key, JSON.stringify(texts.slice(0, MAX_RECENT)));
      } catch {
        // They are a convenience; the box works without them.
      }
    }
  }

  class Box {
    constructor(input) {
      this.input = input;
      this.collection = input.dataset.autocomplete || "default";
      this.recent =
        input.dataset.recent === "off"
          ? null
          : new Recent(`autocomplete:${base.href}:${this.collection}`);
      this.items = [];
      this.active = -1;
      this.request = null;
      this.lastCommit = null;

      this.list = element("ul", "autocomplete-list", {
        id: `autocomplete-list-${++made}`,
        role: "listbox",
        "aria-label": input.dataset.labelList || "Suggestions",
        popover: "manual", // In the top layer, no ancestor's overflow or transform clips it.
        tabindex: "-1",
      });
      this.list.hidden = true;
      this.status = element("div", "autocomplete-status", { role: "status" });
      (input.closest("label") || input).after(this.list, this.status);
      input.setAttribute("role", "combobox");
      input.setAttribute("autocomplete", "off");
      input.setAttribute("aria-autocomplete", "list");
      input.setAttribute("aria-controls", this.list.id);
      input.setAttribute("aria-expanded", "false");

      input.addEventListener("input", () => {
        this.lastCommit = null;
        this.ask();
      });
      input.addEventListener("focus", () => this.ask());
      input.addEventListener("click", () => this.list.hidden && !this.request && this.ask());
      input.addEventListener("blur", () => this.close());
      input.addEventListener("keydown", (event) => this.onKey(event));
      this.list.addEventListener("mousedown", (event) => event.preventDefault()); // Keeps the focus.
      this.list.addEventListener("click", (event) => this.onClick(event));
      // Capturing, so the text is read before the page's own handler can clear it.
      const onSubmit = (event) => input.form && event.target === input.form && this.commit();
      addEventListener("submit", onSubmit, true);
      addEventListener("resize", () => this.place());
      addEventListener("scroll", () => this.place(), true);
      if (document.activeElement === input) this.ask();
    }

    async ask() {
      this.request?.abort();
      const request = (this.request = new AbortController());
      const typed = this.input.value;
      const limit = this.input.dataset.limit || 6;
      const query = new URLSearchParams({ q: typed, limit, collection: this.collection });
      this.activate(-1);
      let found = [];
      try {
        const answer = await fetch(new URL(`suggest?${query}`, base), { signal: request.signal });
        if (answer.ok) found = (await answer.json()).suggestions;
      } catch {
        // Without the service it is a plain form.
      }
      if (request !== this.request) return; // A newer question was asked, or the list was closed.
      this.request = null;
      const own = typed.trim() || !this.recent ? [] : this.recent.list();
      const seen = new Set(own.map((text) => text.toLowerCase()));
      this.show([
        ...own.map((text) => ({ text, match: "recent", highlights: [] })),
        ...found.filter((item) => !seen.has(item.text.toLowerCase())),
      ]);
    }

    show(items) {
      if (!items.length) return this.close();
      this.items = items;
      this.list.replaceChildren(...items.map((item, index) => this.option(item, index)));
      this.list.hidden = false;
      this.list.togglePopover?.(true);
      this.input.setAttribute("aria-expanded", "true");
      const label = this.input.dataset.labelCount || "Suggestions: {count}";
      this.status.textContent = label.replace("{count}", items.length);
      this.activate(-1);
      this.place();
    }

    option(item, index) {
      const option = element("li", "autocomplete-option", {
        id: `${this.list.id}-${index}`,
        role: "option",
        "data-match": item.match,
      });
      const text = element("bdi", "autocomplete-text");
      const characters = Array.from(item.text); // The service counts code points.
      let done = 0;
      for (const [start, end] of item.highlights ?? [item.highlight]) {
        if (end <= Math.max(start, done)) continue;
        const mark = element("mark", "");
        mark.textContent = characters.slice(Math.max(start, done), end).join("");
        text.append(characters.slice(done, start).join(""), mark);
        done = end;
      }
      text.append(characters.slice(done).join(""));
      option.append(text);
      if (item.match === "recent") {
        // An option may hold no button, so the keyboard's way to remove it is Delete.
        const hint = this.input.dataset.labelRecent || "Recent search. Delete removes it.";
        option.setAttribute("aria-description", hint);
        option.append(element("span", "autocomplete-remove", { "aria-hidden": "true", title: hint }));
      }
      return option;
    }

    place() {
      if (this.list.hidden) return;
      const field = this.input.getBoundingClientRect();
      const { clientWidth } = document.documentElement;
      const { direction } = getComputedStyle(this.input);
      const width = Math.min(Math.max(field.width, 240), clientWidth);
      const left = direction === "rtl" ? field.right - width : field.left;
      const below = innerHeight - field.bottom;
      const upwards = below < 160 && field.top > below;
      Object.assign(this.list.style, {
        direction,
        width: `${width}px`,
        left: `${Math.max(0, Math.min(left, clientWidth - width))}px`,
        top: upwards ? "auto" : `${field.bottom + 6}px`,
        bottom: upwards ? `${innerHeight - field.top + 6}px` : "auto",
        maxHeight: `${(upwards ? field.top : below) - 14}px`,
      });
    }

    close() {
      this.request?.abort();
      this.request = null;
      this.items = [];
      this.list.togglePopover?.(false);
      this.list.hidden = true;
      this.list.replaceChildren();
      this.status.textContent = "";
      this.input.setAttribute("aria-expanded", "false");
      this.activate(-1);
    }

    activate(index) {
      this.active = index;
      [...this.list.children].forEach((option, at) => option.setAttribute("aria-selected", at === index));
      const option = this.list.children[index];
      if (!option) return this.input.removeAttribute("aria-activedescendant");
      this.input.setAttribute("aria-activedescendant", option.id);
      option.scrollIntoView({ block: "nearest" });
    }

    onKey(event) {
      if (event.isComposing || event.keyCode === 229) {
        // These keys are the input method's. Safari would also submit the form on its Enter.
        if (event.key === "Enter") event.preventDefault();
        return;
      }
      const item = this.items[this.active];
      if (event.key === "ArrowDown" || event.key === "ArrowUp") {
        event.preventDefault();
        if (this.list.hidden) return void this.ask();
        const places = this.items.length + 1; // The field itself is one of them.
        const step = event.key === "ArrowDown" ? 1 : -1;
        this.activate(((this.active + 1 + step + places) % places) - 1);
      } else if (event.key === "Enter") {
        if (item) this.fill(item.text);
        if (!this.input.form) this.commit(); // Otherwise the form's own submit follows.
      } else if (event.key === "Escape") {
        if (!this.list.hidden) event.preventDefault(); // A search field would also clear itself.
        this.close();
      } else if (event.key === "Delete" && item?.match === "recent") {
        event.preventDefault();
        this.forget(item);
      } else if (["ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key)) {
        this.activate(-1);
      }
    }

    onClick(event) {
      const item = this.items[[...this.list.children].indexOf(event.target.closest("li"))];
      if (!item) return;
      if (event.target.closest(".autocomplete-remove")) return this.forget(item);
      this.fill(item.text);
      if (this.input.form) HTMLFormElement.prototype.requestSubmit.call(this.input.form);
      else this.commit();
    }

    fill(text) {
      // Through the prototype's setter and an event, so that frameworks notice.
      Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(this.input, text);
      this.input.dispatchEvent(new Event("input", { bubbles: true }));
      this.close();
    }

    forget(item) {
      this.recent.save(this.recent.without(item.text));
      this.show(this.items.filter((other) => other !== item));
    }

    commit() {
      this.close();
      const text = this.input.value;
      const last = this.lastCommit;
      if (!text.trim() || (last?.text === text && Date.now() - last.at < REPEAT_MS)) return;
      this.lastCommit = { text, at: Date.now() };
      this.recent?.save([text.trim(), ...this.recent.without(text.trim())]);
      const announce = (detail) =>
        this.input.dispatchEvent(new CustomEvent("autocomplete:commit", { bubbles: true, detail }));
      if (this.input.dataset.commit === "off") return void announce({ text });
      // A form body needs no preflight, and keepalive outlives the page.
      const body = new URLSearchParams({ text, collection: this.collection });
      fetch(new URL("commit", base), { method: "POST", body, keepalive: true })
        .then((answer) => answer.json())
        .catch(() => ({ error: { code: "unavailable", message: "The service did not answer." } }))
        .then((result) => announce({ text, ...result }));
    }
  }

  const enhance = (input) => {
    const wanted = input.matches?.("input[data-autocomplete]:not([role=combobox])");
    if (wanted) new Box(input);
  };
  const enhanceAll = () => document.querySelectorAll("input[data-autocomplete]").forEach(enhance);

  const style = element("link", "", { rel: "stylesheet", href: new URL("autocomplete.css", base) });
  document.head.prepend(style); // First, so that the page's own rules win.
  enhanceAll();
  addEventListener("DOMContentLoaded", enhanceAll);
  addEventListener("focusin", (event) => enhance(event.target)); // Fields that were added later.
})();
