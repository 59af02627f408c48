import { byId } from "./dom.js";

// Nothing that acts may move under the pointer. Pages are laid out so that little above a decision can change its
// height. Where something does, the page scrolls by as much.

/** Where the mouse is, while it is over the page. @type {{x: number, y: number} | undefined} */
let pointer;
/**
 * The card under it, and that card's distance from the top of the page.
 * @type {{card: Element, top: number} | undefined}
 */
let anchor;

/** Returns the nearest match of a selector under the mouse. @param {string} selector */
export const pointedAt = (selector) =>
  (pointer && document.elementFromPoint(pointer.x, pointer.y)?.closest(selector)) ?? undefined;

/** @param {Element} element */
const topOf = (element) => element.getBoundingClientRect().top + scrollY;

function holdAnchor() {
  if (anchor?.card.isConnected) scrollBy(0, topOf(anchor.card) - anchor.top);
  const card = pointedAt(".decision");
  anchor = card && { card, top: topOf(card) };
}

addEventListener("pointermove", (event) => {
  pointer = event.pointerType === "mouse" ? { x: event.clientX, y: event.clientY } : undefined;
  anchor = undefined;
  holdAnchor();
});
document.documentElement.addEventListener("pointerleave", () => {
  pointer = undefined;
  anchor = undefined;
});
addEventListener("scroll", holdAnchor);
new ResizeObserver(holdAnchor).observe(byId("page"));

/** The second click of a double click was aimed at whatever was there before the first. @param {MouseEvent} click */
export const isRepeat = (click) => click.detail > 1;
