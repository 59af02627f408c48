import { pointedAt } from "../core/steady.js";
import { button } from "../parts/action.js";

/** How near the end still counts as being there, in pixels. */
const slack = 60;

const distanceToEnd = () => document.documentElement.scrollHeight - innerHeight - scrollY;

/**
 * Keeps the end of a growing thread in view, until the reader scrolls up.
 *
 * Each card ends the thread, so following would put its buttons just where the last one's were. A finger or a mouse
 * that has decided may still be there. The page then stays put, and a button leads on.
 */
export class EndFollower {
  isFollowing = distanceToEnd() < slack;
  lastTop = scrollY;
  hasPressedCard = false;
  button = button("", () => this.goToEnd(), "below");

  /** @param {HTMLElement} thread @param {AbortSignal} signal */
  constructor(thread, signal) {
    this.thread = thread;
    this.button.hidden = true;
    addEventListener("scroll", () => this.noticeScroll(), { signal });
    thread.addEventListener("pointerdown", ({ target }) => {
      if (target instanceof Element && target.closest(".decision")) this.hasPressedCard = true;
    });
    const observer = new ResizeObserver(() => this.follow());
    observer.observe(thread);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  get hasOpenCard() {
    return this.thread.querySelector(".decision.open") !== null;
  }

  noticeScroll() {
    if (distanceToEnd() < slack) this.isFollowing = true;
    else if (scrollY < this.lastTop) this.isFollowing = false;
    this.lastTop = scrollY;
    this.drawButton();
  }

  follow() {
    const isHeld = this.hasOpenCard && (this.hasPressedCard || pointedAt(".decision"));
    if (this.isFollowing && !isHeld) scrollBy(0, distanceToEnd());
    this.drawButton();
  }

  goToEnd() {
    this.isFollowing = true;
    this.hasPressedCard = false;
    scrollBy(0, distanceToEnd());
  }

  drawButton() {
    this.button.hidden = distanceToEnd() < slack;
    this.button.textContent = this.hasOpenCard ? "↓ A call waits" : "↓ Latest";
  }
}
