// The API key lasts as long as a tab that has it is open, and is never written to disk by the viewer. It is sent in a
// header, so no other site can use it.

/** Two servers may be mounted on one site. */
const item = "agx-key" + location.pathname.slice(1);
const tabs = new BroadcastChannel("agx-key " + location.pathname);
/** How long a new tab waits for another to hand it the key. */
const handOverTime = 200;
/** It says that this tab has asked the others for their key, and has had none since. */
let isAsking = false;

export const apiKey = () => sessionStorage.getItem(item) ?? "";

/** @param {string} key or "" for none */
export function setApiKey(key) {
  if (key) isAsking = false;
  if (key) sessionStorage.setItem(item, key);
  else sessionStorage.removeItem(item);
}

/**
 * Takes the key of another tab, so that opening a link in a new one needs no sign-in. A busy tab may answer after this
 * has given up, and the window's event "keyborrowed" tells of that too.
 * @returns {Promise<boolean>}
 */
export function borrowApiKey() {
  return new Promise((resolve) => {
    const signal = AbortSignal.timeout(handOverTime);
    signal.onabort = () => resolve(false);
    addEventListener("keyborrowed", () => resolve(true), { signal });
    isAsking = true;
    tabs.postMessage({ type: "request" });
  });
}

/** @param {string} key */
function borrow(key) {
  setApiKey(key);
  dispatchEvent(new Event("keyborrowed"));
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
  if (data.type === "offer" && isAsking && data.key) borrow(data.key);
  if (data.type === "sign out" && data.key === apiKey()) leave();
};
