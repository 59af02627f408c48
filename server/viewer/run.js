import { follow, get, path, post } from "./api.js";
import { decision } from "./approvals.js";
import { code } from "./code.js";
import { action, address, badge, fill, h, heading, linkButton, problem, stats, throttled } from "./dom.js";
import { cost, count, describe, textOf, tokens, when } from "./format.js";
import { markdown } from "./markdown.js";
import { partView, result, warnings } from "./message.js";
import { Timeline } from "./timeline.js";

const decisions = { approve: "approved", deny: "denied", supply: "gave the result of", fail: "failed", retry: "retried" };

/** @param {RunEvent} event @returns {Child[]} */
function describeEvent(event) {
  const parts = event.response.messages?.[0]?.content ?? [];
  const note = (/** @type {string} */ text) => h("p", "muted", text);
  switch (event.eventName) {
    case "user.message":
    case "model.replied":
      return [
        ...(event.attempts ?? []).map((a) => a.error && h("p", "notice waiting", `${a.model} failed and the call was made again: ${describe(a.error)}`)),
        ...parts.filter((part) => part.type !== "tool_call").map((part) => partView(part)), ...warnings(event.response.warnings),
      ];
    case "model.failed":
      return [problem(event.error ? describe(event.error) : event.detail)];
    case "route.started":
      return [event.route?.message_to_human && markdown(event.route.message_to_human), note(`→ ${event.route?.next.join(", ")}: ${event.route?.instructions}`)];
    case "tool.started":
      return [h("div", "tool", h("div", {}, h("h4", {}, "Call of ", h("code", {}, event.tool)), code(event.arguments ?? "")))];
    case "tool.finished":
      return event.tool === "route" && !parts[0].is_error ? [] : [h("div", "tool", result(parts[0]))];
    case "run.decided":
      return [note(`${event.by || "A person"} ${decisions[/** @type {keyof decisions} */ (event.action)]} ${event.tool}.`)];
    case "run.checkpoint":
      return [note("Older turns were summarised.")];
    default:
      return [];
  }
}

/** What was said and done, with each agent's words as they arrive. */
class Feed {
  element = h("div", "thread");
  /** @type {Map<string, HTMLElement>} */
  drafts = new Map();

  /** @param {RunEvent} event */
  add(event) {
    const agent = event.agent ?? "";
    if (event.eventName === "run.resumed" || event.eventName === "run.ended") for (const name of this.drafts.keys()) this.withdraw(name);
    if (/^(model\.|stream\.reset)/.test(event.eventName)) this.withdraw(agent);
    if (/^(stream\.(text|json)|route\.message)\.delta$/.test(event.eventName)) {
      const draft = this.drafts.get(agent) ?? this.element.appendChild(h("article", "turn draft", h("h2", {}, agent), h("p")));
      this.drafts.set(agent, draft);
      draft.lastElementChild?.append(textOf(event.response.messages?.[0]));
    }
    const content = event.live ? [] : describeEvent(event).filter(Boolean);
    const fromUser = event.eventName === "user.message";
    const speaker = fromUser ? (event.attempts ? "transcript" : "user") : agent;
    if (content.length) this.element.append(h("article", fromUser ? "turn user" : "turn", h("h2", {}, speaker), ...content));
  }

  /** @param {string} agent */
  withdraw(agent) {
    this.drafts.get(agent)?.remove();
    this.drafts.delete(agent);
  }
}

/** @param {Run} run @param {HTMLElement} slot */
function overview(run, slot) {
  const act = (/** @type {string} */ verb) => () => post(path`runs/${run.id}/${verb}`).then(() => dispatchEvent(new HashChangeEvent("hashchange")));
  return [
    heading(run.title || "Run", h("span", { role: "status" }, badge(run.status), ` ${run.team} · ${when(run.updated_at)}`),
      linkButton(address("conversations", run.conversation), "Open its conversation"),
      ["stopped", "failed"].includes(run.status) && action("Resume", slot, act("resume")),
      !["completed", "cancelled"].includes(run.status) && action("Cancel", slot, act("cancel"), "danger")),
    run.reason && problem(`${run.reason.replaceAll("_", " ")}: ${run.error ? describe(run.error) : run.detail}`),
    stats([["Steps", count(run.steps)], ["Failed calls", count(run.totals.failed)], ["Tokens", count(tokens(run.totals))], ["Cost", cost(run.totals)]]),
  ];
}

/** @param {View} view */
export async function runPage({ id, signal }) {
  const [top, slot, chart, asks] = [h("div"), h("div"), h("div"), h("div")];
  const timeline = new Timeline();
  const feed = new Feed();
  const draw = throttled(() => fill(chart, timeline.draw()));
  /** Cards stay in place, so that an edit in progress survives new events. @type {Map<string, HTMLElement>} */
  const cards = new Map();
  let shown = "";
  let sequence = 0;

  async function refresh() {
    /** @type {Run} */
    const run = await get(path`runs/${id}`, {}, signal);
    if (run.sequence < sequence || shown === run.sequence + run.status) return;
    [sequence, shown] = [run.sequence, run.sequence + run.status];
    fill(top, ...overview(run, slot));
    const waiting = new Map((run.waiting ?? []).map((w) => [w.call + w.since, w]));
    for (const [key, card] of cards) if (!waiting.has(key) && cards.delete(key)) card.remove();
    for (const [key, w] of waiting) if (!cards.has(key)) cards.set(key, asks.appendChild(decision(w)));
    dispatchEvent(new Event("waiting"));
  }

  const report = (/** @type {unknown} */ error) => signal.aborted || fill(slot, problem(error));
  const refreshSoon = throttled(() => refresh().catch(report));
  await refresh();
  const clock = setInterval(() => timeline.open.size && draw(), 250);
  signal.addEventListener("abort", () => clearInterval(clock));
  (async () => {
    for await (const event of follow(id, signal)) {
      timeline.add(event);
      feed.add(event);
      if (!event.live) draw();
      if (!event.live && event.sequence > sequence) refreshSoon();
    }
  })().catch(report);
  return [top, slot, asks, chart, feed.element];
}
