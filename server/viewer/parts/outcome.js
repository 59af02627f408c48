import { h } from "../core/dom.js";
import { when } from "../core/format.js";
import { changesView } from "./changes.js";

const verbs = new Map([
  ["approve", "approved"],
  ["deny", "denied"],
  ["supply", "gave the result of"],
  ["fail", "reported the failure of"],
  ["retry", "retried"],
  ["answer", "answered"],
]);

/** @param {RunEvent} event */
export const isWithdrawnWait = (event) => event.eventName === "tool.withdrawn" && event.step_kind === "wait";

/**
 * Returns the event that ended a call's wait.
 * @param {Waiting} waiting
 * @param {RunEvent[]} events since it was seen waiting
 */
export function outcomeOf({ call }, events) {
  return events.find((event) => {
    const isSettled =
      event.call === call && ["run.decided", "run.signalled", "tool.finished"].includes(event.eventName);
    return (
      isSettled ||
      (event.call === call && isWithdrawnWait(event)) ||
      event.replaces === call ||
      event.status === "cancelled"
    );
  });
}

/**
 * Says who decided what, and what they changed.
 * @param {Pick<RunEvent, "by" | "action" | "tool" | "call" | "step_kind" | "at" | "arguments">} decision
 * @param {JsonObject} [asked] the arguments that the model gave
 */
export const decisionView = ({ by, action = "", tool, call, step_kind: stepKind, at, arguments: edited }, asked) =>
  h(
    "div",
    "outcome",
    h(
      "p",
      {},
      h("strong", {}, by || (action === "answer" ? "The user" : "Someone")),
      ` ${verbs.get(action) ?? "decided on"} `,
      h("code", {}, stepKind ? call : tool),
      at && ` · ${when(at)}`,
    ),
    edited && asked && changesView(asked, edited),
  );

/** @param {RunEvent} event */
export const signalView = ({ by, call, at }) =>
  h(
    "p",
    "outcome",
    h("strong", {}, by || "Someone"),
    " sent a signal for ",
    h("code", {}, call),
    at && ` · ${when(at)}`,
  );

/** @param {Waiting} waiting @param {RunEvent} event */
export function outcomeView(waiting, event) {
  if (event.eventName === "run.signalled") return signalView(event);
  if (event.reason === "expired") return h("p", "outcome", "Nobody answered within its time limit.");
  if (event.eventName === "run.decided") return decisionView(event, waiting.arguments);
  if (event.status === "cancelled") return h("p", "outcome", "The run was cancelled, so this no longer waits.");
  if (isWithdrawnWait(event)) return h("p", "outcome", "The workflow's code no longer waits here.");
  if (event.replaces) return h("p", "outcome", "This call is asked about again, on a card of its own.");
  const result = event.response.messages?.[0]?.content[0];
  return h(
    "p",
    "outcome",
    "This ended with no decision. ",
    result?.is_error ? result.output : `The ${waiting.step_kind ? "step" : "tool"} has given its result.`,
  );
}
