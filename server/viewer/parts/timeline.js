import { h } from "../core/dom.js";
import { cost, count, duration, facts, sum, tokens } from "../core/format.js";

/**
 * @typedef {object} Span
 * @property {"model" | "tool" | "route" | "wait" | "error"} kind
 * @property {string} label
 * @property {number} start
 * @property {number} [end] unset while it goes on
 */
/** @typedef {{spans: Span[], totals: Totals[]}} Lane */

const kinds = { model: "Model", tool: "Tool", route: "Routing", wait: "Waiting", error: "Failed call" };
const rowHeight = 26;

/** @param {Span} span */
const isWork = (span) => span.kind !== "wait" && span.kind !== "route";

/** @param {Span} span @param {number} now */
const lengthOf = (span, now) => Math.max(0, (span.end ?? now) - span.start);

/** @param {Span} span @param {number} now */
const describeSpan = (span, now) => `${kinds[span.kind]}: ${span.label}, ${duration(lengthOf(span, now))}`;

/**
 * Maps time to a share of the width. Stretches with no work are shortened, or a night's wait would hide the rest.
 * @param {Span[]} spans
 * @param {number} now
 */
function scale(spans, now) {
  const edges = spans.flatMap((span) => [
    { at: span.start, change: Number(isWork(span)) },
    { at: span.end ?? now, change: -Number(isWork(span)) },
  ]);
  edges.sort((a, b) => a.at - b.at);

  let working = 0;
  const stretches = edges.map(({ at, change }, i) => {
    const stretch = { end: at, length: i ? at - edges[i - 1].at : 0, isBusy: working > 0 };
    working += change;
    return stretch;
  });
  const busy = stretches.reduce((ms, stretch) => ms + (stretch.isBusy ? stretch.length : 0), 1);

  let total = 0;
  /** @type {Map<number, number>} */
  const places = new Map();
  for (const { end, length, isBusy } of stretches) {
    total += isBusy ? length : Math.min(length, busy / 5);
    places.set(end, total);
  }
  return (/** @type {number} */ at) => (100 * (places.get(at) ?? total)) / (total || 1);
}

/**
 * Spans that overlap get rows of their own.
 * @param {Span[]} spans
 * @param {(at: number) => number} place
 * @param {number} now
 */
function track(spans, place, now) {
  const element = h("div", "track");
  /** When each row is free again. @type {number[]} */
  const rows = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const free = rows.findIndex((end) => end <= span.start + 2); // times are rounded
    const row = free < 0 ? rows.length : free;
    rows[row] = span.end ?? now;

    const title = describeSpan(span, now);
    const className = `span ${span.kind} ${span.end === undefined ? "open" : ""}`;
    const bar = h("div", { className, title, role: "img", ariaLabel: title }, h("span", {}, span.label));
    bar.style.left = place(span.start) + "%";
    bar.style.width = place(span.end ?? now) - place(span.start) + "%";
    bar.style.top = row * rowHeight + "px";
    element.append(bar);
  }
  element.style.height = Math.max(1, rows.length) * rowHeight - 2 + "px";
  return element;
}

/** Who did what and when, from a run's events. */
export class Timeline {
  /** @type {Map<string, Lane>} */
  lanes = new Map();
  /** What goes on, by call or by agent. @type {Map<string, Span>} */
  open = new Map();

  /** @param {string} agent */
  lane(agent) {
    const lane = this.lanes.get(agent) ?? { spans: [], totals: [] };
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

    const lane = this.lane(event.agent);
    for (const agent of event.route?.next ?? []) this.lane(agent); // in the order asked for, whoever answers first
    const key = event.call ? "call " + event.call : "agent " + event.agent;
    /** @param {Span["kind"]} kind @param {string} label */
    const begin = (kind, label) => {
      const span = { kind, label, start: at };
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
    const place = scale(
      [...this.lanes.values()].flatMap((lane) => lane.spans),
      now,
    );
    const lanes = [...this.lanes].map(([agent, { spans, totals }]) => {
      const total = sum(totals);
      const worked = spans.filter(isWork).reduce((ms, span) => ms + lengthOf(span, now), 0);
      const figures = facts(duration(worked), `${count(tokens(total))} tokens`, cost(total));
      return h(
        "div",
        "lane",
        h("div", {}, h("strong", {}, agent), h("small", "muted", figures)),
        track(spans, place, now),
      );
    });
    const legend = Object.entries(kinds).map(([kind, name]) => h("span", {}, h("i", `swatch ${kind}`), name));
    return [...lanes, h("div", "legend", ...legend, h("span", "muted", "Long waits are shortened"))];
  }

  /** Lists what the bars show, for a reader with no mouse. @param {number} now */
  list(now) {
    const steps = [...this.lanes].flatMap(([agent, { spans }]) => spans.map((span) => ({ agent, span })));
    steps.sort((a, b) => a.span.start - b.span.start);
    return h("ol", "steps", ...steps.map(({ agent, span }) => h("li", {}, facts(agent, describeSpan(span, now)))));
  }
}
