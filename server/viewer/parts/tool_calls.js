import { h } from "../core/dom.js";
import { resultView, toolCallView } from "./message.js";
import { resultOf } from "./step_tree.js";

/**
 * Draws a run's calls of tools from its events, and puts each result, from a tool or from a person, beside its call.
 */
export class ToolCalls {
  /**
   * The calls that have no result yet. One that has only been asked for is not on the page.
   * @type {Map<string, HTMLElement>}
   */
  open = new Map();
  /** The arguments of each call that has waited. @type {Map<string | undefined, JsonObject | undefined>} */
  asked = new Map();

  /** Returns a call's view if it should now be put on the page. @param {RunEvent} event */
  add(event) {
    const { eventName: name, call: id } = event;
    if (!id) return undefined;
    const earlier = this.open.get(event.replaces ?? "");
    if (earlier) this.open.set(id, earlier);

    if (name === "tool.started" || name === "team.started") return this.begin(id, event);
    if (name !== "run.waiting") return this.finish(id, event);
    this.asked.set(id, event.arguments);
    if (!this.open.has(id)) this.begin(id, event);
    return undefined;
  }

  /** @param {string} id @param {RunEvent} event */
  begin(id, event) {
    const view = toolCallView(event.tool, event.arguments ?? "");
    this.open.set(id, view);
    return view;
  }

  /** @param {string} id @param {RunEvent} event which may have no result */
  finish(id, event) {
    const result = resultOf(event);
    const isRouting = event.tool === "route" || event.eventName === "agent.handed_off";
    if (!result || (isRouting && !result.is_error)) return undefined;

    const view = this.open.get(id) ?? h("div", "tool");
    this.open.delete(id);
    view.append(resultView(result));
    return view.parentNode ? undefined : view;
  }
}
