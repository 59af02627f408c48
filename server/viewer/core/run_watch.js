import { getEvents, getRun } from "./api.js";
import { follow, keepFresh } from "./live.js";

/** @param {Run} run */
export const hasEnded = (run) => ["completed", "stopped", "failed", "cancelled"].includes(run.status);

/** Reports whether nothing can make the run go on. @param {Run} run */
export const isOver = (run) => run.status === "completed" || run.status === "cancelled";

/** Keeps a run and its events up to date, also when it ends and is resumed. */
export class RunWatch {
  /** The durable events so far. That of number n is at n - 1. @type {RunEvent[]} */
  events = [];
  /** It is set while the shared connection brings the events. @type {(() => void) | undefined} */
  unfollow;
  refreshSoon = () => {};

  /**
   * @param {Run} run
   * @param {{onEvent(event: RunEvent): void, onRun(run: Run): void}} listener
   * @param {AbortSignal} signal ends the watch
   */
  constructor(run, listener, signal) {
    this.run = run;
    this.listener = listener;
    this.signal = signal;
  }

  /** Returns once the listener has been told all that is stored. */
  async start() {
    this.signal.addEventListener("abort", () => this.stopFollowing());
    await this.catchUp(this.run);
    this.refreshSoon = keepFresh(this.signal, async () => {
      const isSettled = isOver(this.run) && !this.run.detail; // a cancelled tool may yet give its result
      if (!isSettled) await this.catchUp(await getRun(this.run.id, this.signal));
    });
  }

  /** It does not count on the shared connection, which may be down or may have left this run out. @param {Run} run */
  async catchUp(run) {
    const missed = await getEvents(run, this.events.length, this.signal);
    for (const event of missed) {
      if (event.sequence > this.events.length) this.add(event);
    }
    this.run = run;
    this.listener.onRun(run);
    if (this.unfollow || hasEnded(run) || this.signal.aborted) return;
    this.unfollow = follow({
      run: run.id,
      after: () => this.events.length,
      onEvent: (event) => {
        this.add(event);
        if (!event.live) this.refreshSoon();
      },
    });
  }

  /** @param {RunEvent} event */
  add(event) {
    if (!event.live) this.events.push(event);
    this.listener.onEvent(event);
    if (event.eventName === "run.ended") this.stopFollowing();
  }

  stopFollowing() {
    this.unfollow?.();
    this.unfollow = undefined;
  }
}
