import { address } from "../core/address.js";
import { h } from "../core/dom.js";
import { cost, count, counted, dollars, duration, facts, percent } from "../core/format.js";
import { withVisibleOrder } from "./code.js";
import { note } from "./widgets.js";

// The figures of an evaluation: a card for each model, the comparisons, and the notes.

export const storedName = "The stored answers";

/** @param {[name: string, value: Child][]} rows of which those with no value are left out */
const figures = (rows) =>
  h("dl", "figures", ...rows.flatMap(([name, value]) => (value ? [h("dt", {}, name), h("dd", {}, value)] : [])));

/** @param {Expense} expense @returns {[string, Child][]} */
function expenseRows({ usd, usd_per_trial: each, unpriced = 0, median_seconds: median, p95_seconds: slow }) {
  return [
    ["Cost", facts(cost({ usd, unpriced }), !unpriced && usd > 0 && `${dollars(each)} a trial`)],
    ["Latency", slow > 0 && facts(`median ${duration(1000 * median)}`, `95% within ${duration(1000 * slow)}`)],
  ];
}

/** Draws what the line above it says in figures. @param {Score} score */
function intervalBar({ rate, interval: [low, high] }) {
  const [range, point] = [h("div", "range"), h("div", "point")];
  range.style.left = `${100 * low}%`;
  range.style.right = `${100 * (1 - high)}%`;
  point.style.left = `${100 * rate}%`;
  return h("div", { className: "interval", ariaHidden: "true" }, range, point);
}

/** @param {Score} score */
function rateOf(score) {
  if (score.cases === 0) return [note("It has not finished a case.")];
  const [low, high] = score.interval.map(percent);
  const words = h("span", "muted", ` passed, 95% interval ${low} to ${high}`);
  return [h("p", {}, h("b", "rate", percent(score.rate)), words), intervalBar(score)];
}

/** @param {string[]} names are the first few @param {number} total */
function flakyCases(names, total) {
  if (total === 0) return "none";
  const rest = total > names.length ? ` and ${count(total - names.length)} more` : "";
  return withVisibleOrder(names.map((name) => `“${name}”`).join(", ")) + rest;
}

/** @param {Score} score @param {number} flaky */
function scoreCard(score, flaky) {
  const hasRepeats = score.repeat > 1 && score.cases > 0;
  const trials = facts(
    `${count(score.passed)} passed`,
    `${count(score.failed)} failed`,
    counted(score.errors, "error"),
    score.pending ? `${count(score.pending)} pending` : "",
  );
  const source = score.baseline && h("a", { href: address("evaluations", score.baseline) }, "An earlier evaluation");
  return h(
    "section",
    "card form score",
    h("h2", {}, score.model),
    ...rateOf(score),
    figures([
      ["Trials", trials],
      [
        "Every time",
        hasRepeats && `${percent(score.every_time)} of the cases passed in ${score.repeat} of ${score.repeat} trials`,
      ],
      ["Flaky", hasRepeats && flakyCases(score.flaky ?? [], flaky)],
      ...(score.cases > 0 ? expenseRows(score) : []),
      ["From", source],
    ]),
  );
}

/** @param {Expense} expense */
const storedCard = (expense) =>
  h(
    "section",
    "card form score",
    h("h2", {}, storedName),
    note("They are the measure, and so have no rate."),
    figures(expenseRows(expense)),
  );

/** @param {number} difference of two rates */
function points(difference) {
  const size = Math.abs(100 * difference).toFixed(1);
  return (Number(size) === 0 ? "" : difference < 0 ? "−" : "+") + size;
}

/** @param {Comparison} comparison */
function comparisonView({ a, b, difference, interval, p, cases, regressions, improvements, conclusion }) {
  const numbers = facts(
    `${b} less ${a}: ${points(difference)} points`,
    `95% interval ${interval.map(points).join(" to ")}`,
    p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(3)}`,
    `${counted(regressions, "regression")} and ${counted(improvements, "improvement")} in ${counted(cases, "case")}`,
  );
  return h("div", "comparison", h("p", {}, h("b", {}, conclusion)), cases > 0 && note(numbers));
}

/** @param {EvaluationPage} page @returns {Child[]} */
export function scores({ evaluation, flaky }) {
  const { models, stored, comparisons, judge, notes = [] } = evaluation;
  const judging = judge && `The judge, ${judge.model}, was sent ${counted(judge.totals.calls, "call")}.`;
  const remarks = judge ? [...notes, `${judging} Its cost: ${cost(judge.totals)}.`] : notes;
  return [
    h("div", "columns", stored && storedCard(stored), ...models.map((score, i) => scoreCard(score, flaky[i]))),
    comparisons.length > 0 && h("section", "card form", h("h2", {}, "Comparisons"), ...comparisons.map(comparisonView)),
    remarks.length > 0 &&
      h("section", "card form", h("h2", {}, "Notes"), h("ul", "notes", ...remarks.map((text) => h("li", {}, text)))),
  ];
}
