import { focusOn } from "../core/focus.js";
import { pointedAt } from "../core/steady.js";
import { button } from "../parts/action.js";

/** How near the end still counts as being there, in pixels. */
const slack = 60;

const distanceToEnd = () => document.documentElement.scrollHeight - innerHeight - scrollY;

/**
 * Tells the style how much of the thread the composer covers, so that what gets the focus is scrolled clear of it.
 * @param {HTMLElement} composer
 * @param {AbortSignal} signal
 */
export function keepClearOf(composer, signal) {
  const { style } = document.documentElement;
  const observer = new ResizeObserver(() => style.setProperty("--composer", composer.offsetHeight + "px"));
  observer.observe(composer);
  signal.addEventListener("abort", () => observer.disconnect());
}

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
  button = button("", () => this.leadOn(), "below");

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
    if (this.isFollowing && !isHeld) scrollBy(0, Math.min(distanceToEnd(), this.roomAboveFocus()));
    this.drawButton();
  }

  /** Returns how far the page can scroll before a control that the keyboard is on goes out of sight. */
  roomAboveFocus() {
    const top = this.thread.querySelector(':focus-visible:not([tabindex="-1"])')?.getBoundingClientRect().top;
    if (top === undefined || top < 0) return Infinity; // the reader has scrolled away from it
    const covered = parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop);
    return Math.max(0, top - covered);
  }

  goToEnd() {
    this.isFollowing = true;
    this.hasPressedCard = false;
    scrollBy(0, distanceToEnd());
  }

  /** The button goes once it is pressed, so the keyboard moves on to any call that it announced. */
  leadOn() {
    this.goToEnd();
    const card = [...this.thread.querySelectorAll(".decision.open")].at(-1);
    if (card instanceof HTMLElement) focusOn(card);
  }

  drawButton() {
    this.button.hidden = distanceToEnd() < slack;
    this.button.textContent = this.hasOpenCard ? "↓ A call waits" : "↓ Latest";
  }
}
