import { onceAFrame } from "../core/timing.js";

/** Returns the entries of a thread with which a user's turn begins. @param {HTMLElement} thread */
const turnsIn = (thread) =>
  [...thread.children]
    .filter((entry) => entry instanceof HTMLElement)
    .filter((entry) => entry.matches(".turn.user, :has(> .turn.user)"));

/** @param {Element} element */
const topOf = (element) => element.getBoundingClientRect().top;

/**
 * Turns are paired from the last, since one thread may have begun later.
 * @param {HTMLElement} left
 * @param {HTMLElement} right
 */
function align(left, right) {
  const [lefts, rights] = [turnsIn(left), turnsIn(right)];
  const isSideBySide = right.checkVisibility() && left.offsetLeft !== right.offsetLeft;
  const pairs = isSideBySide ? Math.min(lefts.length, rights.length) : 0;
  const unpaired = [...lefts.slice(0, lefts.length - pairs), ...rights.slice(0, rights.length - pairs)];
  for (const turn of unpaired) turn.style.marginTop = "";

  for (let back = pairs; back > 0; back--) {
    const pair = [lefts[lefts.length - back], rights[rights.length - back]];
    const ownTops = pair.map((turn) => topOf(turn) - (parseFloat(turn.style.marginTop) || 0));
    for (const [i, turn] of pair.entries()) turn.style.marginTop = Math.round(Math.max(...ownTops) - ownTops[i]) + "px";
  }
}

/**
 * Has each turn of two threads begin at the same height.
 * @param {HTMLElement} left
 * @param {HTMLElement} right
 * @param {AbortSignal} signal
 */
export function keepAligned(left, right, signal) {
  const observer = new ResizeObserver(onceAFrame(() => align(left, right)));
  observer.observe(left);
  observer.observe(right);
  signal.addEventListener("abort", () => observer.disconnect());
}
