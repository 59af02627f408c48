import { h } from "./dom.js";
import { cost, count, duration, sum, tokens } from "./format.js";

/**
 * @typedef {object} Span
 * @property {"model" | "tool" | "route" | "wait" | "error"} kind
 * @property {string} label
 * @property {number} start
 * @property {number} [end] unset while it goes on
 */

const kinds = { model: "Model", tool: "Tool", route: "Routing", wait: "Waiting", error: "Failed call" };

/** Maps time to a share of the width. Stretches with no work are shortened, or a night's wait would hide the rest. @param {Span[]} spans @param {number} now */
function scale(spans, now) {
  const changes = spans.flatMap((s) => {
    const works = s.kind === "wait" || s.kind === "route" ? 0 : 1;
    return [[s.start, works], [s.end ?? now, -works]];
  }).sort((a, b) => a[0] - b[0]);
  let open = 0;
  const steps = changes.map(([at, change], i) => {
    const step = { at, length: i ? at - changes[i - 1][0] : 0, busy: open > 0 };
    open += change;
    return step;
  });
  const longestPause = steps.reduce((ms, step) => ms + (step.busy ? step.length : 0), 1) / 5;
  let total = 0;
  const places = new Map(steps.map((step) => [step.at, (total += step.busy ? step.length : Math.min(step.length, longestPause))]));
  return (/** @type {number} */ at) => (100 * (places.get(at) ?? total)) / (total || 1);
}

/** Who did what and when, from a run's events. */
export class Timeline {
  /** @type {Map<string, {spans: Span[], totals: Totals[]}>} */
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
    const at = event.at ? Date.parse(event.at) : Date.now();
    if (event.eventName === "run.ended" || event.eventName === "run.resumed") this.settle(at, event.eventName === "run.ended");
    if (!event.agent) return;
    const lane = this.lane(event.agent);
    for (const agent of event.route?.next ?? []) this.lane(agent); // in the order asked for, whoever answers first
    const key = event.call ? "call " + event.call : "agent " + event.agent;
    const begin = (/** @type {Span["kind"]} */ kind, /** @type {string} */ label) => this.open.set(key, lane.spans[lane.spans.push({ kind, label, start: at }) - 1]);
    const earlierKey = event.replaces ? "call " + event.replaces : key;
    const current = this.open.get(earlierKey);
    if (event.live) return void (current || begin("model", "answering"));

    if (current && this.open.delete(earlierKey)) {
      if (event.call) current.end = at;
      else lane.spans.splice(lane.spans.indexOf(current), 1); // the attempts have its true times
    }
    if (event.eventName === "tool.started" || event.eventName === "team.started") begin("tool", event.tool ?? "");
    if (event.eventName === "route.started") begin("route", "→ " + event.route?.next.join(", "));
    if (event.eventName === "run.waiting") begin("wait", event.waits_for?.replace("_", " ") ?? "");
    if (event.totals) lane.totals.push(event.totals);
    for (const attempt of event.attempts ?? []) {
      const start = Date.parse(attempt.started_at);
      const label = attempt.error ? `${attempt.model}: ${attempt.error.kind}` : attempt.model;
      lane.spans.push({ kind: attempt.error ? "error" : "model", label, start, end: start + attempt.latency_ms });
    }
  }

  /** @param {number} at @param {boolean} all or else only the model calls, which do not survive their process */
  settle(at, all) {
    for (const [key, span] of this.open) if ((all || span.kind === "model") && this.open.delete(key)) span.end = at;
  }

  draw() {
    const now = Date.now();
    const place = scale([...this.lanes.values()].flatMap((lane) => lane.spans), now);
    const length = (/** @type {Span} */ span) => Math.max(0, (span.end ?? now) - span.start);
    const lanes = [...this.lanes].map(([agent, lane]) => {
      const track = h("div", "track");
      /** When each row of the lane is free again. @type {number[]} */
      const rows = [];
      for (const span of lane.spans.toSorted((a, b) => a.start - b.start)) {
        const free = rows.findIndex((end) => end <= span.start + 2);
        const row = free < 0 ? rows.length : free;
        rows[row] = span.end ?? now;
        const title = `${kinds[span.kind]}: ${span.label}, ${duration(length(span))}`;
        const bar = h("div", { className: `span ${span.kind} ${span.end === undefined ? "open" : ""}`, title, role: "img", ariaLabel: title }, h("span", {}, span.label));
        Object.assign(bar.style, { left: place(span.start) + "%", width: place(span.end ?? now) - place(span.start) + "%", top: row * 26 + "px" });
        track.append(bar);
      }
      track.style.height = Math.max(1, rows.length) * 26 - 2 + "px";
      const total = sum(lane.totals);
      const working = lane.spans.reduce((ms, span) => ms + (span.kind === "wait" || span.kind === "route" ? 0 : length(span)), 0);
      return h("div", "lane", h("div", {}, h("strong", {}, agent), h("small", "muted", `${duration(working)} · ${count(tokens(total))} tokens · ${cost(total)}`)), track);
    });
    const legend = Object.entries(kinds).map(([kind, name]) => h("span", {}, h("i", `swatch ${kind}`), name));
    return h("section", { className: "card timeline", ariaLabel: "Timeline" }, ...lanes, h("div", "legend", ...legend, h("span", "muted", "Long waits are shortened")));
  }
}
