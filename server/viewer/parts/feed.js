import { h, isShown } from "../core/dom.js";
import { describe } from "../core/faults.js";
import { sentence, textOf } from "../core/format.js";
import { onceAFrame } from "../core/timing.js";
import { code } from "./code.js";
import { LiveMarkdown, verbatim } from "./markdown.js";
import { Turn, partViews, warnings } from "./message.js";
import { decisionView } from "./outcome.js";
import { StepTree } from "./step_tree.js";
import { StepList } from "./steps.js";
import { ToolCalls } from "./tool_calls.js";
import { caution, failure, note } from "./widgets.js";

/** @param {RunEvent} event */
const partsOf = (event) => event.response.messages?.[0]?.content ?? [];

/** @param {RunEvent} event */
export const isFromUser = (event) => event.eventName === "user.message" || event.eventName === "message.sent";

/** One notice for each way in which the attempts before a reply failed. @param {Attempt[]} [attempts] */
function setbacks(attempts = []) {
  const failed = attempts.filter(({ error }) => error && error.kind !== "cancelled");
  const alike = Map.groupBy(failed, ({ model, error }) => `${model} ${error?.kind}`);
  return [...alike.values()].map((group) => {
    const { model, error } = group[0];
    return caution(
      `${model} failed ${group.length > 1 ? `${group.length} times` : "once"}. `,
      error && describe(error),
    );
  });
}

/** @param {RunEvent} event */
const interruption = (event) => event.reason === "interrupted" && note("The user interrupted this reply.");

/** A tool's call is shown when it starts. @param {RunEvent} event */
function wordsOf(event) {
  const parts = partsOf(event).filter((part) => part.type !== "tool_call");
  return partViews(isFromUser(event) ? "user" : "assistant", parts);
}

/** A workflow's input and result are data, and no one's words. @param {RunEvent} event */
const dataOf = (event) =>
  partsOf(event).flatMap((part) => (part.type === "text" ? [code(part.text || "(empty)")] : partViews("tool", [part])));

/** @param {RunEvent} event @returns {Child[]} */
function describeEvent(event) {
  const detail = event.detail ? sentence(event.detail) : "";
  switch (event.eventName) {
    case "route.started": {
      const { next = [], instructions, message_to_human: text } = event.route ?? {};
      return [
        ...partViews("assistant", text ? [{ type: "text", text }] : []),
        note(`→ ${next.join(", ")}: ${instructions}`),
      ];
    }
    case "agent.handed_off":
      return [h("p", "handoff", `${event.to} has the user now.`)];
    case "message.refused":
    case "agent.halted":
      return [caution(detail)];
    case "run.checkpoint":
      return [note("Older turns were summarised.")];
    case "result.shortened":
      return [caution(detail)];
    case "tool.withdrawn":
      return [caution(`${event.tool} did not run. ${detail}`)];
    default:
      return [];
  }
}

/** What was said and done in a run, with each agent's words as they arrive. */
export class Feed {
  element = h("div", "thread");
  /** Drafts are kept below all that is stored. */
  draftList = this.element.appendChild(h("div", "thread drafts"));
  /** @type {Map<string, {element: HTMLElement, words: LiveMarkdown}>} */
  drafts = new Map();
  /** Below those are the messages that no agent has read yet. */
  inbox = this.element.appendChild(h("div", "thread inbox"));
  /** @type {Map<string | undefined, HTMLElement>} */
  unread = new Map();
  /**
   * The latest failure, and how often it has come in a row.
   * @type {{text: string, element: HTMLElement, times: number} | undefined}
   */
  setback;
  /** The drafts that no reply has replaced. @type {Map<string, HTMLElement>} */
  withdrawn = new Map();
  calls = new ToolCalls();
  /** The calls whose cards are in the feed, and say themselves what was decided. @type {Set<string | undefined>} */
  carded = new Set();
  /** The latest card. It grows until another agent speaks. @type {Turn | undefined} */
  turn;
  /** The card of the user's first message. @type {Turn | undefined} */
  prompt;
  /**
   * The last reply to the user, which is the answer if the run ends with it.
   * @type {{turn: Turn, views: HTMLElement[]} | undefined}
   */
  reply;
  isStopped = false;
  isCancelled = false;
  steps = new StepTree((root) => this.addWorkflow(root));
  /** @type {StepList[]} */
  stepLists = [];
  drawSteps = onceAFrame(() => {
    for (const list of this.stepLists) list.update();
  });

