import { code } from "./code.js";
import { h, problem } from "./dom.js";
import { describe, textOf } from "./format.js";
import { markdown } from "./markdown.js";
import { partView, result, warnings } from "./message.js";

const decisions = { approve: "approved", deny: "denied", supply: "gave the result of", fail: "failed", retry: "retried", answer: "answered" };

/** @param {RunEvent} event */
const callView = (event) => h("div", "tool", h("div", {}, h("h4", {}, "Call of ", h("code", {}, event.tool)), code(event.arguments ?? "")));

/** One notice for each way in which the attempts before a reply failed. @param {Attempt[]} [attempts] */
function setbacks(attempts = []) {
  const alike = Map.groupBy(attempts.filter((a) => a.error && a.error.kind !== "cancelled"), (a) => a.model + a.error?.kind);
  return [...alike.values()].map(({ 0: first, length }) =>
    h("p", "notice waiting", h("code", {}, "retry"), ` ${first.model} failed ${length > 1 ? `${length} times` : "once"}: ${first.error && describe(first.error)}`));
}

/** @param {RunEvent} event @returns {Child[]} */
function describeEvent(event) {
  const parts = event.response.messages?.[0]?.content ?? [];
  const note = (/** @type {string} */ text) => h("p", "muted", text);
  const interrupted = event.reason === "interrupted" && note("The user interrupted this reply.");
  switch (event.eventName) {
    case "user.message":
    case "message.sent":
    case "model.replied":
      return [...setbacks(event.attempts), ...warnings(event.response.warnings), ...parts.filter((part) => part.type !== "tool_call").map((part) => partView(part)), interrupted];
    case "model.failed":
      return [interrupted || problem(event.error ? describe(event.error) : event.detail)];
    case "route.started":
      return [event.route?.message_to_human && markdown(event.route.message_to_human), note(`→ ${event.route?.next.join(", ")}: ${event.route?.instructions}`)];
    case "run.decided":
      return [note(`${event.by || "A person"} ${decisions[/** @type {keyof decisions} */ (event.action)]} ${event.tool}.`), event.action === "answer" && note(`${event.question} ${event.detail}`)];
    case "agent.handed_off":
      return [note(`${event.to} has the user now.`)];
    case "message.refused":
    case "agent.halted":
      return [h("p", "notice waiting", event.detail)];
    case "run.checkpoint":
      return [note("Older turns were summarised.")];
    case "result.shortened":
    case "tool.withdrawn":
      return [h("p", "notice waiting", `${event.tool ? `${event.tool} did not run: ` : ""}${event.detail}`)];
    case "run.resumed":
      return [event.detail && note(`The run goes on, and ${event.detail}.`)];
    default:
      return [];
  }
}

/** What was said and done, with each agent's words as they arrive. */
export class Feed {
  element = h("div", "thread");
  /** @type {Map<string, HTMLElement>} */
  drafts = new Map();
  /** Where each open call's result will go. One that has only been asked for is not on the page yet. @type {Map<string | undefined, Element>} */
  calls = new Map();
  /** The latest card. It grows until another agent speaks, and drafts stay below it. @type {HTMLElement | undefined} */
  turn;

  /** @param {RunEvent} event */
  add(event) {
    const agent = event.agent ?? "";
    const thread = `${event.parent ?? ""} ${agent}`; // two calls of a team have agents of the same names
    if (event.eventName === "run.resumed" || event.eventName === "run.ended") for (const name of this.drafts.keys()) this.withdraw(name);
    if (/^(model\.|stream\.reset)/.test(event.eventName)) this.withdraw(thread);
    if (/^(stream\.(text|json)|route\.message)\.delta$/.test(event.eventName)) {
      const draft = this.drafts.get(thread) ?? this.element.appendChild(h("article", "turn draft", h("h2", {}, agent), h("p")));
      this.drafts.set(thread, draft);
      draft.lastElementChild?.append(textOf(event.response.messages?.[0]));
    }
    if (!event.live) this.record(event);
  }

  /** @param {RunEvent} event */
  record(event) {
    const content = [...describeEvent(event), this.trackCall(event)].filter((child) => child instanceof Element);
    if (!content.length) return;
    const fromUser = event.eventName === "user.message" || event.eventName === "message.sent";
    const speaker = fromUser ? (event.attempts ? "transcript" : "user") : (event.agent ?? "run");
    if (!this.turn || this.turn.firstChild?.textContent !== speaker) {
      this.turn = this.element.insertBefore(h("article", fromUser ? "turn user" : "turn", h("h2", {}, speaker)), this.element.querySelector(".draft"));
    }
    this.turn.append(...content);
  }

  /** Puts a result, from a tool or from a person, beside its call. Returns the call if it is yet to be shown. @param {RunEvent} event */
  trackCall(event) {
    const earlier = this.calls.get(event.replaces);
    if (earlier) this.calls.set(event.call, earlier);
    const started = event.eventName === "tool.started" || event.eventName === "team.started";
    if (started || (event.eventName === "run.waiting" && !this.calls.has(event.call))) this.calls.set(event.call, callView(event));
    if (started) return this.calls.get(event.call);
    const outcome = event.response.messages?.[0]?.content.find((part) => part.type === "tool_result");
    if (!outcome || !event.call || (event.tool === "route" && !outcome.is_error)) return undefined;
    const call = this.calls.get(event.call) ?? h("div", "tool");
    this.calls.delete(event.call);
    call.append(result(outcome));
    return call.parentNode ? undefined : call;
  }

  /** @param {string} thread */
  withdraw(thread) {
    this.drafts.get(thread)?.remove();
    this.drafts.delete(thread);
  }
}
