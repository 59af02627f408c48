import { pointedAt } from "../core/steady.js";

/** How near the end still counts as being there, in pixels. */
const slack = 60;

const distanceToEnd = () => document.documentElement.scrollHeight - innerHeight - scrollY;

/**
 * Keeps the end of a growing page in view, until the reader scrolls up. It returns a function that goes there again.
 * @param {HTMLElement} growing @param {AbortSignal} signal
 */
export function followEnd(growing, signal) {
  let isFollowing = distanceToEnd() < slack;
  let lastTop = scrollY;
  addEventListener(
    "scroll",
    () => {
      if (distanceToEnd() < slack) isFollowing = true;
      else if (scrollY < lastTop) isFollowing = false;
      lastTop = scrollY;
    },
    { signal },
  );

  function follow() {
    const isDeciding = pointedAt(".decision") && growing.querySelector(".decision.open");
    if (isFollowing && !isDeciding) scrollBy(0, distanceToEnd());
  }
  const observer = new ResizeObserver(follow);
  observer.observe(growing);
  signal.addEventListener("abort", () => observer.disconnect());
  return () => {
    isFollowing = true;
    follow();
  };
}
