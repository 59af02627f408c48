import { caller, callerName, isEndUser, may } from "./core/caller.js";
import { byId, fill, h } from "./core/dom.js";
import { forgetDraftFiles } from "./core/draft.js";
import { facts } from "./core/format.js";
import { apiKey, signOutEverywhere } from "./core/key.js";
import { state } from "./core/live.js";

/** The server counts no further. */
const mostCounted = 99;

/** Marks a page's link as the present one. @param {string} page */
export function showSection(page) {
  for (const link of document.querySelectorAll(".bar nav a"))
    link.ariaCurrent = link.getAttribute("data-page") === page ? "page" : null;
}

/** Has the playground's link lead back to the chat that was last open. @param {string} href */
export function rememberChat(href) {
  document.querySelector('.bar [data-page="playground"]')?.setAttribute("href", href);
}

/** @param {boolean} isSignedIn */
export function showCaller(isSignedIn) {
  const role = caller.scopes.includes("admin") ? "admin" : `owner ${caller.owner}`;
  const who = isSignedIn
    ? facts(caller.name || (caller.key ? `key …${caller.key.slice(-6)}` : callerName()), role)
    : "";
  byId("caller").textContent = who;
  byId("caller").title = who && `Signed in as ${who}, with the scopes ${caller.scopes.join(", ")}`;
  byId("signout").hidden = !apiKey();
  byId("keys-link").hidden = !isSignedIn || !may("admin");
  byId("evaluations-link").hidden = isSignedIn && isEndUser();
  if (!isSignedIn) byId("waiting").hidden = true;
}

/** The banner lies over the page, so that nothing moves when it comes. */
function showLiveState() {
  const { isLost, waiting, refreshError } = state;
  byId("waiting").hidden = waiting === 0;
  byId("waiting").textContent = waiting > mostCounted ? `${mostCounted}+` : String(waiting);
  document.body.classList.toggle("offline", isLost);

  const stale = refreshError && `This page could not be brought up to date. ${refreshError}`;
  const message = isLost
    ? "The connection to the server is lost, so this page may be out of date. Trying again…"
    : stale;
  if (byId("banner").textContent !== message) fill(byId("banner"), message && h("p", {}, message));
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

/** The theme is the system's until one is chosen. */
function showTheme() {
  const chosen = localStorage.getItem("agx-theme");
  const isDark = chosen ? chosen === "dark" : systemIsDark.matches;
  document.documentElement.style.colorScheme = chosen ?? "";
  byId("theme").textContent = isDark ? "Light theme" : "Dark theme";
  byId("theme").onclick = () => {
    localStorage.setItem("agx-theme", isDark ? "light" : "dark");
    showTheme();
  };
}

byId("signout").onclick = () => forgetDraftFiles().finally(signOutEverywhere);
addEventListener("livechange", showLiveState);
systemIsDark.onchange = showTheme;
showTheme();
