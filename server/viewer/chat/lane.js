import { address } from "../core/address.js";
import { ApiError, api, conversationReader, post } from "../core/api.js";
import { h, refill } from "../core/dom.js";
import { action } from "../parts/action.js";
import { LongThread } from "../parts/long_thread.js";
import { problem } from "../parts/widgets.js";
import { outgoingView } from "./exchange.js";
import { History } from "./history.js";
import { exchangeIn, sendToModel } from "./model.js";
import { revisionTools, runTools } from "./revise.js";
import { modelName } from "./settings.js";
import { sendToTeam } from "./team.js";
import { toolResultsForm, unansweredCalls } from "./tool_results.js";

/** The server has had this message, although the request has changed with what it led to. @param {unknown} error */
const wasSentBefore = (error) => error instanceof ApiError && error.fault?.code === "idempotency_key_reused";

/**
 * @typedef {object} Host
 * @property {import("./settings.js").Settings} settings
 * @property {AbortSignal} signal
 * @property {() => Lane[]} activeLanes returns those that a message goes to
 * @property {() => void} onChange is called when what the lane shows or can do has changed
 * @property {(isStep: boolean) => void} onMove is called when it has another conversation, which for a fork is a step
 */

/** One thread of a chat, which is one conversation at a time. */
export class Lane {
  title = h("h2");
  origin = h("div");
  thread = new LongThread();
  /** It has the errors of the buttons in the thread. */
  slot = h("div");
  element = h("section", "lane-thread", this.title, this.origin, this.thread.element, this.slot);

  /** @type {History | undefined} */
  history;
  /** The request that is in flight. @type {import("./exchange.js").Exchange | undefined} */
  exchange;
  /** What is shown after the history, and is not in the store. @type {Entry | undefined} */
  tail;
  tails = 0;
  isTailStored = false;

  /** @param {Host} host @param {boolean} isSecond */
  constructor(host, isSecond) {
    this.host = host;
    this.isSecond = isSecond;
  }

  get conversation() {
    return this.history?.conversation;
  }

  get team() {
    return this.isSecond ? "" : this.host.settings.get("team");
  }

  get isBusy() {
    return Boolean(this.exchange ?? this.history?.openRun);
  }

  /**
   * Says where a turn would go.
   * @param {import("./settings.js").Task} task
   * @param {string} [otherwise] stands in for a field that is empty, or that belongs to another task and is not shown
   */
  target(task, otherwise = "") {
    const { settings } = this.host;
    const named = settings.get(this.isSecond && task === "text" ? "second" : modelName(task));
    const isChosen = task === "text" || task === settings.task;
    const model = (isChosen && named) || otherwise;
    return { task, model, conversation: this.conversation, answerer: this.history?.answerer };
  }

  /** Takes up another conversation, and has yet to read it. @param {string} id or "" for none */
  adopt(id, read = conversationReader(id)) {
    const listener = {
      onRun: () => this.draw(),
      onThread: (/** @type {import("./run_thread.js").RunThread} */ thread) => runTools(this, thread),
    };
    this.history?.closing.abort();
    this.history = id ? new History(id, read, listener, this.host.signal) : undefined;
  }

  /**
   * Shows the end of the conversation that the page opens on, and any reply that is still coming in it.
   * @param {string} id
   * @param {() => Promise<Conversation>} read has read it once already
   */
  async open(id, read) {
    this.adopt(id, read);
    await this.history?.refresh();
    this.showEnd();

    const flight = exchangeIn(id);
    if (!flight) return;
    this.exchange = flight.exchange;
    this.setTail(flight.exchange.element);
    flight.done.then(async () => {
      await this.refreshQuietly();
      this.exchange = undefined;
      this.setTail();
    });
  }

  /**
   * Goes on in a conversation that the server has just named.
   * @param {string} id or "" for none
   * @param {boolean} isStep
   */
  async moveTo(id, isStep) {
    this.adopt(id);
    this.host.onMove(isStep);
    await this.refreshQuietly();
    this.showEnd();
  }

