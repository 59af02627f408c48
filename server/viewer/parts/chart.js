import { h } from "../core/dom.js";

/** How many groups have a colour of their own. The rest share one. */
export const colours = 5;

/** @param {number} rank */
export const swatch = (rank) => h("i", `swatch series${Math.min(rank, colours)}`);

/** Rounds an axis up to 1, 2, 4, 6 or 8 times a power of ten. @param {number} value */
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}

/** @param {string} day */
export const dayName = (day) => new Date(day).toLocaleDateString(undefined, { dateStyle: "medium", timeZone: "UTC" });

/**
 * A bar for each day.
 * @param {string} title
 * @param {{day: string, values: number[]}[]} bars each with a value for each colour
 * @param {(value: number) => string} write
 */
export function chart(title, bars, write) {
  const totals = bars.map(({ values }) => values.reduce((a, b) => a + b, 0));
  const top = ceiling(Math.max(...totals));
  const stacks = bars.map(({ day, values }, i) => {
    const stack = h("div", { className: "stack", title: `${dayName(day)} · ${write(totals[i])}` });
    for (const [rank, value] of values.entries()) {
      if (value > 0) stack.appendChild(h("div", `series${rank}`)).style.height = (100 * value) / top + "%";
    }
    return stack;
  });

  const labelled = new Set([bars[0], bars[bars.length - 1]]);
  const plot = h(
    "div",
    { className: "chart", role: "img", ariaLabel: `${title}. The table of days has the figures.` },
    h("div", "axis", ...[top, top / 2, 0].map((value) => h("span", {}, write(value)))),
    h("div", "plot", ...stacks),
    h("div", "days", ...[...labelled].map(({ day }) => h("span", {}, dayName(day)))),
  );
  return h("section", "card", h("h2", {}, title), plot);
}
