import { get, parseTyped, path, post } from "./api.js";
import { code } from "./code.js";
import { action, address, empty, field, fill, h, heading } from "./dom.js";
import { when } from "./format.js";

/** Returns the calls that wait. A run may still be running while one of its agents waits. @param {AbortSignal} [signal] */
export async function waitingCalls(signal) {
  /** @type {{runs: Run[]}[]} */
  const pages = await Promise.all(["waiting", "running"].map((status) => get("runs", { status, limit: "100" }, signal)));
  return pages.flatMap((page) => page.runs).flatMap((run) => (run.waiting ?? []).map((waiting) => ({ run, waiting })));
}

/** A card on which a person settles one call. @param {Waiting} w @param {Run} [run] is linked to */
function decision(w, run) {
  const slot = h("div");
  const shown = h("div", {}, w.question ? h("p", {}, w.question) : code(w.arguments));
  const text = h("input", { type: "text" });
  const card = h("section", "card form decision");
  /** @param {string} label @param {string} verb @param {() => object} body */
  const button = (label, verb, body, style = "") => action(label, slot, async () => {
    await post(path`runs/${w.run}/${verb}`, { call: w.call, ...body() });
    const outcome = { approve: "Approved", deny: "Denied", messages: "Answered" }[verb] ?? "Settled";
    const receipt = h("p", { className: "muted", role: "status", tabIndex: -1 }, `${outcome} ${w.tool}. `, run && h("a", { href: address("runs", run.id) }, "Follow the run"));
    fill(card, receipt).classList.remove("decision");
    receipt.focus({ preventScroll: true });
    dispatchEvent(new Event("waiting"));
  }, style);

  const editor = h("textarea", { className: "mono", rows: 6, ariaLabel: "Arguments", value: JSON.stringify(w.arguments, null, 2) });
  const edit = h("button", { type: "button" }, "Edit");
  edit.onclick = () => {
    fill(shown, editor);
    edit.hidden = true;
    editor.focus();
  };
  const original = editor.value;
  const forQuestion = () => [field("The user's answer", text), button("Answer", "messages", () => ({ text: text.value }), "primary")];
  const forCall = () => w.waits_for === "approval"
    ? [button("Approve", "approve", () => (editor.value === original ? {} : { arguments: parseTyped(editor.value) }), "primary"), edit,
      field("Reason, if you deny it", text), button("Deny", "deny", () => ({ reason: text.value }), "danger")]
    : [field("The result, or why it failed", text), button("It succeeded", "settle", () => ({ result: text.value }), "primary"),
      button("It failed", "settle", () => ({ error: text.value }), "danger"), w.waits_for === "unknown_outcome" && !w.running && button("Run it again", "settle", () => ({ retry: true }))];
  const verb = { approval: "asks to run", result: "waits for the result of", answer: "has a question from" }[w.waits_for] ?? (w.running ? "is still running" : "may or may not have run");
  return fill(card,
    h("header", {}, h("h2", {}, `${w.agent} ${verb} `, h("code", {}, w.tool)),
      h("p", "muted", run && h("a", { href: address("runs", run.id) }, run.title || run.team), `${run?.owner ? " · " + run.owner : ""}${run ? " · " : ""}Since ${when(w.since)}${w.detail ? " · " + w.detail : ""}`)),
    shown, h("div", "row", ...(w.question ? forQuestion() : forCall())), slot);
}

/**
 * Returns a function that brings the cards in a list up to date. They stay in place,
 * so that an edit in progress survives, as does the note of a decision made here.
 * @param {HTMLElement} list
 */
export function decisionList(list) {
  /** @type {Map<string, HTMLElement>} */
  const cards = new Map();
  return (/** @type {{waiting: Waiting, run?: Run}[]} */ calls) => {
    const open = new Map(calls.map((call) => [[call.waiting.run, call.waiting.call, call.waiting.since, call.waiting.running].join(), call]));
    for (const [key, card] of cards) if (!open.has(key) && cards.delete(key) && !card.querySelector("[role=status] a")) card.remove();
    for (const [key, { waiting, run }] of open) if (!cards.has(key)) cards.set(key, list.appendChild(decision(waiting, run)));
    dispatchEvent(new Event("waiting"));
  };
}

/** @param {View} view */
export async function approvalsPage({ signal }) {
  const list = h("div");
  const nothing = empty("Nothing is waiting", "A call appears here when its tool needs approval, when it waits for a result from outside, or when a crash left its outcome unknown.");
  const update = decisionList(list);
  async function refresh() {
    const calls = await waitingCalls(signal);
    update(calls);
    nothing.hidden = calls.length > 0;
  }
  await refresh();
  const poll = setInterval(() => refresh().catch(() => "the next poll tries again"), 2000);
  signal.addEventListener("abort", () => clearInterval(poll));
  return [heading("Approvals", "Each decision covers one call, once."), list, nothing];
}
