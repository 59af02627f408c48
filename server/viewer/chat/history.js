import { get, viewerConversation } from "../core/api.js";
import { transcript } from "../parts/transcript.js";
import { RunThread } from "./run_thread.js";

/**
 * So many of a conversation's runs are drawn from their events. The earlier ones show as the messages that they left.
 */
const runsInFull = 10;

/** What the store has of one conversation, with its latest runs kept up to date. */
export class History {
  /** @type {Map<string, RunThread>} */
  threads = new Map();
  /** It is set once it has been read. @type {Conversation | undefined} */
  conversation;
  /** The provider and the model to which the server sends a message that names none, or "". */
  answerer = "";
  closing = new AbortController();
  reading = Promise.resolve();

  /**
   * @param {string} id
   * @param {() => Promise<Conversation>} readConversation must outlast the signal: a reply may come after that
   * @param {{onRun(): void, onThread(thread: RunThread): void}} listener
   * @param {AbortSignal} signal
   */
  constructor(id, readConversation, listener, signal) {
    this.id = id;
    this.listener = listener;
    this.readConversation = readConversation;
    this.signal = AbortSignal.any([signal, this.closing.signal]);
  }

  /** Reads it again. Readings take turns, so that an older one never has the last word. */
  refresh() {
    this.reading = this.reading.catch(() => {}).then(() => this.read());
    return this.reading;
  }

  async read() {
    const conversation = await this.readConversation();
    const mayHaveMoved = conversation !== this.conversation || conversation.forked_from; // a fork's may be its source's
    if (mayHaveMoved) this.answerer = await get(viewerConversation(this.id) + "/answerer");

    const wanted = this.signal.aborted ? [] : (conversation.runs ?? []).slice(-runsInFull);
    for (const id of wanted.filter((run) => !this.threads.has(run))) {
      const thread = await RunThread.open(id, this.listener.onRun, this.signal);
      for (const earlier of this.threads.values()) earlier.standstill.element.hidden = true; // it can no longer go on
      this.threads.set(id, thread);
      this.listener.onThread(thread);
    }
    this.conversation = conversation;
  }

  get lastThread() {
    return [...this.threads.values()].at(-1);
  }

  get openRun() {
    const last = this.lastThread;
    return last?.isOpen ? last.run : undefined;
  }

  /** @param {import("../parts/transcript.js").Tools} tools @returns {Entry[]} */
  entries(tools) {
    if (!this.conversation) return [];
    const threads = [...this.threads.values()];
    const items = transcript(this.conversation, tools).filter(({ call, position }) =>
      call ? !this.threads.has(call.run ?? "") : !threads.some((thread) => thread.covers(position)),
    );
    const runs = threads.map(({ run, element }) => ({ key: run.id, position: run.position ?? 0, draw: () => element }));

    // A failed request has the position of whatever came next.
    const isFailure = (/** @type {(typeof items)[number]} */ item) => item.call?.status === "failed";
    const all = [...items.filter(isFailure), ...runs, ...items.filter((item) => !isFailure(item))];
    return all.sort((a, b) => a.position - b.position);
  }
}
