import { KeyedList, h, refill } from "../core/dom.js";
import { pointedAt } from "../core/steady.js";

/** @typedef {{key: string, cells: Child[]}} Row */

/** A table that can be brought up to date. While the mouse is over it, cells change and rows do not move. */
export class Table {
  body = new KeyedList(h("tbody"));
  held = h(
    "p",
    { className: "held", hidden: true },
    "This list has changed. It is redrawn when the pointer leaves it.",
  );
  /** @type {Row[]} */
  rows = [];

  /** @param {string} label @param {string[]} columns of which those that begin with # hold numbers */
  constructor(label, columns) {
    this.columns = columns.map((name) => ({
      name: name.replace("#", ""),
      className: name.startsWith("#") ? "number" : "",
    }));
    const head = h("tr", {}, ...this.columns.map(({ name, className }) => h("th", { className, scope: "col" }, name)));
    this.element = h(
      "div",
      "card list",
      h("table", { ariaLabel: label }, h("thead", {}, head), this.body.element),
      this.held,
    );
    this.element.onpointerleave = () => this.arrange();
  }

  /** @param {Row[]} rows */
  show(rows) {
    this.rows = rows;
    for (const { key, cells } of rows) {
      const drawn = this.body.nodes.get(key)?.children ?? [];
      for (const [i, cell] of [...drawn].entries()) refill(cell, cells[i]);
    }
    const hasMoved = rows.map((row) => row.key).join() !== [...this.body.nodes.keys()].join();
    const isHeld = hasMoved && pointedAt(".list") === this.element;
    if (isHeld) this.held.hidden = false;
    else this.arrange();
  }

  arrange() {
    this.held.hidden = true;
    this.element.hidden = this.rows.length === 0;
    this.body.show(this.rows.map(({ key, cells }) => ({ key, draw: () => this.drawRow(cells) })));
  }

  /** @param {Child[]} cells */
  drawRow(cells) {
    return h(
      "tr",
      {},
      ...this.columns.map(({ name, className }, i) => {
        const cell = h("td", className, cells[i]);
        cell.dataset.name = name; // a phone shows it in place of the table's head
        return cell;
      }),
    );
  }
}
