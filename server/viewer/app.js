// The viewer's entry. It draws the page that the address names.
//
//   core/   talks to the server and to other tabs, and keeps what must outlast a page. It draws nothing.
//   parts/  has what several pages draw: messages, calls, cards and tables.
//   pages/  has one file for each page, and chat/ has the playground's pieces.

import { followAddress, hasMovedOn, restorePlace, savePlace } from "./core/address.js";
import { hasStatus, isUnanswered } from "./core/api.js";
import { identify } from "./core/caller.js";
import { byId, fill, h } from "./core/dom.js";
import "./core/focus.js";
import { apiKey, setApiKey } from "./core/key.js";
import { connect, disconnect } from "./core/live.js";
import { sleep } from "./core/timing.js";
import { showCaller, showSection } from "./header.js";
import { approvalsPage } from "./pages/approvals.js";
import { conversationPage } from "./pages/conversation.js";
import { conversationsPage } from "./pages/conversations.js";
import { evaluationPage } from "./pages/evaluation.js";
import { evaluationsPage } from "./pages/evaluations.js";
import { keysPage } from "./pages/keys.js";
import { playgroundPage } from "./pages/playground.js";
import { runPage } from "./pages/run.js";
import { runsPage } from "./pages/runs.js";
import { signInPage } from "./pages/signin.js";
import { usagePage } from "./pages/usage.js";
import { button } from "./parts/action.js";
import { markdownDrawn } from "./parts/markdown.js";
import { linkButton, problem } from "./parts/widgets.js";

/** @typedef {(view: View) => Promise<Child[]>} Page */

/** @type {Map<string, {list: Page, item?: Page}>} */
const sections = new Map([
  ["conversations", { list: conversationsPage, item: conversationPage }],
  ["runs", { list: runsPage, item: runPage }],
  ["approvals", { list: approvalsPage }],
  ["playground", { list: playgroundPage }],
  ["evaluations", { list: evaluationsPage, item: evaluationPage }],
  ["usage", { list: usagePage }],
  ["keys", { list: keysPage }],
]);

/** How long a page that found no server waits to try again. */
const retryPause = 2000;
/** A page is shown after this long, whatever is still as written. */
const longestMarkdownWait = 2000;

const main = byId("page");
let leaving = new AbortController();
let isSignedIn = false;

/** Ends the page that is drawn, and returns the signal of the next. */
function leave() {
  leaving.abort();
  leaving = new AbortController();
  return leaving.signal;
}

/** @param {unknown} error @param {AbortSignal} signal */
function errorPage(error, signal) {
  if (isUnanswered(error)) {
    const retry = setTimeout(() => show({ isRetry: true }), retryPause);
    signal.addEventListener("abort", () => clearTimeout(retry));
  }
  const isMissing = hasStatus(error, 404) || error instanceof URIError;
  const cause = isMissing
    ? "It was not found. It may have been deleted, or belong to another owner, or the address may be mistyped."
    : error;
  const wayOut = isMissing ? linkButton("#/conversations", "Go to the conversations") : button("Try again", show);
  return [h("div", "card empty", h("h1", {}, "This page could not be opened"), problem(cause), wayOut)];
}

/** @param {AbortSignal} signal @param {View["whenShown"]} whenShown */
async function build(signal, whenShown) {
  const { page: name, id, query } = followAddress();
  showSection(name);
  if (!isSignedIn) {
    await identify();
    isSignedIn = true;
    showCaller(true);
    connect();
  }
  const page = sections.get(name)?.[id ? "item" : "list"];
  if (!page) throw new URIError("there is no such page");
  const content = await page({ id, query, signal, whenShown });
  await Promise.race([markdownDrawn(), sleep(longestMarkdownWait)]);
  return content;
}

/** @param {Child[]} content */
function draw(content) {
  fill(main, ...content);
  main.ariaBusy = null;
  document.title = `${main.querySelector("h1")?.textContent ?? "Viewer"} · AGX`;
}

/** Draws a page that the reader asked for, and takes the keyboard there. @param {Child[]} content */
function enter(content) {
  const focused = main.contains(document.activeElement) ? document.activeElement?.id : "";
  draw(content);

  // A search field or a menu that redrew the page keeps the focus.
  const target = (focused && byId(focused)) || main;
  target.focus({ preventScroll: true });
  if (target instanceof HTMLInputElement && target.type === "search")
    target.setSelectionRange(target.value.length, target.value.length);
}

async function show({ isRetry = false } = {}) {
  const signal = leave();
  savePlace();
  main.ariaBusy = "true";
  /** @type {((isReturn: boolean) => void)[]} */
  let steps = [];
  /** @type {Child[]} */
  let content;
  try {
    content = await build(signal, (step) => steps.push(step));
  } catch (error) {
    if (signal.aborted) return;
    if (hasStatus(error, 401)) return askForKey();
    content = errorPage(error, signal);
    steps = [];
  }
  if (signal.aborted || hasMovedOn()) return;
  if (isRetry) draw(content);
  else enter(content);
  const isReturn = restorePlace();
  for (const step of steps) step(isReturn);
}

/** The address and the drafts stay, so that signing in leads back to the same work. */
function askForKey() {
  const [hadKey, wasSignedIn] = [apiKey() !== "", isSignedIn];
  const signal = leave();
  disconnect();
  setApiKey("");
  isSignedIn = false;
  showCaller(false);
  for (const open of document.querySelectorAll("dialog")) open.close();
  draw(signInPage({ hadKey, wasSignedIn }, show));
  byId("key").focus();
  addEventListener("keyborrowed", () => show(), { signal });
}

addEventListener("hashchange", () => show());
addEventListener("keyrefused", () => {
  if (isSignedIn) askForKey();
});
show();
