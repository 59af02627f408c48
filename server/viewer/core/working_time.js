// The API does not say how long a run has worked. This finds the least that it can be, from what the API does say.

/** @type {Record<string, number>} */
const millisecondsIn = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** Reads the limit that stopped a run from its detail, which ends in a duration such as 1m30s. @param {Run} run */
function limitReached({ detail = "" }) {
  const written = detail.split(" ").at(-1) ?? "";
  const parts = [...written.matchAll(/([\d.]+)(ms|h|m|s)/g)];
  return parts.reduce((ms, [, amount, unit]) => ms + Number(amount) * millisecondsIn[unit], 0);
}

/** Returns when each call to a model or a tool began and ended. @param {RunEvent[]} events */
function callsIn(events) {
  /** @type {{start: number, end: number}[]} */
  const calls = [];
  /** @type {Map<string | undefined, number>} */
  const toolStarts = new Map();
  for (const { eventName: name, call, at = "", attempts = [] } of events) {
    for (const attempt of attempts) {
      const start = Date.parse(attempt.started_at);
      calls.push({ start, end: start + attempt.latency_ms });
    }
    if (name === "run.resumed") toolStarts.clear(); // nobody knows when those died with their process
    if (name === "tool.started") toolStarts.set(call, Date.parse(at));
    const start = toolStarts.get(call);
    if (name === "tool.finished" && start) calls.push({ start, end: Date.parse(at) });
    if (name === "run.waiting") toolStarts.delete(call); // the result will come after a pause
  }
  return calls;
}

/** Calls that overlap count once. @param {RunEvent[]} events */
function timeInCalls(events) {
  let total = 0;
  let countedUntil = 0;
  for (const { start, end } of callsIn(events).sort((a, b) => a.start - b.start)) {
    total += Math.max(0, end - Math.max(start, countedUntil));
    countedUntil = Math.max(countedUntil, end);
  }
  return total;
}

/**
 * Returns the milliseconds that a run had used when its time limit stopped it. That can be far more than the limit,
 * which does not cut a tool short.
 * @param {Run} run
 * @param {RunEvent[]} events
 */
export const timeUsed = (run, events) => Math.max(limitReached(run), timeInCalls(events));
