import { h } from "../core/dom.js";
import { cost, count, counted, duration, facts, sum, tokens, when } from "../core/format.js";
import { barsOf, isWork, scale } from "./spans.js";
import { resultOf } from "./step_tree.js";

/** @typedef {import("./spans.js").Span} Span */
/** @typedef {{spans: Span[], totals: Totals[], steps: Set<string>}} Lane */

const kinds = {
  model: "Model",
  tool: "Tool",
  step: "Step",
  route: "Routing",
  wait: "Waiting",
  sleep: "Sleep",
  error: "Failed call",
};
const kindsOfTeams = ["model", "tool", "route", "wait", "error"];
const rowHeight = 26;
/** A workflow that names its steps in a loop would otherwise have a lane for each. */
const mostLanes = 24;

/** @param {Span} span @param {number} now */
const lengthOf = (span, now) => Math.max(0, (span.end ?? now) - span.start);

/** @param {Span} span */
const labelOf = (span) => (span.times ? `${count(span.times)} times` : span.label);

/** @param {Span} span @param {number} now */
const describeSpan = (span, now) => `${kinds[span.kind]}: ${labelOf(span)}, ${duration(lengthOf(span, now))}`;

/** @param {Span[]} spans @param {(at: number) => number} place @param {number} now */
function track(spans, place, now) {
  const element = h("div", "track");
  let rows = 1;
  for (const { span, row } of barsOf(spans, place, now)) {
    rows = Math.max(rows, row + 1);
    const title = describeSpan(span, now);
    const className = `span ${span.kind} ${span.end === undefined ? "open" : ""}`;
    const bar = h("div", { className, title, role: "img", ariaLabel: title }, h("span", {}, labelOf(span)));
    bar.style.left = place(span.start) + "%";
    bar.style.width = place(span.end ?? now) - place(span.start) + "%";
    bar.style.top = row * rowHeight + "px";
    element.append(bar);
  }
  element.style.height = rows * rowHeight - 2 + "px";
  return element;
}

/** @param {RunEvent} event */
const asksModel = (event) => event.step_kind === "request" || event.step_kind === "extract";

/**
 * Returns the span that a step's event begins, if any.
 * @param {RunEvent} event
 * @param {number} start
 * @returns {Span | undefined}
 */
function spanOfStep(event, start) {
  const label = event.call ?? "";
  const until = event.wake_at && `until ${when(event.wake_at)}`;
  switch (event.eventName) {
    case "tool.started":
      return { kind: asksModel(event) ? "model" : "step", label, start };
    case "team.started":
      return { kind: "step", label, start, isAround: true };
    case "timer.set":
      return { kind: "sleep", label: facts(event.step_kind !== "sleep" && "before a retry", until), start };
    case "run.waiting":
      return { kind: "wait", label: facts(event.waits_for?.replace("_", " "), until), start };
    default:
      return undefined;
  }
}

/** Lets a line break after each slash. @param {string} path */
const breakable = (path) => path.split(/(?<=\/)/).flatMap((piece) => [piece, h("wbr")]);

/** @param {Lane} lane @param {number} now */
function figuresOf({ spans, totals, steps }, now) {
  const total = sum(totals);
  const worked = spans.filter(isWork).reduce((ms, span) => ms + lengthOf(span, now), 0);
  const isAgents = steps.size === 0;
  return facts(
    steps.size > 1 && counted(steps.size, "step"),
    (isAgents || spans.some(isWork)) && duration(worked),
    (isAgents || totals.length > 0) && facts(`${count(tokens(total))} tokens`, cost(total)),
  );
}

/** Makes one lane of those for which there is no room. @param {[string, Lane][]} lanes @returns {[string, Lane][]} */
function withinRoom(lanes) {
  if (lanes.length <= mostLanes) return lanes;
  const rest = lanes.slice(mostLanes - 1).map(([, lane]) => lane);
  const together = {
    spans: rest.flatMap((lane) => lane.spans),
    totals: rest.flatMap((lane) => lane.totals),
    steps: new Set(rest.flatMap((lane) => [...lane.steps])),
  };
  return [...lanes.slice(0, mostLanes - 1), [`${count(rest.length)} more`, together]];
}

/** Who did what and when, from a run's events. */
export class Timeline {
  /** @type {Map<string, Lane>} */
  lanes = new Map();
  /** What goes on, by call or by agent. @type {Map<string, Span>} */
  open = new Map();
  /** The names under which workflows stand in the run. Each step has a lane, and they need none. @type {Set<string>} */
  workflows = new Set();

  /** @param {string} agent */
  lane(agent) {
    const lane = this.lanes.get(agent) ?? { spans: [], totals: [], steps: new Set() };
    this.lanes.set(agent, lane);
    return lane;
  }

