import { address } from "../core/address.js";
import { fill, h } from "../core/dom.js";
import { describe } from "../core/faults.js";
import { focusOn } from "../core/focus.js";
import { cost, counted, duration, facts, sentence } from "../core/format.js";
import { action } from "./action.js";
import { code, withVisibleOrder } from "./code.js";
import { badge, caution, failure, fold, note } from "./widgets.js";

// One case of an evaluation, with a column for each of a pair's answers. An answer is shown as it was written, and not
// as Markdown, since that is what the checks read.

/** The status whose colour each outcome has. */
const tones = { passed: "completed", failed: "failed", error: "stopped", pending: "pending" };

/** @param {Outcome} outcome */
const outcomeBadge = (outcome) => badge(outcome, tones[outcome]);

/** @param {string} text */
const written = (text) => h("div", "verbatim", withVisibleOrder(text));

/** @param {Finding} finding */
const findingView = ({ check, outcome, detail, judge }) =>
  h(
    "li",
    {},
    outcomeBadge(outcome),
    " ",
    h("code", {}, check),
    judge &&
      h(
        "span",
        "muted",
        outcome === "passed" || outcome === "failed" ? " The verdict of a model, " : " Judge: ",
        judge,
      ),
    detail && written(detail),
  );

/** @param {Output} output @returns {Child[]} */
function answerViews({ text, calls = [], warnings = [] }) {
  return [
    text && written(text),
    ...calls.map((call) =>
      h("div", "asked", h("p", "muted", "Call of ", h("code", {}, call.name)), code(call.arguments ?? {})),
    ),
    ...warnings.map((warning) => caution("Warning: ", sentence(warning))),
  ];
}

/** @param {Output} output */
function outputFacts({ model, run, usd, unpriced, seconds }) {
  const price = unpriced ? "cost unknown" : cost({ usd, unpriced: 0 });
  const link = run && h("a", { href: address("runs", run) }, "Open its run");
  return h("p", "facts muted", facts(model, price, seconds > 0 && duration(1000 * seconds)), " ", link);
}

/** @param {Trial} trial */
function trialView({ outcome, output, error, checks = [] }) {
  if (outcome === "pending" && checks.length === 0) return note("It has not been answered.");
  const isEmpty = !error && !output.text && !output.calls;
  return h(
    "div",
    "form",
    error && failure(describe(error)),
    isEmpty && note("The answer is empty."),
    ...answerViews(output),
    checks.length > 0 && h("ul", "findings", ...checks.map(findingView)),
    outputFacts(output),
  );
}

/** @param {Trial[]} trials */
function tally(trials) {
  if (trials.length === 1) return [outcomeBadge(trials[0].outcome)];
  return /** @type {Outcome[]} */ (Object.keys(tones)).map((outcome) => {
    const n = trials.filter((trial) => trial.outcome === outcome).length;
    return n > 0 && badge(outcome === "error" ? counted(n, outcome) : `${n} ${outcome}`, tones[outcome]);
  });
}

/** @param {string} name @param {Child[]} marks @param {...Child} content */
const column = (name, marks, ...content) =>
  h("div", "side form", h("header", "row", h("h4", {}, name), ...marks), ...content);

/** Of several trials it shows the first that went wrong, and folds the others. @param {string} name @param {Trial[]} trials */
function modelColumn(name, trials) {
  if (trials.length === 0) return column(name, [], note("It was not asked this case."));
  const shown = trials.find(({ outcome }) => outcome === "failed" || outcome === "error") ?? trials[0];
  if (trials.length === 1) return column(name, tally(trials), trialView(shown));

  /** @param {Trial} trial */
  const numbered = (trial) =>
    h("div", "form repeat", h("p", "muted", `Trial ${trial.repeat} `, outcomeBadge(trial.outcome)), trialView(trial));
  const others = trials.filter((trial) => trial !== shown);
  const more = fold(counted(others.length, "other trial"), () => h("div", "form", ...others.map(numbered)));
  return column(name, tally(trials), numbered(shown), more);
}

/** @param {Output | undefined} stored */
const storedColumn = (stored) =>
  column(
    "The stored answer",
    [],
    ...(stored ? [...answerViews(stored), outputFacts(stored)] : [note("This case has none.")]),
  );

/**
 * @typedef {object} Columns
 * @property {boolean} hasStored
 * @property {string[]} models
 * @property {(name: string) => Promise<PairedCase>} readWhole
 */

/** @param {PairedCase} first @param {Columns} columns */
export function pairedCase(first, { hasStored, models, readWhole }) {
  const [element, slot] = [h("article", "card form case"), h("div")];
  async function showWhole() {
    draw(await readWhole(first.name));
    focusOn(element);
  }

  /** @param {PairedCase} paired */
  function draw({ name, prompt, change, stored, trials, cut }) {
    const mark = change === "regressed" ? badge("regression", "failed") : badge("improvement", "completed");
    fill(
      element,
      h("header", "row", h("h3", {}, withVisibleOrder(name)), change && mark),
      prompt && prompt !== name && h("div", "prompt", written(prompt)),
      h(
        "div",
        "columns",
        hasStored && storedColumn(stored),
        ...models.map((model, i) => modelColumn(model, trials[i])),
      ),
      cut && h("div", "row", note("Some of this case is cut."), action("Show all of it", slot, showWhole)),
      slot,
    );
  }
  draw(first);
  return element;
}
