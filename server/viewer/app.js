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
      content = [problem(error), linkButton("#/" + name, "Back to the list")];
    }
  }
  if (signal.aborted) return;
  fill(main, ...content).ariaBusy = null;
  document.title = `${main.querySelector("h1")?.textContent ?? "Viewer"} · AGX`;
  byId("signout").hidden = !credentials.get();
  (document.getElementById("key") ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
  countWaiting();
}

async function countWaiting() {
  const waiting = signedIn && !document.hidden ? await waitingCalls().catch(() => []) : [];
  Object.assign(byId("waiting"), { hidden: waiting.length === 0, textContent: String(waiting.length) });
}

/** @param {string | null} chosen or else the system's */
function setTheme(chosen) {
  const dark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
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
addEventListener("hashchange", show);
addEventListener("waiting", countWaiting);
setInterval(countWaiting, 15_000);
show();
