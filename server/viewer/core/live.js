import { caller } from "./caller.js";
import { Connection } from "./connection.js";
import { messageOf } from "./faults.js";
import { newId } from "./ids.js";
import { parse } from "./json.js";
import { paced } from "./timing.js";

// A tab's side of the shared connection. The tab that came into view last is the leader, since a browser slows the
// timers of a hidden one and may freeze it.
//
// Tabs agree on that through a Web Lock, which a page has only on HTTPS or localhost. Elsewhere each tab in view has a
// connection of its own.

const tab = newId();
const isShared = "locks" in navigator;

/**
 * @typedef {{run: string, after(): number, onEvent(event: RunEvent): void}} Follower which has the events up to after
 */
/** @type {Set<Follower>} */
const followers = new Set();
const changes = new EventTarget();
/** Why each refresh that last failed did. @type {Map<() => Promise<void>, string>} */
const refreshErrors = new Map();

/** @type {BroadcastChannel | undefined} */
let channel;
/** It is set while this tab leads. @type {Connection | undefined} */
let connection;
let session = new AbortController();

/** A leader says within 8 seconds that the server is silent. One that says nothing for longer has itself stalled. */
const longestLeaderSilence = 10_000;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let leaderWatchdog;

function watchLeader() {
  clearTimeout(leaderWatchdog);
  if (!document.hidden) leaderWatchdog = setTimeout(connect, longestLeaderSilence);
}

/** How things stand. The window gets the event "livechange" when one of these changes. */
export const state = { isLost: false, waiting: 0, refreshError: "" };

/** @param {Partial<typeof state>} change */
function update(change) {
  const before = JSON.stringify(state);
  Object.assign(state, change);
  if (JSON.stringify(state) !== before) dispatchEvent(new Event("livechange"));
}

/** It goes as text, since a number that has kept its digits cannot be cloned. @param {Bulletin} bulletin */
const tellOthers = (bulletin) => channel?.postMessage(JSON.stringify(bulletin));

/** @param {Bulletin} bulletin */
function broadcast(bulletin) {
  tellOthers(bulletin);
  receive(bulletin);
}

/** @param {Bulletin} bulletin */
function receive(bulletin) {
  connection?.receive(bulletin);
  switch (bulletin.type) {
    case "pulse":
      watchLeader();
      update({ isLost: false, waiting: bulletin.pulse.waiting });
      if ((bulletin.pulse.changed || refreshErrors.size > 0) && !document.hidden)
        changes.dispatchEvent(new Event("change"));
      break;
    case "event":
      for (const follower of followers) deliver(follower, bulletin.event);
      break;
    case "lost":
      watchLeader();
      update({ isLost: true });
      break;
    case "roll call":
      announce(true);
  }
}

/** The stream may be at another place for another tab's sake. @param {Follower} follower @param {RunEvent} event */
function deliver(follower, event) {
  const expected = event.live ? follower.after() : follower.after() + 1;
  if (event.run === follower.run && event.sequence === expected) follower.onEvent(event);
}

/** Tells the leader what this tab follows. A hidden one catches up later. @param {boolean} isNew */
function announce(isNew) {
  const shown = document.hidden ? [] : [...followers];
  const runs = Object.fromEntries(shown.map((follower) => [follower.run, follower.after()]));
  broadcast({ type: "follows", tab, runs, isNew: isNew && shown.length > 0 });
}

/** Leads until the signal ends. @param {AbortSignal} signal */
async function lead(signal) {
  const own = new Connection(broadcast);
  connection = own;
  // The lock must go at once, since a page that is left may be frozen before a timer fires.
  const ended = new Promise((resolve) => signal.addEventListener("abort", resolve));
  await Promise.race([own.keep(signal), ended]);
  if (connection === own) connection = undefined;
}

/**
 * Takes the lead, unless this tab is hidden, and queues for it again whenever another takes it.
 * @param {string} name
 * @param {AbortSignal} signal
 */
async function contend(name, signal) {
  /** @type {LockOptions} */
  let options = document.hidden ? { signal } : { steal: true };
  while (!signal.aborted) {
    const term = new AbortController();
    try {
      return await navigator.locks.request(name, options, () => lead(AbortSignal.any([signal, term.signal])));
    } catch {
      term.abort(); // the lock was stolen
    }
    options = { signal };
  }
}

/** Joins the tabs that have the same caller. It may be called again. */
export function connect() {
  leaveTabs();
  session = new AbortController();
  const { signal } = session;
  document.addEventListener("visibilitychange", connect, { signal });
  addEventListener("pagehide", suspend, { signal });
  watchLeader();

  if (!isShared) {
    if (!document.hidden) lead(signal);
    return;
  }
  const name = JSON.stringify(["agx-live", location.pathname, caller.key, caller.owner]);
  channel = new BroadcastChannel(name);
  channel.onmessage = (message) => receive(parse(message.data));
  contend(name, signal);
}

/** The browser may keep a page that is left, and show it again on Back. */
function suspend() {
  leaveTabs();
  addEventListener("pageshow", connect, { once: true });
}

/** Leaves them, and forgets what they last heard. */
export function disconnect() {
  leaveTabs();
  update({ isLost: false, waiting: 0 });
}

function leaveTabs() {
  tellOthers({ type: "follows", tab, runs: {}, isNew: false });
  channel?.close();
  channel = undefined;
  clearTimeout(leaderWatchdog);
  session.abort();
}

/**
 * Passes on a run's next durable event, and the live ones before it, as each comes. It returns a function that stops
 * that.
 * @param {Follower} follower
 */
export function follow(follower) {
  followers.add(follower);
  announce(true);
  return () => {
    followers.delete(follower);
    announce(false);
  };
}

/**
 * Calls refresh whenever the store has changed, until the signal ends. It returns a function that calls it sooner.
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} refresh
 * @param {number} [shortestRest] is the least time between two calls
 */
export function keepFresh(signal, refresh, shortestRest) {
  /** @param {string} message or "" once it works again */
  function setError(message) {
    if (message) refreshErrors.set(refresh, message);
    else refreshErrors.delete(refresh);
    update({ refreshError: [...refreshErrors.values()][0] ?? "" });
  }

  const refreshSoon = paced(async () => {
    if (signal.aborted) return;
    const message = await refresh().then(() => "", messageOf);
    if (!signal.aborted) setError(message);
  }, shortestRest);
  changes.addEventListener("change", refreshSoon, { signal });
  signal.addEventListener("abort", () => setError(""));
  return refreshSoon;
}
