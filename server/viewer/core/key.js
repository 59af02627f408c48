// The API key lasts as long as a tab that has it is open, and is never written to disk by the viewer. It is sent in a
// header, so no other site can use it.

/** Two servers may be mounted on one site. */
const item = "agx-key" + location.pathname.slice(1);
const tabs = new BroadcastChannel("agx-key " + location.pathname);
/** How long a new tab waits for another to hand it the key. */
const handOverTime = 200;

export const apiKey = () => sessionStorage.getItem(item) ?? "";

/** @param {string} key or "" for none */
export function setApiKey(key) {
  if (key) sessionStorage.setItem(item, key);
  else sessionStorage.removeItem(item);
}

/** Takes the key of another tab, so that opening a link in a new one needs no sign-in. @returns {Promise<boolean>} */
export function borrowApiKey() {
  return new Promise((resolve) => {
    const signal = AbortSignal.timeout(handOverTime);
    signal.onabort = () => resolve(false);
    const take = (/** @type {MessageEvent<{type: string, key: string}>} */ { data }) => {
      if (data.type !== "offer" || apiKey()) return;
      setApiKey(data.key);
      resolve(true);
    };
    tabs.addEventListener("message", take, { signal });
    tabs.postMessage({ type: "request" });
  });
}

function leave() {
  sessionStorage.clear();
  location.reload();
}

/** Forgets the key and the drafts, in each tab that has this key. */
export function signOutEverywhere() {
  tabs.postMessage({ type: "sign out", key: apiKey() });
  leave();
}

tabs.onmessage = (/** @type {MessageEvent<{type: string, key?: string}>} */ { data }) => {
  if (data.type === "request" && apiKey()) tabs.postMessage({ type: "offer", key: apiKey() });
  if (data.type === "sign out" && data.key === apiKey()) leave();
};
