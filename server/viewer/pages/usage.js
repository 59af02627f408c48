import { api, get } from "../core/api.js";
import { h, refill } from "../core/dom.js";
import { cost, count, dollars, promptTokens, sum, tokens } from "../core/format.js";
import { keepFresh } from "../core/live.js";
import { chart, colours, dayName, swatch } from "../parts/chart.js";
import { filters, hiddenNote } from "../parts/listing.js";
import { Table } from "../parts/table.js";
import { empty, heading, linkButton, menu, note, stats } from "../parts/widgets.js";

const dayLength = 86_400_000;
const longestPeriod = 366;
const shownGroups = 200;
/** A report reads every call of its period. */
const refreshEvery = 5000;

/** What the calls that have none of each are called. */
const groupings = {
  model: "Unknown model",
  provider: "No provider",
  owner: "No owner",
  key: "No key",
  team: "No team",
};
const figureColumns = ["#Calls", "#Failed", "#Input", "#From cache", "#Output", "#Cost"];
const compact = new Intl.NumberFormat("en-US", { notation: "compact" }).format;

/** @param {Usage} usage */
const cacheShare = (usage) => `${Math.round((100 * usage.cache_read_input_tokens) / (promptTokens(usage) || 1))}%`;

/** @param {Totals} totals */
const figures = (totals) => [
  count(totals.calls),
  count(totals.failed),
  count(promptTokens(totals)),
  cacheShare(totals),
  count(totals.output_tokens),
  cost(totals),
];

/** @param {number} length @returns {string[]} */
const lastDays = (length) =>
  Array.from({ length }, (_, i) => new Date(Date.now() - (length - 1 - i) * dayLength).toISOString().slice(0, 10));

/** @param {number} length @param {string} by */
function controls(length, by) {
  const lengths = [...new Set([1, 7, 30, 90, 365, length])].sort((a, b) => a - b);
  return filters("usage", {
    days: [
      "Period",
      menu(
        lengths.map((n) => [String(n), n === 1 ? "Today" : `Last ${n} days`]),
        String(length),
      ),
    ],
    by: [
      "Group",
      menu(
        Object.keys(groupings).map((name) => [name, `By ${name}`]),
        by,
      ),
    ],
  });
}

/** @param {Totals} total */
function summary(total) {
  const failed = total.failed > 0 ? h("a", { href: "#/conversations?status=failed_call" }, count(total.failed)) : "0";
  return stats([
    ["Spend", cost(total)],
    ["Calls", count(total.calls)],
    ["Failed calls", failed],
    ["Tokens", count(tokens(total))],
    ["Input from cache", cacheShare(total)],
  ]);
}

class Report {
  top = h("div");
  byDay = new Table("Usage by day", ["Day", ...figureColumns]);
  rest = note();

  /** @param {keyof groupings} by */
  constructor(by) {
    this.by = by;
    this.byGroup = new Table(`Usage by ${by}`, [by[0].toUpperCase() + by.slice(1), ...figureColumns]);
    this.element = h(
      "div",
      "usage",
      this.top,
      h("h2", {}, `By ${by}`),
      this.byGroup.element,
      this.rest,
      h("h2", {}, "By day"),
      this.byDay.element,
    );
  }

  /** @param {string[]} days @param {UsageRow[]} rows @param {Totals} total */
  show(days, rows, total) {
    // Simulated cost is drawn only where there is no real one to mistake it for.
    const isSimulated = total.simulated > 0 && !total.usd && !total.unpriced;
    const spend = (/** @type {Totals} */ totals) => (isSimulated ? (totals.simulated_usd ?? 0) : totals.usd);
    const nameOf = (/** @type {UsageRow} */ row) => row[this.by] ?? "";
    const groups = [...Map.groupBy(rows, nameOf)].map(([name, list]) => ({ name, totals: sum(list) }));
    groups.sort((a, b) => spend(b.totals) - spend(a.totals) || b.totals.calls - a.totals.calls);
    const ranks = new Map(groups.map(({ name }, rank) => [name, Math.min(rank, colours)]));
    const rowsOfDay = Map.groupBy(rows, (row) => row.day);

    /** @param {(totals: Totals) => number} measure */
    const bars = (measure) =>
      days.map((day) => {
        const values = Array(colours + 1).fill(0);
        for (const row of rowsOfDay.get(day) ?? []) values[ranks.get(nameOf(row)) ?? colours] += measure(row);
        return { day, values };
      });
    refill(
      this.top,
      summary(total),
      h(
        "div",
        "columns",
        chart(isSimulated ? "Simulated spend by day" : "Known spend by day", bars(spend), dollars),
        chart("Tokens by day", bars(tokens), compact),
      ),
    );

    this.byGroup.show(
      groups.slice(0, shownGroups).map(({ name, totals }, rank) => ({
        key: name,
        cells: [h("span", "title", swatch(rank), name || groupings[this.by]), ...figures(totals)],
      })),
    );
    this.rest.hidden = groups.length <= shownGroups;
    refill(
      this.rest,
      `These are the ${shownGroups} that spent most, of ${count(groups.length)}. The command agx usage lists all.`,
    );
    const newestFirst = [...rowsOfDay].sort(([a], [b]) => b.localeCompare(a));
    this.byDay.show(
      newestFirst.map(([day, list]) => ({
        key: day,
        cells: [h("span", "title", dayName(day)), ...figures(sum(list))],
      })),
    );
  }
}

/** @param {View} view */
export async function usagePage({ query, signal }) {
  const length = Math.min(Math.max(Math.trunc(Number(query.get("days"))) || 30, 1), longestPeriod);
  const by =
    /** @type {(keyof groupings)[]} */ (Object.keys(groupings)).find((name) => name === query.get("by")) ?? "model";
  const report = new Report(by);
  const nothing = empty(
    "No calls in this period",
    "Spend and tokens appear here as soon as a model has answered.",
    hiddenNote(),
    linkButton("#/playground", "Open the playground"),
  );

  async function refresh() {
    const days = lastDays(length);
    /** @type {{rows: UsageRow[], total: Totals}} */
    const { rows, total } = await get(api`usage`, { by: `day,${by}`, since: days[0] }, signal);
    nothing.hidden = rows.length > 0;
    report.element.hidden = rows.length === 0;
    report.show(days, rows, total);
  }
  await refresh();
  keepFresh(signal, refresh, refreshEvery);
  return [heading("Usage", "Days are in UTC.", controls(length, by)), report.element, nothing];
}