  /**
   * @param {object} [options]
   * @param {boolean} [options.isWorkflow] says that the run is one's
   * @param {HTMLElement} [options.answerSlot] gets the final answer, which otherwise ends the feed
   * @param {(id: string) => Child} [options.offer] returns what can be done about one of the run's own steps
   */
  constructor({ isWorkflow, answerSlot, offer } = {}) {
    this.isWorkflow = isWorkflow;
    this.answerSlot = answerSlot;
    this.offer = offer;
  }

  /** @param {import("./step_tree.js").StepNode} root */
  addWorkflow(root) {
    const list = new StepList(root, { newFeed: () => new Feed(), offer: this.offer });
    this.stepLists.push(list);
    this.append(new Turn(`Steps of ${root.name}`).add(list.element).element);
  }

  /** @param {RunEvent} event */
  add(event) {
    if (this.steps.covers(event)) {
      this.steps.add(event);
      if (!event.live) this.drawSteps();
      return;
    }
    const { eventName: name } = event;
    const thread = `${event.parent ?? ""} ${event.agent ?? ""}`; // two calls of a team have agents of the same names
    if (name === "run.resumed" || name === "run.ended") {
      for (const key of this.drafts.keys()) this.withdraw(key);
    }
    if (["model.replied", "model.failed", "stream.reset"].includes(name)) this.withdraw(thread);
    if (name === "model.replied" || name === "stream.started") this.withdrawn.delete(thread);
    if (["stream.text.delta", "stream.json.delta", "route.message.delta"].includes(name)) {
      this.draftOf(thread, event).append(textOf(partsOf(event)));
    }
    if (!event.live) this.record(event);
  }

  /** @param {string} thread @param {RunEvent} event */
  draftOf(thread, event) {
    const known = this.drafts.get(thread);
    if (known) return known.words;
    const words = new LiveMarkdown();
    const { element } = new Turn(event.agent ?? "", "draft").add(words.element);
    this.drafts.set(thread, { element, words });
    this.draftList.append(element);
    return words;
  }

  /** @param {string} thread */
  withdraw(thread) {
    const draft = this.drafts.get(thread);
    if (!draft) return;
    draft.element.remove();
    this.drafts.delete(thread);
    this.withdrawn.set(thread, draft.element);
  }

  /** @param {RunEvent} event */
  record(event) {
    this.takeFromInbox(event);
    switch (event.eventName) {
      case "message.sent":
        this.recordUnread(event);
        break;
      case "run.started":
        if (event.detail) this.append(note(`This is ${event.detail}.`));
        break;
      case "user.message":
        if (this.isWorkflow) this.append(new Turn("Input").add(...dataOf(event)).element);
        else this.recordMessage(event);
        break;
      case "model.replied":
        this.recordMessage(event);
        break;
      case "workflow.returned": // any other's is the result of its call
        if (!event.inner) this.showAnswer(new Turn("Result", "answer").add(...dataOf(event)));
        break;
      case "run.decided":
        this.recordDecision(event);
        break;
      case "run.resumed":
        if (this.isStopped || event.detail)
          this.append(note(event.detail ? `The run goes on, and ${event.detail}.` : "The run was resumed."));
        this.isStopped = false;
        break;
      case "run.ended":
        this.recordEnd(event);
        break;
      case "model.failed": // after a cancellation it only accounts for the call that was cut
        if (!this.isCancelled) this.recordFailure(event);
        break;
      default:
        this.say(event, ...describeEvent(event));
    }
    const call = this.calls.add(event);
    this.say(event, call);
  }

