import { get } from "./api.js";
import { address, choice, empty, h, heading, linkButton, stats, table } from "./dom.js";
import { cost, count, dollars, promptTokens, sum, tokens } from "./format.js";

const dayLength = 86_400_000;
const colours = 6;

/** @param {Usage} u */
const cacheShare = (u) => `${Math.round((100 * u.cache_read_input_tokens) / (promptTokens(u) || 1))}%`;

/** Rounds an axis up to 1, 2, 4, 6 or 8 times a power of ten. @param {number} value */
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}

/**
 * A bar for each day, stacked by model.
 * @param {string} title @param {string[]} days @param {UsageRow[]} rows @param {string[]} models
 * @param {(row: Totals) => number} measure @param {(value: number) => string} write
 */
function chart(title, days, rows, models, measure, write) {
  const byDay = Map.groupBy(rows, (row) => row.day);
  const top = ceiling(Math.max(...days.map((day) => measure(sum(byDay.get(day) ?? [])))));
  const bars = days.map((day) => {
    const stack = (byDay.get(day) ?? []).toSorted((a, b) => models.indexOf(a.model) - models.indexOf(b.model));
    return h("div", "stack", ...stack.map((row) => {
      const piece = h("div", { className: `series${Math.min(models.indexOf(row.model), colours - 1)}`, title: `${day} · ${row.model} · ${write(measure(row))}` });
      piece.style.height = (100 * measure(row)) / top + "%";
      return piece;
    }));
  });
  const label = (/** @type {string} */ day) => h("span", {}, new Date(day).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" }));
  return h("section", "card", h("h2", {}, title),
    h("div", { className: "chart", role: "img", ariaLabel: `${title}; the table below has the totals` },
      h("div", "axis", ...[top, top / 2, 0].map((value) => h("span", {}, write(value)))), h("div", "plot", ...bars),
      h("div", "days", ...[0, days.length >> 1, days.length - 1].map((i) => label(days[i])))));
}

/** @param {View} view */
export async function usagePage({ query, signal }) {
  const span = Math.min(Math.max(Math.trunc(Number(query.get("days"))) || 30, 2), 366);
  const days = Array.from({ length: span }, (_, i) => new Date(Date.now() - (span - 1 - i) * dayLength).toISOString().slice(0, 10));
  /** @type {{rows: UsageRow[], total: Totals}} */
  const { rows, total } = await get("usage", { by: "day,model", since: days[0] }, signal);
  const top = heading("Usage", "Days are in UTC.", choice("Period", [["7", "Last 7 days"], ["30", "Last 30 days"], ["90", "Last 90 days"]], String(span),
    (value) => (location.hash = address("usage", "", { days: value }))));
  if (!rows.length) return [top, empty("No calls in this period", "Spend and tokens appear here as soon as a model has answered.", linkButton("#/playground", "Open the playground"))];

  // Simulated cost is drawn only where there is no real one to mistake it for.
  const spend = (/** @type {Totals} */ t) => (total.usd ? t.usd : (t.simulated_usd ?? 0));
  const byModel = [...Map.groupBy(rows, (row) => row.model ?? "")].map(([model, list]) => ({ model, ...sum(list) })).sort((a, b) => spend(b) - spend(a));
  const models = byModel.map((row) => row.model);
  const compact = new Intl.NumberFormat("en-US", { notation: "compact" }).format;
  return [
    top, stats([["Spend", cost(total)], ["Calls", count(total.calls)], ["Tokens", count(tokens(total))], ["Input from cache", cacheShare(total)]]),
    h("div", "columns", chart(total.usd || !total.simulated ? "Spend by day" : "Simulated spend by day", days, rows, models, spend, dollars),
      chart("Tokens by day", days, rows, models, tokens, compact)),
    table(["Model", "#Calls", "#Input", "#From cache", "#Output", "#Cost"], byModel.map((row, i) => [
      h("span", "title", h("i", `swatch series${Math.min(i, colours - 1)}`), row.model || "unknown"),
      count(row.calls), count(promptTokens(row)), cacheShare(row), count(row.output_tokens), cost(row),
    ])),
  ];
}
