import { address } from "../core/address.js";
import { get, getRun, hasStatus } from "../core/api.js";
import { fill, h, refill } from "../core/dom.js";
import { viewerEvaluation } from "../core/evaluation.js";
import { describe } from "../core/faults.js";
import { focusOn } from "../core/focus.js";
import { cost, count, facts, sentence, when } from "../core/format.js";
import { keepFresh } from "../core/live.js";
import { button } from "../parts/action.js";
import { pairedCase } from "../parts/paired_case.js";
import { scores, storedName } from "../parts/scores.js";
import { badge, caution, field, heading, linkButton, menu, note, problem } from "../parts/widgets.js";

/** Each refresh has the server read every trial. */
const shortestRest = 1000;

/** The values of the parameter "only". @type {[string, string][]} */
const kinds = [
  ["", "All cases"],
  ["regressed", "Regressions"],
  ["improved", "Improvements"],
  ["flaky", "Flaky"],
  ["error", "With an error"],
];

/** @param {Run} run of an evaluation that has not completed */
function unfinished(run) {
  const cause = run.error ? describe(run.error) : run.detail && sentence(run.detail);
  const state = run.status === "running" ? "is still running" : `is unfinished (${run.status})`;
  return caution(`This evaluation ${state}. The figures cover only the cases that each model has finished. `, cause);
}

/** @param {EvaluationPage} page @param {Run} [run] is given unless it has completed */
function overview(page, run) {
  const { id, name, status, created_at: created, totals } = page.evaluation;
  const about = h("span", {}, badge(status), " ", facts(when(created), `cost ${cost(totals)}`));
  return [
    heading(name || "Evaluation", about, linkButton(address("runs", id), "Open its run")),
    run && unfinished(run),
    ...scores(page),
  ];
}

/** The menus that choose the columns and the cases. Each takes effect at once. @param {EvaluationPage} page @param {string} only */
function choices({ evaluation, pair, counts }, only) {
  /** @type {[string, string][]} */
  const models = evaluation.models.map((score, i) => [String(i), score.model]);
  /** @type {[string, string][]} */
  const measures = evaluation.stored ? [["stored", storedName], ...models] : models;
  /** @type {[string, string][]} */
  const present = kinds
    .filter(([kind]) => counts[kind] || kind === only)
    .map(([kind, text]) => [kind, `${text} (${count(counts[kind] ?? 0)})`]);

  const menus = { left: menu(measures, pair.left), right: menu(models, pair.right), only: menu(present, only) };
  for (const [name, control] of Object.entries(menus)) {
    control.id = "filter-" + name;
    control.onchange = () => {
      const values = Object.entries(menus).map(([parameter, { value }]) => [parameter, value]);
      location.hash = address("evaluations", evaluation.id, Object.fromEntries(values));
    };
  }
  const hasChoice = measures.length > 1;
  return h(
    "div",
    "row choices",
    hasChoice && field("Compared with", menus.left),
    hasChoice && field("Model", menus.right),
    field("Show", menus.only),
  );
}

/** @param {EvaluationPage} page @param {string} only */
function pager({ evaluation, pair, page, pages }, only) {
  /** @param {number} number @param {string} text */
  const to = (number, text) =>
    linkButton(address("evaluations", evaluation.id, { ...pair, only, page: String(number) }), text);
  return h(
    "nav",
    { className: "pager", ariaLabel: "More of the cases", hidden: pages === 1 },
    page > 2 && to(1, "First"),
    page > 1 && to(page - 1, "Previous"),
    h("span", "muted", `Page ${count(page)} of ${count(pages)}`),
    page < pages && to(page + 1, "Next"),
  );
}

/** @param {EvaluationPage} page @param {string} only @param {AbortSignal} signal */
function caseViews(page, only, signal) {
  const { evaluation, pair, cases } = page;
  const ids = [...new Set([pair.left, pair.right])].filter((id) => id !== "stored");
  const columns = {
    hasStored: pair.left === "stored",
    models: ids.map((id) => evaluation.models[Number(id)].model),
    /** @param {string} name @returns {Promise<PairedCase>} */
    readWhole: (name) => get(viewerEvaluation(evaluation.id) + "/case", { ...pair, name }, signal),
  };
  return [
    choices(page, only),
    ...cases.map((paired) => pairedCase(paired, columns)),
    cases.length === 0 && note("There is no such case."),
    pager(page, only),
  ];
}

/** @param {EvaluationPage} page */
const casesOf = ({ counts, cases }) => JSON.stringify([counts, cases]);

/** @param {View} view */
export async function evaluationPage({ id, query, signal, whenShown }) {
  const only = query.get("only") ?? "";
  const [top, list] = [h("div"), h("div")];
  async function read() {
    /** @type {EvaluationPage} */
    const page = await get(viewerEvaluation(id), Object.fromEntries(query), signal);
    const run = page.evaluation.status === "completed" ? undefined : await getRun(id, signal);
    refill(top, ...overview(page, run));
    return page;
  }

  /** @type {EvaluationPage} */
  let latest;
  try {
    latest = await read();
  } catch (error) {
    if (!hasStatus(error, 400)) throw error;
    return [
      heading("Evaluation", false, linkButton(address("evaluations", id), "Open its first page")),
      problem(error),
    ];
  }

  // The cases change their order as answers come, so they are drawn again only when the reader asks.
  let drawn = "";
  const update = button("Show the latest answers", drawCases, "unused");
  function drawCases() {
    drawn = casesOf(latest);
    update.classList.add("unused");
    fill(list, ...caseViews(latest, only, signal));
  }
  drawCases();
  keepFresh(
    signal,
    async () => {
      if (latest.evaluation.status === "completed") return; // it can no longer change
      latest = await read();
      update.classList.toggle("unused", casesOf(latest) === drawn);
    },
    shortestRest,
  );

  const title = h("h2", {}, "Cases");
  whenShown((isReturn) => {
    if (isReturn || query.size === 0) return;
    title.scrollIntoView(); // the reader has come from a menu or the pager
    if (!list.contains(document.activeElement)) focusOn(title);
  });
  return [top, h("section", "cases", h("header", "row", title, update), list)];
}