  /** @param {RunEvent} event */
  recordMessage(event) {
    const views = wordsOf(event);
    const turn = this.say(
      event,
      ...setbacks(event.attempts),
      ...warnings(event.response.warnings),
      ...views,
      interruption(event),
    );
    if (isFromUser(event)) this.prompt ??= turn;
    else if (!event.inner) this.reply = turn && { turn, views };
  }

  /** @param {RunEvent} event */
  recordUnread(event) {
    const turn = new Turn("user", "user").add(...wordsOf(event));
    this.prompt ??= turn;
    this.unread.set(event.inbox_id, turn.element);
    this.inbox.append(turn.element);
  }

  /**
   * A message joins the thread where an agent reads it, or where it is known that none will.
   * @param {RunEvent} event
   */
  takeFromInbox({ eventName: name, inbox_id: id }) {
    const isSettled = id !== undefined && name !== "message.sent" && name !== "message.passed";
    for (const [key, element] of this.unread) {
      if (name !== "run.ended" && !(isSettled && key === id)) continue;
      this.unread.delete(key);
      this.append(element);
    }
  }

  /** An outage fails each attempt alike, and those are counted on one line. @param {RunEvent} event */
  recordFailure(event) {
    const element = interruption(event) || failure(event.error ? describe(event.error) : sentence(event.detail ?? ""));
    const text = element.textContent ?? "";
    const { setback } = this;
    const isRepeat = setback?.text === text && this.turn?.element.lastElementChild === setback.element;
    if (!isRepeat) {
      this.setback = { text, element, times: 1 };
      this.say(event, ...wordsOf(event), element);
      return;
    }
    setback.times++;
    setback.element.textContent = `${text} (${setback.times} times)`;
  }

  /** @param {RunEvent} event */
  recordDecision(event) {
    const decision = !this.carded.has(event.call) && decisionView(event, this.calls.asked.get(event.call));
    const answer = event.action === "answer" && verbatim(`${event.question}\n${event.detail}`);
    this.say(event, decision, answer);
  }

  /** @param {RunEvent} event */
  recordEnd(event) {
    this.isStopped = event.status !== "completed";
    this.isCancelled = event.status === "cancelled";
    if (this.isCancelled) this.keepUnfinished();
    if (this.isStopped) {
      const verb = this.isCancelled ? "was cancelled" : event.status;
      this.append(h("p", "muted ending", `The run ${verb}. `, event.detail && sentence(event.detail)));
      return;
    }
    if (!this.reply?.views.length) return;

    const { turn, views } = this.reply;
    const answer = new Turn(`Answer, from ${turn.speaker}`, "answer").add(...views);
    const hasOnlyItsHeader = turn.element.children.length === 1;
    if (hasOnlyItsHeader) turn.element.remove();
    this.showAnswer(answer);
  }

  /** @param {Turn} answer */
  showAnswer(answer) {
    if (this.answerSlot) this.answerSlot.append(answer.element);
    else this.append(answer.element);
  }

  /** What a person was reading when they cancelled stays on the page, although it is not stored. */
  keepUnfinished() {
    for (const element of this.withdrawn.values()) {
      element.classList.replace("draft", "apart");
      this.append(element);
    }
  }

  /** Adds to the card of an event's speaker, and returns that. @param {RunEvent} event @param {...Child} content */
  say(event, ...content) {
    if (!content.some(isShown)) return undefined;
    const usersName = event.attempts ? "transcript" : "user";
    const speaker = isFromUser(event) ? usersName : (event.agent ?? "run");
    if (this.turn?.speaker !== speaker || isFromUser(event)) {
      const turn = new Turn(speaker, isFromUser(event) ? "user" : "");
      this.append(turn.element);
      this.turn = turn;
    }
    return this.turn.add(...content);
  }

  /** @param {HTMLElement} element */
  append(element) {
    this.turn = undefined;
    this.draftList.before(element);
  }

  /** @param {import("./decision.js").DecisionCard} card */
  addCard(card) {
    this.carded.add(card.waiting.call);
    this.append(card.element);
  }
}
