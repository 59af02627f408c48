import { KeyedList, h } from "../core/dom.js";
import { focusOn } from "../core/focus.js";
import { count } from "../core/format.js";
import { button } from "./action.js";
import { markdownDrawn } from "./markdown.js";

/** A message and a call are an entry each. */
const shownAtOnce = 150;

/** A thread of which only a stretch is drawn, with buttons that lengthen it. */
export class LongThread {
  list = new KeyedList(h("div", "thread"));
  earlier = button("", () => this.showEarlier());
  later = button("", () => this.showLater());
  element = h("div", "thread", h("div", "pager", this.earlier), this.list.element, h("div", "pager", this.later));
  /** @type {Entry[]} */
  entries = [];
  from = 0;
  /** Once the end is shown, so is all that is added. */
  to = Infinity;

  /** @param {Entry[]} entries */
  show(entries) {
    this.entries = entries;
    if (this.to >= entries.length) this.to = Infinity;
    this.list.show(entries.slice(this.from, this.to));
    this.earlier.hidden = this.from === 0;
    this.earlier.textContent = `Show earlier (${count(this.from)})`;
    this.later.hidden = this.to === Infinity;
    this.later.textContent = `Show later (${count(Math.max(0, entries.length - this.to))})`;
  }

  /** Shows the stretch around an index. @param {Entry[]} entries @param {number} index */
  showAround(entries, index) {
    this.from = Math.max(0, Math.min(index - shownAtOnce / 2, entries.length - shownAtOnce));
    this.to = this.from + shownAtOnce;
    this.show(entries);
  }

  /** Returns an entry's element, once it is drawn. @param {number} index */
  async reveal(index) {
    if (index < this.from || index >= this.to) this.showAround(this.entries, index);
    await markdownDrawn();
    return this.list.nodes.get(this.entries[index]?.key);
  }

  async showEarlier() {
    const first = this.list.element.firstElementChild;
    const top = first?.getBoundingClientRect().top ?? 0;
    this.from = Math.max(0, this.from - shownAtOnce);
    this.show(this.entries);
    await markdownDrawn();
    if (first instanceof HTMLElement) focusOn(first);
    scrollBy(0, (first?.getBoundingClientRect().top ?? 0) - top);
  }

  showLater() {
    const next = this.entries[this.to];
    this.to += shownAtOnce;
    this.show(this.entries);
    const first = this.list.nodes.get(next.key);
    if (first) focusOn(first);
  }
}
