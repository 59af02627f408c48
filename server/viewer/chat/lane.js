import { address } from "../core/address.js";
import { ApiError, api, post, send } from "../core/api.js";
import { h, refill } from "../core/dom.js";
import { keyFor } from "../core/ids.js";
import { sleep } from "../core/timing.js";
import { action } from "../parts/action.js";
import { LongThread } from "../parts/long_thread.js";
import { problem } from "../parts/widgets.js";
import { Exchange, outgoingView } from "./exchange.js";
import { History } from "./history.js";
import { writeRequest } from "./request.js";
import { revisionTools, runTools } from "./revise.js";
import { modelName } from "./settings.js";
import { sendToTeam } from "./team.js";
import { toolResultsForm, unansweredCalls } from "./tool_results.js";

/** A request that was stopped is stored a moment later. It is looked for so often, with this pause between. */
const looksAfterStop = 15;
const lookPause = 100;

/** The server has had this message, although the request has changed with what it led to. @param {unknown} error */
const wasSentBefore = (error) => error instanceof ApiError && error.fault?.code === "idempotency_key_reused";

/**
 * @typedef {object} Host
 * @property {import("./settings.js").Settings} settings
 * @property {AbortSignal} signal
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
  /** The request that is in flight. @type {Exchange | undefined} */
  exchange;
  /** What is shown after the history, and is not in the store. @type {Entry | undefined} */
  tail;
  tails = 0;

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

  /** @param {import("./settings.js").Task} task */
  target(task) {
    const model = this.host.settings.get(this.isSecond && task === "text" ? "second" : modelName(task));
    return { task, model, conversation: this.conversation };
  }

  /** Shows another conversation. @param {string} id or "" for none */
  async open(id) {
    const listener = {
      onRun: () => this.host.onChange(),
      onThread: (/** @type {import("./run_thread.js").RunThread} */ thread) => runTools(this, thread),
    };
    const history = id ? new History(id, listener, this.host.signal) : undefined;
    await history?.refresh();
    this.history?.closing.abort();
    this.history = history;
    const entries = this.entries();
    this.thread.showAround(entries, entries.length);
    this.draw();
  }

  /** Goes on in a fork of a conversation's first messages, or of all. @param {string} source @param {number} [length] */
  async fork(source, length) {
    /** @type {{id: string}} */
    const { id } = await post(api`conversations/${source}/fork`, { length });
    this.tail = undefined;
    await this.open(id);
    this.host.onMove(length !== undefined);
  }

  async refresh() {
    if (this.exchange) return; // its turn would be there twice
    await this.history?.refresh();
    if (!this.exchange) this.draw();
  }

  /** @param {HTMLElement} [element] */
  setTail(element) {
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
    return [
      ...stored,
      { key: `results ${this.history?.id} ${calls[0].call_id}`, draw: () => toolResultsForm(calls, answer) },
    ];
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

  /** Shows a turn that the server did not take, with a way to send it again. @param {Outgoing} outgoing @param {unknown} error */
  showUnsent(outgoing, error, task = this.host.settings.task) {
    const again = action("Send it again", this.slot, () =>
      this.send(outgoing, task).catch((next) => this.showUnsent(outgoing, next, task)),
    );
    const discard = action("Discard it", this.slot, async () => this.setTail());
    this.setTail(h("div", "thread", outgoingView(outgoing, "apart"), problem(error), h("div", "row", again, discard)));
  }

  /**
   * Sends one turn, and returns once the thread shows what came of it. It fails only if nothing of the turn is stored.
   * @param {Outgoing} outgoing @param {import("./settings.js").Task} task
   */
  async send(outgoing, task, onAccepted = () => {}) {
    if (this.exchange) throw new Error("A reply is still coming. Wait for it, or stop it.");
    try {
      if (this.team) await this.sendToTeam(outgoing);
      else await this.sendToModel(outgoing, task, onAccepted);
    } catch (error) {
      if (!wasSentBefore(error)) throw error;
      await this.refresh();
    }
  }

  /** @param {Outgoing} outgoing */
  async sendToTeam(outgoing) {
    const run = await sendToTeam(this.team, this.history, outgoing);

    // The server has the message, so a failure to show it is left to the next refresh.
    this.tail = undefined;
    if (run.conversation === this.history?.id) {
      this.history.threads.get(run.id)?.watch.refreshSoon();
      await this.refresh().catch(() => {});
      return;
    }
    await this.open(run.conversation);
    this.host.onMove(false);
  }

  /** @param {Outgoing} outgoing @param {import("./settings.js").Task} task @param {() => void} onAccepted */
  async sendToModel(outgoing, task, onAccepted) {
    const request = writeRequest(this.host.settings, this.target(task), outgoing);
    const exchange = new Exchange(outgoing);
    this.exchange = exchange;
    this.setTail(exchange.element);
    const isFirst = !this.history;
    try {
      if (isFirst) await this.begin();
      const key = keyFor(outgoing.key, this.history?.id ?? "");
      const isStored = await this.converse(exchange, { ...request, conversation: this.history?.id }, key, onAccepted);
      if (isStored) this.tail = undefined;
    } catch (error) {
      this.tail = undefined;
      if (isFirst) await this.dropIfUnused(error);
      throw error;
    } finally {
      this.exchange = undefined;
      this.draw();
    }
  }

  /** Makes an empty conversation, so that even a first request which is stopped has a known place. */
  async begin() {
    /** @type {{id: string}} */
    const { id } = await post("viewer/conversations");
    await this.open(id);
    this.host.onMove(false);
  }

  /** @param {unknown} error that of its first request */
  async dropIfUnused(error) {
    const wasRefused = error instanceof ApiError && error.fault;
    if (!this.history || !wasRefused || this.conversation?.calls.length !== 0) return;
    await send(api`conversations/${this.history.id}`, { method: "DELETE" }).catch(() => {}); // it only clutters a list
    await this.open("");
    this.host.onMove(false);
  }

  /**
   * Has the exchange, and reports whether the store now has it. A failure that is stored is shown from there.
   * @param {Exchange} exchange @param {JsonObject} request @param {string} key @param {() => void} onAccepted
   */
  async converse(exchange, request, key, onAccepted) {
    const before = this.conversation?.calls.length ?? 0;
    /** @type {Reply} */
    let reply;
    try {
      reply = await exchange.run(request, key, onAccepted);
    } catch (error) {
      const isStopped = exchange.stopping.signal.aborted;
      const isStored = await this.awaitCall(before, isStopped ? looksAfterStop : 1);
      if (isStored) return true;
      throw isStopped ? new Error("It was stopped before the model was asked.") : error;
    }

    // If another writer was first, the reply is in a fork.
    if (reply.conversation && reply.conversation !== this.history?.id) {
      await this.open(reply.conversation);
      this.host.onMove(true);
      return true;
    }
    const isUnstored = reply.warnings?.some((warning) => warning.code === "not_stored");
    if (isUnstored) exchange.finish(reply);
    else await this.history?.refresh().catch(() => {}); // the next refresh shows it
    return !isUnstored;
  }

  /** Reports whether the conversation has come to have more calls. @param {number} calls @param {number} looks */
  async awaitCall(calls, looks) {
    for (let look = 1; look <= looks; look++) {
      await this.history?.refresh().catch(() => {}); // the request's own error says more
      if ((this.conversation?.calls.length ?? 0) > calls) return true;
      if (look < looks) await sleep(lookPause);
    }
    return false;
  }
}