  /** @param {RunEvent} event */
  add(event) {
    const { eventName: name } = event;
    const at = event.at ? Date.parse(event.at) : Date.now();
    if (name === "run.ended") this.end(at, () => true);
    if (name === "run.resumed") this.end(at, (span) => span.kind === "model"); // it died with its process
    if (!event.agent) return;
    if (event.step) {
      this.workflows.add(event.agent);
      this.addStep(event, at);
      return;
    }

    const lane = this.lane(event.agent);
    for (const agent of event.route?.next ?? []) this.lane(agent); // in the order asked for, whoever answers first
    const key = event.call ? "call " + event.call : "agent " + event.agent;
    /** @param {Span["kind"]} kind @param {string} label */
    const begin = (kind, label) => {
      const span = { kind, label, start: at, isAround: name === "team.started" };
      lane.spans.push(span);
      this.open.set(key, span);
    };

    const earlierKey = event.replaces ? "call " + event.replaces : key;
    const current = this.open.get(earlierKey);
    if (event.live) {
      if (!current) begin("model", "answering");
      return;
    }
    this.open.delete(earlierKey);
    if (current && event.call) current.end = at;
    else if (current) lane.spans.splice(lane.spans.indexOf(current), 1); // the attempts have its true times

    if (name === "tool.started" || name === "team.started") begin("tool", event.tool ?? "");
    if (name === "route.started") begin("route", "→ " + event.route?.next.join(", "));
    if (name === "run.waiting") begin("wait", event.waits_for?.replace("_", " ") ?? "");
    if (event.totals) lane.totals.push(event.totals);
    for (const { model, error, started_at: started, latency_ms: latency } of event.attempts ?? []) {
      const start = Date.parse(started);
      lane.spans.push({
        kind: error ? "error" : "model",
        label: error ? `${model}: ${error.kind}` : model,
        start,
        end: start + latency,
      });
    }
  }

  /**
   * A map's items share their steps' lanes, and a step's calls to models come into its own.
   * @param {RunEvent} event
   * @param {number} at
   */
  addStep(event, at) {
    const lane = this.lane(`${event.agent}/${event.tool}`);
    lane.steps.add(`${event.parent} ${event.step}`);

    const earlierKey = "call " + (event.replaces ?? event.call);
    const current = this.open.get(earlierKey);
    this.open.delete(earlierKey);
    if (current) current.end = at;
    const hasFailed = event.eventName === "timer.set" || resultOf(event)?.is_error;
    if (current?.kind === "step" && hasFailed) current.kind = "error";
    if (current?.kind === "model") lane.spans.splice(lane.spans.lastIndexOf(current), 1); // its attempts have come

    const next = spanOfStep(event, at);
    if (!next) return;
    lane.spans.push(next);
    this.open.set("call " + event.call, next);
  }

  /** @param {number} at @param {(span: Span) => boolean} hasEnded */
  end(at, hasEnded) {
    for (const [key, span] of this.open) {
      if (!hasEnded(span)) continue;
      span.end = at;
      this.open.delete(key);
    }
  }

  /** @param {number} now */
  draw(now) {
    const spans = [...this.lanes.values()].flatMap((lane) => lane.spans);
    const place = scale(spans, now);
    // An agent that has yet to answer has its lane. A step that took no time, as one that a fork has kept, has none.
    const isAgent = (/** @type {string} */ name) => !this.workflows.has(name) && this.lane(name).steps.size === 0;
    const shown = [...this.lanes].filter(([name, lane]) => lane.spans.length > 0 || isAgent(name));
    const lanes = withinRoom(shown).map(([name, lane]) =>
      h(
        "div",
        "lane",
        h("div", {}, h("strong", {}, ...breakable(name)), h("small", "muted", figuresOf(lane, now))),
        track(lane.spans, place, now),
      ),
    );
    const used = new Set(this.workflows.size > 0 ? spans.map((span) => span.kind) : kindsOfTeams);
    const legend = Object.entries(kinds).map(
      ([kind, name]) => used.has(kind) && h("span", {}, h("i", `swatch ${kind}`), name),
    );
    return [...lanes, h("div", "legend", ...legend, h("span", "muted", "Long waits are shortened"))];
  }

  /** Lists what the bars show, for a reader with no mouse. @param {number} now */
  list(now) {
    const steps = [...this.lanes].flatMap(([agent, { spans }]) => spans.map((span) => ({ agent, span })));
    steps.sort((a, b) => a.span.start - b.span.start);
    return h("ol", "steps", ...steps.map(({ agent, span }) => h("li", {}, facts(agent, describeSpan(span, now)))));
  }
}
