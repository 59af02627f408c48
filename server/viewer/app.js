import { ApiError, credentials, get } from "./api.js";
import { approvalsPage, waitingCalls } from "./approvals.js";
import { code } from "./code.js";
import { conversationPage } from "./conversation.js";
import { conversationsPage } from "./conversations.js";
import { byId, empty, field, fill, h, linkButton, problem } from "./dom.js";
import { playgroundPage } from "./playground.js";
import { runPage } from "./run.js";
import { runsPage } from "./runs.js";
import { usagePage } from "./usage.js";

/** Each page's list, and the view of one item. @type {Map<string, ((view: View) => Promise<Child[]>)[]>} */
const pages = new Map([
  ["conversations", [conversationsPage, conversationPage]], ["runs", [runsPage, runPage]],
  ["approvals", [approvalsPage]], ["playground", [playgroundPage]], ["usage", [usagePage]],
]);
const main = byId("page");
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
let leaving = new AbortController();
let signedIn = false;

/** @param {boolean} refused */
function signIn(refused) {
  const key = h("input", { id: "key", type: "password", autocomplete: "off", required: true, pattern: "\\s*[!-~]+\\s*" });
  const form = h("form", "card form signin", h("h1", {}, "Sign in"), h("p", "muted", "This server needs an API key. Its operator can make one:"),
    code("agx keys create --owner NAME --scope call,approve"), field("API key", key),
    refused && problem("That key is unknown or revoked."), h("button", "primary", "Sign in"));
  form.onsubmit = (event) => {
    event.preventDefault();
    credentials.set(key.value.trim());
    show();
  };
  return form;
}

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [route, search] = location.hash.replace(/^#\/?/, "").split("?");
  const [name, id = ""] = (route || "conversations").split("/");
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.getAttribute("href") === "#/" + name ? "page" : null;
  main.ariaBusy = "true";
  /** @type {Child[]} */
  let content;
  try {
    signedIn ||= Boolean(await get("me", {}, signal));
    const page = pages.get(name)?.[id ? 1 : 0];
    content = page ? await page({ id: decodeURIComponent(id), query: new URLSearchParams(search), signal })
      : [empty("There is no such page", "The address may be mistyped.", linkButton("#/conversations", "Go to the conversations"))];
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) {
      content = [signIn(credentials.get() !== "")];
      credentials.set("");
      signedIn = false;
    } else {
      content = [h("div", "card empty", h("h1", {}, "This page could not be opened"), problem(error),
        id ? linkButton("#/" + name, "Back to the list") : h("button", { type: "button", onclick: show }, "Try again"))];
    }
  }
  if (signal.aborted) return;
  const filter = main.contains(document.activeElement) ? document.activeElement?.closest(".heading [aria-label]") : null;
  fill(main, ...content).ariaBusy = null;
  document.title = `${main.querySelector("h1")?.textContent ?? "Viewer"} · AGX`;
  byId("signout").hidden = !credentials.get();
  focusAfter(filter?.ariaLabel);
  scrollTo(0, 0);
  countWaiting();
}

/** A search field or a menu that redrew the page keeps the focus. @param {string | null} [label] */
function focusAfter(label) {
  const target = /** @type {HTMLElement} */ (main.querySelector(`#key, .heading [aria-label="${CSS.escape(label ?? "")}"]`) ?? main);
  target.focus({ preventScroll: true });
  if (target instanceof HTMLInputElement) target.setSelectionRange(target.value.length, target.value.length);
}

async function countWaiting() {
  const waiting = signedIn && !document.hidden ? await waitingCalls().catch(() => []) : [];
  Object.assign(byId("waiting"), { hidden: waiting.length === 0, textContent: String(waiting.length) });
}

/** @param {string | null} chosen or else the system's */
function setTheme(chosen) {
  const dark = chosen ? chosen === "dark" : systemIsDark.matches;
  document.documentElement.style.colorScheme = chosen ?? "";
  byId("theme").textContent = dark ? "Light theme" : "Dark theme";
  byId("theme").onclick = () => {
    localStorage.setItem("agx-theme", dark ? "light" : "dark");
    setTheme(localStorage.getItem("agx-theme"));
  };
}

byId("signout").onclick = () => {
  credentials.set("");
  location.reload();
};
setTheme(localStorage.getItem("agx-theme"));
systemIsDark.onchange = () => setTheme(localStorage.getItem("agx-theme"));
addEventListener("hashchange", show);
addEventListener("waiting", countWaiting);
setInterval(countWaiting, 15_000);
show();
