import { newId } from "./ids.js";

/**
 * @param {string} page
 * @param {string} [id]
 * @param {Record<string, string>} [query] of which the empty values are left out
 */
export function address(page, id = "", query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#/${page}${id && "/" + encodeURIComponent(id)}${search && "?" + search}`;
}

/** The address of the page that is drawn, or is being built. */
let followed = "";

/**
 * Reports whether the reader has gone to another address. It changes at once, and "hashchange" comes later, so a page
 * that does not know yet must leave the history alone.
 */
export const hasMovedOn = () => location.hash !== followed;

/** Splits the present address, for the page that is to be drawn. */
export function followAddress() {
  followed = location.hash;
  const [, page, id, search] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/s.exec(followed) ?? [];
  return { page: page || "conversations", id: decodeURIComponent(id), query: new URLSearchParams(search) };
}

// A page is drawn after the browser would have scrolled, so the viewer keeps the place of each entry of the history.
history.scrollRestoration = "manual";

/** The id of the entry that is drawn. */
let drawnEntry = "";

export function savePlace() {
  if (!drawnEntry) return;
  const link = document.activeElement?.closest("main a")?.getAttribute("href");
  sessionStorage.setItem("agx-place " + drawnEntry, JSON.stringify({ top: scrollY, link }));
}

/** Goes to where the reader left the present entry, or else to the top. It reports whether they had been here. */
export function restorePlace() {
  if (!history.state) history.replaceState(newId(), "");
  drawnEntry = history.state;
  /** @type {{top: number, link?: string} | null} */
  const place = JSON.parse(sessionStorage.getItem("agx-place " + drawnEntry) ?? "null");
  scrollTo(0, place?.top ?? 0);
  const link = place?.link && document.querySelector(`main a[href="${CSS.escape(place.link)}"]`);
  if (link instanceof HTMLElement) link.focus({ preventScroll: true });
  return place !== null;
}

/**
 * Changes the address of the page that is drawn, unless the reader has left it.
 * @param {string} href
 * @param {boolean} isStep has Back lead to the old one
 */
export function moveAddress(href, isStep) {
  if (hasMovedOn()) return;
  if (isStep) {
    savePlace();
    drawnEntry = newId();
    history.pushState(drawnEntry, "", href);
  } else {
    history.replaceState(history.state, "", href);
  }
  followed = location.hash;
}

addEventListener("pagehide", savePlace);
