import { KeyedList, fill, h, refill } from "../core/dom.js";
import { focusOn } from "../core/focus.js";
import { count, counted, duration, facts, sentence, textOf, when } from "../core/format.js";
import { button } from "./action.js";
import { code, withVisibleOrder } from "./code.js";
import { resultView } from "./message.js";
import { decisionView, isWithdrawnWait, signalView } from "./outcome.js";
import { resultOf } from "./step_tree.js";
import { badge, caution, checkField, note } from "./widgets.js";

// A workflow may have many thousands of steps. So a list draws only some of its rows, and a row draws what is within
// it only once it is opened.

/** @typedef {import("./step_tree.js").StepNode} StepNode */
/**
 * @typedef {object} StepTools
 * @property {() => {element: HTMLElement, add(event: RunEvent): void}} newFeed makes the view of a step's team
 * @property {(id: string) => Child} [offer] returns what can be done about a step
 */

const rowsAtOnce = 50;
const longestExcerpt = 200;

/** @param {JsonObject | undefined} shown */
export const isEmpty = (shown) => Object.keys(shown ?? {}).length === 0;

/** @param {StepNode} map */
function tally(map) {
  const items = [...map.children.values()];
  const states = [...Map.groupBy(items, (item) => item.state)].map(([state, some]) => `${count(some.length)} ${state}`);
  return facts(counted(items.length, "item"), ...states.sort());
}

/** @param {StepNode} node */
function summarise(node) {
  if (node.kind === "map") return tally(node);
  const { events } = node;
  const last = events.at(-1);
  if (!last) return "";

  const result = resultOf(last);
  const own = events.filter((event) => event.step);
  const attempts = own.filter((event) => event.eventName === "tool.started").length;
  return facts(
    result && own.length > 1 && duration(Date.parse(last.at ?? "") - Date.parse(own[0].at ?? "")),
    attempts > 1 && counted(attempts, "attempt"),
    last.wake_at && `until ${when(last.wake_at)}`,
    node.kind !== "request" && withVisibleOrder(result?.output?.slice(0, longestExcerpt) ?? ""),
  );
}

/** What an event adds to its step's history, less any result. @param {RunEvent} event @returns {Child[]} */
function describe(event) {
  const detail = event.detail ? sentence(event.detail) : "";
  const time = event.wake_at && when(event.wake_at);
  switch (event.eventName) {
    case "team.started":
      return [h("div", {}, h("h3", {}, "Input"), code(textOf(event.response.messages?.[0]?.content)))];
    case "timer.set":
      if (event.step_kind === "sleep") return [note(`Sleep until ${time}.`)];
      return [caution(`An attempt failed, with the next set for ${time}. `, detail)];
    case "run.waiting":
      if (event.waits_for === "unknown_outcome") return [caution("Its outcome was unknown. ", detail)];
      return [note(`A wait from ${when(event.at ?? "")}, ${time ? `until ${time}` : "with no limit"}. `, detail)];
    case "run.signalled":
      return [signalView(event), !event.step && code(event.detail ?? "")];
    case "run.decided":
      return [decisionView(event), event.action === "deny" && event.detail && note(event.detail)];
    case "tool.withdrawn":
      if (isWithdrawnWait(event)) return [note(detail)];
      return [caution("An attempt gave no outcome. ", detail)];
    default:
      return [detail && note(detail)];
  }
}

/** One step, map or item, which opens to show more. */
class Row {
  status = h("span");
  facts = h("span", "muted");
  history = h("div", "form");
  outcome = h("div", "form");
  offered = h("div", "row");
  /** How many of its events are drawn. */
  drawn = 0;
  /** It is set once the row has been opened. @type {StepList | undefined} */
  list;

  /** @param {StepNode} node @param {StepTools} tools */
  constructor(node, tools) {
    this.node = node;
    this.tools = tools;
    const kind = node.kind !== "item" && h("small", "muted", node.kind);
    const summary = h("summary", {}, h("code", {}, withVisibleOrder(node.name)), kind, this.status, this.facts);
    this.element = h("details", "step", summary);
    this.element.ontoggle = () => this.update();
  }

  update() {
    refill(this.status, badge(this.node.state));
    refill(this.facts, summarise(this.node));
    if (!this.element.open) return;
    this.list ??= this.drawBody();
    this.list.update();
    this.drawEvents();

    const id = this.node.events.find((event) => event.step)?.call;
    const offer = id && this.tools.offer?.(id);
    if (Boolean(offer) !== this.offered.hasChildNodes()) fill(this.offered, offer); // one that is in use must stay
  }

  drawBody() {
    const { node, tools } = this;
    const list = new StepList(node, tools);
    const shown = node.events.find((event) => !isEmpty(event.arguments))?.arguments;
    const team = node.kind === "team" ? tools.newFeed() : undefined;
    node.onInner = team && ((event) => team.add(event));
    for (const event of node.inner) team?.add(event);
    const parts = [shown && code(shown), this.history, list.element, team?.element, this.outcome, this.offered];
    this.element.append(h("div", "form step-body", ...parts));
    return list;
  }

  drawEvents() {
    const { events } = this.node;
    if (this.drawn === events.length) return;
    this.drawn = events.length;
    fill(this.history, ...events.flatMap(describe));
    const result = resultOf(events[events.length - 1]);
    fill(this.outcome, result?.output && resultView(result));
  }
}

/** The rows of a node's children. */
export class StepList {
  list = new KeyedList(h("div"));
  /** @type {Map<string, Row>} */
  rows = new Map();
  room = rowsAtOnce;
  more = button("", () => this.showMore());
  onlyOpen = h("input", { type: "checkbox" });
  filter = checkField("Hide those that are completed", this.onlyOpen);
  element = h("div", "step-list", this.filter, this.list.element, this.more);

  /** @param {StepNode} node @param {StepTools} tools */
  constructor(node, tools) {
    this.node = node;
    this.tools = tools;
    this.onlyOpen.onchange = () => this.update();
  }

  update() {
    const all = [...this.node.children.values()];
    const wanted = this.onlyOpen.checked ? all.filter((child) => child.state !== "completed") : all;
    const rows = wanted.slice(0, this.room).map((child) => this.rows.get(child.name) ?? new Row(child, this.tools));
    for (const row of rows) {
      this.rows.set(row.node.name, row);
      row.update();
    }
    this.list.show(rows.map((row) => ({ key: row.node.name, draw: () => row.element })));

    this.element.hidden = all.length === 0;
    this.filter.hidden = all.length <= rowsAtOnce;
    this.more.hidden = wanted.length <= this.room;
    this.more.textContent = `Show more (${count(Math.max(0, wanted.length - this.room))})`;
  }

  showMore() {
    const shown = this.room;
    this.room *= 2;
    this.update();
    const firstNew = this.list.element.children[shown];
    if (firstNew instanceof HTMLElement) focusOn(firstNew);
  }
}
