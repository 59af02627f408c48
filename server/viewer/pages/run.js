import { address } from "../core/address.js";
import { getConversation, getRun } from "../core/api.js";
import { isEndUser, may } from "../core/caller.js";
import { fill, h, refill } from "../core/dom.js";
import { evaluationOfRun } from "../core/evaluation.js";
import { cost, count, facts, tokens, when } from "../core/format.js";
import { state } from "../core/live.js";
import { RunWatch, hasEnded, isOver } from "../core/run_watch.js";
import { onceAFrame } from "../core/timing.js";
import { action } from "../parts/action.js";
import { callLine } from "../parts/call.js";
import { RunDecisions } from "../parts/decision.js";
import { Feed } from "../parts/feed.js";
import { caseButton } from "../parts/make_case.js";
import { Standstill, cancelRun, forkButton } from "../parts/run_controls.js";
import { Timeline } from "../parts/timeline.js";
import { evaluationButton, fold, heading, linkButton, note, runBadge, stats } from "../parts/widgets.js";

const tickEvery = 250;
const signalsNamed = 10;

/** The top of the page. It keeps its height whatever the run does, since the decisions are below it. */
class Overview {
  status = h("span", { role: "status" });
  figures = h("div");
  slot = h("div");

  /** @param {Run} run @param {() => void} onCancel */
  constructor(run, onCancel) {
    this.cancel = action("Cancel", this.slot, () => cancelRun(run.id).then(onCancel), "danger");
    this.makeCase = caseButton(run.conversation, this.slot, run);
    const about = h(
      "span",
      "one-line",
      this.status,
      " ",
      facts(run.workflow ? `workflow ${run.team}` : run.team, run.owner, when(run.created_at)),
    );
    const chat = linkButton(address("playground", "", { conversation: run.conversation }), "Write to the team");
    const conversation = linkButton(address("conversations", run.conversation), "Open its conversation");
    const evaluation = evaluationOfRun(run);
    this.element = h(
      "div",
      {},
      heading(
        run.title || "Run",
        about,
        evaluationButton(evaluation),
        may("chat") && !run.workflow && !evaluation && chat,
        conversation,
        !run.workflow && !evaluation && !isEndUser() && this.makeCase,
        may("chat") && !isOver(run) && this.cancel,
      ),
      this.slot,
      this.figures,
    );
  }

  /** @param {Run} run */
  show(run) {
    const { totals } = run;
    refill(this.status, runBadge(run));
    this.cancel.disabled = isOver(run);
    this.makeCase.disabled = run.status !== "completed";
    refill(
      this.figures,
      stats([
        ["Steps", count(run.steps)],
        ["Failed calls", count(totals.failed)],
        ["Tokens", count(tokens(totals))],
        ["Cost", h("span", { title: cost(totals) }, cost(totals))],
      ]),
    );
  }
}

/**
 * A timeline whose open bars grow, for as long as the server is there to say that they go on.
 * @param {AbortSignal} signal
 */
function liveTimeline(signal) {
  const timeline = new Timeline();
  const chart = h("div");
  const draw = onceAFrame(() => fill(chart, ...timeline.draw(Date.now())));
  const clock = setInterval(() => {
    const isPointedAt = chart.querySelector(".span:hover"); // redrawing would keep its tooltip from showing
    if (timeline.open.size > 0 && !state.isLost && !isPointedAt) draw();
  }, tickEvery);
  signal.addEventListener("abort", () => clearInterval(clock));

  /** @param {RunEvent} event */
  function add(event) {
    timeline.add(event);
    if (!event.live) draw();
  }
  return { timeline, chart, add };
}

/** @param {Run} run */
async function callsOf(run) {
  const { calls } = await getConversation(run.conversation);
  const own = calls.filter((call) => call.run === run.id);
  return h(
    "div",
    "thread",
    ...own.map((call) => callLine(run.conversation, call)),
    own.length === 0 && note("None is stored yet."),
  );
}

/** One that was sent for a mistyped step shows nowhere else. @param {Run} run */
function unusedSignals({ signals = [] }) {
  const rest = signals.length > signalsNamed ? ` and ${count(signals.length - signalsNamed)} more` : "";
  return (
    signals.length > 0 && note(`Signals that no wait has used: ${signals.slice(0, signalsNamed).join(", ")}${rest}.`)
  );
}

/** @param {View} view */
export async function runPage({ id, signal }) {
  const first = await getRun(id, signal);
  const [cards, signals, answer] = [h("div"), h("div", "signals"), h("div", "answer-slot")];
  const overview = new Overview(first, () => watch.refreshSoon());
  const standstill = new Standstill(() => watch.refreshSoon());
  const decisions = new RunDecisions((card) => cards.append(card.element));
  const { timeline, chart, add } = liveTimeline(signal);
  const mayFork = first.workflow && !evaluationOfRun(first) && may("call") && may("approve");
  const offer = (/** @type {string} */ step) =>
    mayFork && hasEnded(watch.run) && !watch.run.imported && forkButton(id, step);
  const feed = new Feed({ isWorkflow: first.workflow, answerSlot: answer, offer });

  /** @type {RunWatch} */
  const watch = new RunWatch(
    first,
    {
      onEvent(event) {
        add(event);
        feed.add(event);
      },
      onRun(run) {
        overview.show(run);
        standstill.show(run);
        decisions.show(run, watch.events);
        refill(signals, unusedSignals(run));
        feed.drawSteps(); // what they offer depends on how the run stands
      },
    },
    signal,
  );
  await watch.start();

  const more = h(
    "div",
    "folds",
    fold("Each step's time", () => timeline.list(Date.now())),
    fold("Calls to models, with their requests", () => callsOf(first)),
  );
  return [
    overview.element,
    cards,
    decisions.more,
    signals,
    standstill.element,
    answer,
    h("section", { className: "card timeline", ariaLabel: "Timeline" }, chart, more),
    feed.element,
  ];
}
