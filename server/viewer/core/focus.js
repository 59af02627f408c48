import { byId } from "./dom.js";

// A browser drops the focus when its element is moved, replaced, hidden or disabled, and pages do all of those as they
// stay up to date. This puts the keyboard back where it was, without scrolling.

const page = byId("page");

/** @typedef {{parent: HTMLElement, index: number}} Step says which child leads on to an element */

/**
 * What has the keyboard, and the steps to it, from its parent up to the page.
 * @type {{element: HTMLElement, steps: Step[]} | undefined}
 */
let place;

/** Has the keyboard go on from an element that is not a control. @param {HTMLElement} element */
export function focusOn(element) {
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

/** @param {HTMLElement} element */
function placeOf(element) {
  const steps = [];
  for (let child = element; child !== page && child.parentElement; child = child.parentElement) {
    steps.push({ parent: child.parentElement, index: [...child.parentElement.children].indexOf(child) });
  }
  return { element, steps };
}

/** @param {Element} element */
const isUsable = (element) => element.checkVisibility({ visibilityProperty: true }) && !element.matches(":disabled");

/** Only a control that does the same may take a key that was meant for another. @param {Element} element */
function purposeOf(element) {
  const label = element.matches("button") ? element.firstChild?.textContent : element.getAttribute("href");
  return `${element.tagName} ${label}`;
}

/** Returns the like of an element that was drawn again in its place. @param {HTMLElement} old @param {Step[]} steps */
function twinOf(old, steps) {
  const kept = steps.findIndex(({ parent }) => parent.isConnected);
  /** @type {Element | undefined} */
  let found = steps[kept]?.parent;
  for (const { index } of steps.slice(0, kept + 1).reverse()) found = found?.children[index];
  if (!(found instanceof HTMLElement) || !isUsable(found)) return undefined;
  return found.tabIndex >= 0 && purposeOf(found) === purposeOf(old) ? found : undefined;
}

/** Returns the nearest part of the page that is left, and on which a key does nothing. @param {Step[]} steps */
function neighbourOf(steps) {
  const isFit = (/** @type {HTMLElement} */ part) => part.tabIndex < 0 && isUsable(part) && part.offsetHeight > 0;
  for (const { parent, index } of steps) {
    const children = [...parent.children].filter((child) => child instanceof HTMLElement);
    const nearestFirst = [...children.slice(index), ...children.slice(0, index).reverse(), parent];
    const found = nearestFirst.find(isFit);
    if (found) return found;
  }
  return page;
}

/** @param {MutationRecord[]} changes */
function keepFocus(changes) {
  if (!place || document.querySelector("dialog")) return; // a dialog has the focus until it is removed
  const { element, steps } = place;
  if (!isUsable(element)) {
    const twin = twinOf(element, steps);
    if (twin) twin.focus({ preventScroll: true });
    else focusOn(neighbourOf(steps));
    return;
  }
  const wasMoved = changes.some(({ removedNodes }) => [...removedNodes].some((node) => node.contains(element)));
  if (wasMoved) element.focus({ preventScroll: true });
  place = placeOf(element);
}

addEventListener("focusin", ({ target }) => {
  if (!(target instanceof HTMLElement) || target.closest("dialog")) return;
  place = page.contains(target) ? placeOf(target) : undefined;
});
// A press on what takes no focus gives it up on purpose.
addEventListener("pointerdown", ({ target }) => {
  if (target instanceof Node && !place?.element.contains(target)) place = undefined;
});
new MutationObserver(keepFocus).observe(document.body, {
  subtree: true,
  childList: true,
  attributeFilter: ["class", "disabled", "hidden"],
});
