import { events, hasStatus, submit } from "./api.js";
import { sleep } from "./timing.js";

// One tab at a time, the leader, holds the stream that they all share, and passes on what it brings.

/** The server sends a pulse each second, so this much silence means that it has gone. */
const longestSilence = 8000;
const pauseAfterLoss = 1000;
/** Tabs that answer a roll call in this time are in the same request. */
const pauseToGather = 30;
/** The server takes no more. */
const maxFollowed = 64;

export class Connection {
  /**
   * For each tab, its runs, with the number of the last event that it has of each.
   * @type {Map<string, Record<string, number>>}
   */
  follows = new Map();
  stream = new AbortController();

  /** @param {(bulletin: Bulletin) => void} broadcast reaches every tab, this one too */
  constructor(broadcast) {
    this.broadcast = broadcast;
  }

  /** @param {Bulletin} bulletin */
  receive(bulletin) {
    if (bulletin.type !== "follows") return;
    this.follows.set(bulletin.tab, bulletin.runs);
    if (bulletin.isNew) this.stream.abort();
  }

  /** Keeps a stream open until the signal ends. @param {AbortSignal} leading */
  async keep(leading) {
    this.broadcast({ type: "roll call" });
    await sleep(pauseToGather);
    while (!leading.aborted) {
      this.stream = new AbortController();
      const signal = AbortSignal.any([leading, this.stream.signal]);
      try {
        await this.relay(signal);
        await sleep(pauseAfterLoss / 4); // the next attempt learns why it ended
      } catch (error) {
        // A refusal has signed this tab out, which ends its lead, unless it has had another key since it asked.
        if (!signal.aborted && !hasStatus(error, 401)) this.broadcast({ type: "lost" });
        await sleep(signal.aborted ? pauseToGather : pauseAfterLoss);
      }
    }
  }

  /** @param {AbortSignal} signal */
  async relay(signal) {
    const silence = new AbortController();
    const watch = () => setTimeout(() => silence.abort(), longestSilence);
    let watchdog = watch();
    try {
      const response = await submit(
        "viewer/live",
        { follow: this.wanted() },
        { signal: AbortSignal.any([signal, silence.signal]) },
      );
      for await (const event of /** @type {AsyncGenerator<RunEvent | Pulse>} */ (events(response))) {
        clearTimeout(watchdog);
        watchdog = watch();
        if ("run" in event) this.passOn(event);
        else this.broadcast({ type: "pulse", pulse: event });
      }
    } finally {
      clearTimeout(watchdog);
    }
  }

  /** @param {RunEvent} event */
  passOn(event) {
    for (const runs of this.follows.values()) {
      const isNext = !event.live && runs[event.run] === event.sequence - 1;
      if (isNext) runs[event.run] = event.sequence;
    }
    this.broadcast({ type: "event", event });
  }

  /** Each run begins where the tab that is furthest behind needs it to. */
  wanted() {
    /** @type {Map<string, number>} */
    const earliest = new Map();
    for (const runs of this.follows.values()) {
      for (const [id, after] of Object.entries(runs)) earliest.set(id, Math.min(after, earliest.get(id) ?? after));
    }
    return Object.fromEntries([...earliest].slice(-maxFollowed));
  }
}
