// How a timeline's spans are fitted to its width, however many there are.

/**
 * @typedef {object} Span
 * @property {"model" | "tool" | "step" | "route" | "wait" | "sleep" | "error"} kind
 * @property {string} label
 * @property {number} start
 * @property {number} [end] unset while it goes on
 * @property {boolean} [isAround] says that its work is a team's or a child workflow's, which has spans of its own
 * @property {number} [times] is how many spans it stands for, if more than one
 */

const mostRows = 8;
const mostBars = 150;
/** The gap below which two bars are drawn as one, in percent of the width. */
const smallestGap = 0.3;

/** @param {Span} span */
export const isWork = (span) => !span.isAround && !["wait", "sleep", "route"].includes(span.kind);

/**
 * Maps time to a share of the width. Stretches with no work are shortened, or a night's wait would hide the rest.
 * @param {Span[]} spans
 * @param {number} now
 */
export function scale(spans, now) {
  const edges = spans.flatMap((span) => [
    { at: span.start, change: Number(isWork(span)) },
    { at: span.end ?? now, change: -Number(isWork(span)) },
  ]);
  edges.sort((a, b) => a.at - b.at);

  let working = 0;
  const stretches = edges.map(({ at, change }, i) => {
    const stretch = { end: at, length: i ? at - edges[i - 1].at : 0, isBusy: working > 0 };
    working += change;
    return stretch;
  });
  const busy = stretches.reduce((ms, stretch) => ms + (stretch.isBusy ? stretch.length : 0), 1);

  let total = 0;
  /** @type {Map<number, number>} */
  const places = new Map();
  for (const { end, length, isBusy } of stretches) {
    total += isBusy ? length : Math.min(length, busy / 5);
    places.set(end, total);
  }
  return (/** @type {number} */ at) => (100 * (places.get(at) ?? total)) / (total || 1);
}

/**
 * Gives spans that overlap rows of their own. It returns nothing if they need more rows than there are.
 * @param {Span[]} sorted
 * @param {number} now
 * @param {number} available
 */
function inRows(sorted, now, available) {
  /** When each row is free again. @type {number[]} */
  const rows = [];
  const placed = [];
  for (const span of sorted) {
    const free = rows.findIndex((end) => end <= span.start + 2); // times are rounded
    const row = free < 0 ? rows.length : free;
    if (row >= available) return undefined;
    rows[row] = span.end ?? now;
    placed.push({ span, row });
  }
  return placed;
}

/**
 * Makes one span of those of a kind that overlap or nearly touch.
 * @param {Span[]} sorted
 * @param {(at: number) => number} place
 * @param {number} now
 */
function merged(sorted, place, now) {
  /** @type {Span[]} */
  const spans = [];
  /** @type {Map<string, Span>} */
  const latest = new Map();
  for (const span of sorted) {
    const last = latest.get(span.kind);
    if (last && place(span.start) - place(last.end ?? now) < smallestGap) {
      last.times = (last.times ?? 1) + 1;
      last.end = last.end && span.end && Math.max(last.end, span.end);
    } else {
      const copy = { ...span };
      latest.set(span.kind, copy);
      spans.push(copy);
    }
  }
  return spans;
}

/**
 * Returns a lane's bars, each with its row. Those of a crowded lane, such as a large map's, are merged.
 * @param {Span[]} spans
 * @param {(at: number) => number} place
 * @param {number} now
 */
export function barsOf(spans, place, now) {
  const sorted = spans.toSorted((a, b) => a.start - b.start);
  const apart = sorted.length <= mostBars ? inRows(sorted, now, mostRows) : undefined;
  return apart ?? inRows(merged(sorted, place, now), now, Infinity) ?? [];
}
