import { address } from "../core/address.js";
import { getRun } from "../core/api.js";
import { h, refill } from "../core/dom.js";
import { cost, counted, facts } from "../core/format.js";
import { RunWatch, hasEnded } from "../core/run_watch.js";
import { RunDecisions } from "../parts/decision.js";
import { Feed, isFromUser } from "../parts/feed.js";
import { Standstill } from "../parts/run_controls.js";
import { runBadge } from "../parts/widgets.js";

/** One run in a chat: what was said, the cards of its decisions, and how it stands. */
export class RunThread {
  status = h("span", { role: "status" });
  figures = h("span");
  decisions = new RunDecisions((card) => this.feed.addCard(card));
  standstill = new Standstill(() => this.watch.refreshSoon());

  /** @param {string} id @param {() => void} onChange @param {AbortSignal} signal */
  static async open(id, onChange, signal) {
    const thread = new RunThread(await getRun(id, signal), onChange, signal);
    await thread.watch.start();
    return thread;
  }

  /**
   * @param {Run} first
   * @param {() => void} onChange is called when the run has been read again
   * @param {AbortSignal} signal
   */
  constructor(first, onChange, signal) {
    this.feed = new Feed({ isWorkflow: first.workflow });
    const link = h("a", { href: address("runs", first.id) }, "Open the run");
    this.element = h(
      "div",
      "thread",
      this.feed.element,
      this.decisions.more,
      this.standstill.element,
      h("p", "muted facts", this.status, " ", this.figures, " ", link),
    );
    /** @type {RunWatch} */
    this.watch = new RunWatch(
      first,
      {
        onEvent: (event) => this.feed.add(event),
        onRun: (run) => {
          this.show(run);
          onChange();
        },
      },
      signal,
    );
  }

  get run() {
    return this.watch.run;
  }

  /** Its last event comes a moment before the run is read again. */
  get isOpen() {
    const { events } = this.watch;
    const hasJustEnded = events.length > this.run.sequence && events.at(-1)?.eventName === "run.ended";
    return !hasEnded(this.run) && !hasJustEnded;
  }

  /** Reports whether a message of the conversation is one of this run's. @param {number} position */
  covers(position) {
    const { position: first = 0, messages = [] } = this.run;
    // The conversation may have been read after the run's end, and the run before it.
    return position >= first && (position < first + messages.length || !hasEnded(this.run));
  }

  /** What the user said to start it. */
  get prompt() {
    return this.watch.events.find(isFromUser)?.response.messages?.[0]?.content ?? [];
  }

  /** @param {Run} run */
  show(run) {
    refill(this.status, runBadge(run));
    refill(this.figures, facts(run.team, counted(run.steps, "step"), `cost ${cost(run.totals)}`));
    this.standstill.show(run);
    this.decisions.show(run, this.watch.events);
  }
}