  showEnd() {
    const entries = this.entries();
    this.thread.showAround(entries, entries.length);
    this.draw();
  }

  /** A failure to read must not pass for a failure to send. The page's own refresh reports it, and tries again. */
  async refreshQuietly() {
    try {
      await this.history?.refresh();
      return true;
    } catch {
      return false;
    }
  }

  /**
   * Goes on in a fork of a conversation's first messages, or of all.
   * @param {string} source
   * @param {number | undefined} length
   * @param {boolean} isStep
   */
  async fork(source, length, isStep) {
    /** @type {{id: string}} */
    const { id } = await post(api`conversations/${source}/fork`, { length });
    this.tail = undefined;
    await this.moveTo(id, isStep);
  }

  async refresh() {
    if (this.exchange) return; // its turn would be there twice
    await this.history?.refresh();
    if (this.exchange) return;
    if (this.isTailStored) this.setTail();
    else this.draw();
  }

  /** @param {HTMLElement} [element] @param {boolean} [isStored] says that the next reading will have it */
  setTail(element, isStored = false) {
    this.isTailStored = isStored;
    this.tails++;
    this.tail = element && { key: `tail ${this.tails}`, draw: () => element };
    this.draw();
  }

  entries() {
    const stored = this.history?.entries(revisionTools(this)) ?? [];
    if (this.tail) return [...stored, this.tail];
    const calls = this.conversation && !this.team && !this.history?.openRun ? unansweredCalls(this.conversation) : [];
    if (calls.length === 0) return stored;
    const answer = (/** @type {Outgoing} */ outgoing) =>
      this.send(outgoing, "text").catch((error) => this.showUnsent(outgoing, error));
    const key = `results ${this.history?.id} ${this.conversation?.length}`;
    return [...stored, { key, draw: () => toolResultsForm(key, calls, answer) }];
  }

  draw() {
    const source = this.conversation?.forked_from;
    refill(
      this.origin,
      source &&
        h(
          "p",
          "muted facts",
          "This is a fork. ",
          h("a", { href: address("playground", "", { conversation: source }) }, "Open the original"),
        ),
    );
    this.thread.show(this.entries());
    this.host.onChange();
  }

  /**
   * Shows a turn that the server did not take, with a way to send it again.
   * @param {Outgoing} outgoing
   * @param {unknown} error
   */
  showUnsent(outgoing, error, task = this.host.settings.task) {
    const again = action("Send it again", this.slot, () =>
      this.send(outgoing, task).catch((next) => this.showUnsent(outgoing, next, task)),
    );
    const discard = action("Discard it", this.slot, async () => this.setTail());
    this.setTail(h("div", "thread", outgoingView(outgoing, "apart"), problem(error), h("div", "row", again, discard)));
  }

  /**
   * Sends one turn, and returns once the thread shows what came of it. It fails only if nothing of the turn is stored.
   * @param {Outgoing} outgoing
   * @param {import("./settings.js").Task} task
   */
  async send(outgoing, task, onAccepted = () => {}) {
    if (this.exchange) throw new Error("A reply is still coming. Wait for it, or stop it.");
    if (this.history && !this.conversation) await this.history.refresh();
    try {
      if (this.team) await this.sendToTeam(outgoing, onAccepted);
      else await sendToModel(this, outgoing, task, onAccepted);
    } catch (error) {
      if (!wasSentBefore(error)) throw error;
      await this.refreshQuietly();
      this.draw();
    }
  }

  /** @param {Outgoing} outgoing @param {() => void} onAccepted */
  async sendToTeam(outgoing, onAccepted) {
    const run = await sendToTeam(this.team, this.history, outgoing);
    onAccepted();
    this.tail = undefined;
    if (run.conversation !== this.history?.id) {
      await this.moveTo(run.conversation, false);
      return;
    }
    this.history.threads.get(run.id)?.watch.refreshSoon();
    await this.refreshQuietly();
    this.draw();
  }
}
