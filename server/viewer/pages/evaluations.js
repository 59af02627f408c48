import { address } from "../core/address.js";
import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { cost, count, percent, when } from "../core/format.js";
import { code } from "../parts/code.js";
import { hiddenNote, pageSize, pagedList } from "../parts/listing.js";
import { badge, empty, heading } from "../parts/widgets.js";

const firstSuite = `model: gpt-4o
cases:
  - {prompt: "Tea 3, pizza 9. Total?", expect: {contains: "12"}}`;

/** @param {Evaluation} evaluation */
function rowOf({ id, name, models, created_at: created, totals, status }) {
  const link = h("a", { className: "title", href: address("evaluations", id) }, name || "(unnamed)");
  const rates = models.map((score) =>
    h("div", {}, h("span", "one-line", score.model), h("b", {}, percent(score.rate))),
  );
  const cases = models.length > 0 ? count(Math.max(...models.map((score) => score.cases))) : "";
  return {
    key: id,
    cells: [link, rates.length > 0 && h("div", "rates", ...rates), when(created), cases, cost(totals), badge(status)],
  };
}

const nothing = () =>
  empty(
    "No evaluations yet",
    "An evaluation asks models the same cases, and checks their answers. Save this as suite.yaml:",
    code(firstSuite),
    h("p", "muted", "Then compare two models on it, or a new one with what your stored calls were answered:"),
    code(
      "agx eval suite.yaml --model gpt-4o --model gpt-6-luna\nagx eval --from-store --from-model gpt-4o --model gpt-6-luna",
    ),
    hiddenNote(),
  );

/** @param {View} view */
export async function evaluationsPage(view) {
  /** @param {string} before */
  async function load(before) {
    /** @type {{evaluations: Evaluation[]}} */
    const { evaluations } = await get("viewer/evaluations", { before, limit: String(pageSize + 1) }, view.signal);
    const next = evaluations.length > pageSize ? evaluations[pageSize - 1].id : undefined;
    return { rows: evaluations.slice(0, pageSize).map(rowOf), next };
  }

  const columns = ["Suite", "Passed", "Started", "#Cases", "#Cost", "Status"];
  const list = await pagedList(view, { page: "evaluations", cursor: "before", columns, load, nothing: nothing() });
  return [heading("Evaluations"), ...list];
}
