import { describe } from "./faults.js";
import { parse } from "./json.js";
import { apiKey } from "./key.js";

/** A request that the server refused, or, with status 0, did not answer. */
export class ApiError extends Error {
  /** @param {number} status @param {string} message @param {Fault} [fault] */
  constructor(status, message, fault) {
    super(message);
    this.status = status;
    this.fault = fault;
  }
}

/** @param {unknown} error @param {number} status */
export const hasStatus = (error, status) => error instanceof ApiError && error.status === status;

/** Reports whether the server may have done what was asked, and only its answer is missing. @param {unknown} error */
export const isUnanswered = (error) => error instanceof ApiError && !error.fault;

/** How long all but a model's reply and the live stream may take. */
const patience = 60_000;

/** @param {AbortSignal} [signal] */
const inTime = (signal) => AbortSignal.any([AbortSignal.timeout(patience), ...(signal ? [signal] : [])]);

const unreachable = () => new ApiError(0, "The server did not answer. Check that it is running, and try again.");

/** Returns a route of the API, with its ids escaped. @param {TemplateStringsArray} pieces @param {...string} ids */
export const api = (pieces, ...ids) => "api/v1/" + String.raw(pieces, ...ids.map(encodeURIComponent));

/**
 * Puts the viewer's words in place of the browser's, for a connection that failed.
 * @template T @param {Promise<T>} step
 */
async function overNetwork(step) {
  try {
    return await step;
  } catch (error) {
    const isLate = error instanceof DOMException && error.name === "TimeoutError";
    throw error instanceof TypeError || isLate ? unreachable() : error;
  }
}

/**
 * Returns a successful response. If the key is refused, the window also gets the event "keyrefused".
 * @param {string} route
 * @param {RequestInit} [init]
 */
export async function send(route, init = {}) {
  const headers = new Headers(init.headers);
  const key = apiKey();
  if (key) headers.set("Authorization", "Bearer " + key);
  const response = await overNetwork(fetch(route, { ...init, headers }));
  if (response.ok) return response;

  if (response.status === 401 && key === apiKey()) dispatchEvent(new Event("keyrefused"));
  /** @type {{error?: Fault}} */
  const { error } = await response.json().catch(() => ({}));
  if (error?.kind) throw new ApiError(response.status, describe(error), error);
  throw new ApiError(response.status, `A proxy answered for the server, with status ${response.status}. Try again.`);
}

/** @param {Response} response */
export const readJSON = async (response) => parse(await overNetwork(response.text()));

/**
 * @template T
 * @param {string} route
 * @param {Record<string, string>} [query] of which the empty values are left out
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export async function get(route, query = {}, signal) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return readJSON(await send(`${route}?${search}`, { signal: inTime(signal) }));
}

/**
 * @param {string} route
 * @param {object} body
 * @param {{key?: string, signal?: AbortSignal}} [options] with an idempotency key
 */
export function submit(route, body, { key, signal } = {}) {
  const headers = new Headers({ "Content-Type": "application/json" });
  if (key) headers.set("Idempotency-Key", key);
  return send(route, { method: "POST", body: JSON.stringify(body), headers, signal });
}

/**
 * @template T
 * @param {string} route
 * @param {object} [body]
 * @param {string} [key] an idempotency key
 * @returns {Promise<T>}
 */
export const post = async (route, body = {}, key) => readJSON(await submit(route, body, { key }));

/**
 * Yields server-sent events. Leaving the loop closes the connection.
 * @template E
 * @param {Response} response
 * @returns {AsyncGenerator<E>}
 */
export async function* events(response) {
  if (!response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  try {
    for (;;) {
      const { value, done } = await overNetwork(reader.read());
      if (done) return;
      const lines = value.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      for (const line of lines) {
        if (line.startsWith("data: ")) yield parse(line.slice("data: ".length));
      }
    }
  } finally {
    reader.cancel().catch(() => {}); // it has failed already
  }
}

/** A route that the server has for the viewer alone. @param {string} id */
export const viewerConversation = (id) => "viewer/conversations/" + encodeURIComponent(id);

/**
 * Returns a function that reads a conversation, and gives the same object for as long as it has not changed.
 * @param {string} id
 * @param {AbortSignal} [signal]
 */
export function conversationReader(id, signal) {
  /** @type {{mark: string, conversation: Conversation} | undefined} */
  let last;
  return async () => {
    /** @type {string} */
    const mark = await get(viewerConversation(id) + "/mark", {}, signal);
    if (last?.mark !== mark) last = { mark, conversation: await getConversation(id, signal) };
    return last.conversation;
  };
}

/** @param {string} id @param {AbortSignal} [signal] @returns {Promise<Conversation>} */
export const getConversation = (id, signal) => get(api`conversations/${id}`, { media: "links" }, signal);

/** @param {string} id @param {AbortSignal} [signal] @returns {Promise<Run>} */
export const getRun = (id, signal) => get(api`runs/${id}`, { media: "links" }, signal);

/** @param {string} conversation @param {Call} call @param {string} [media] @returns {Promise<StoredRequest>} */
export async function getRequest(conversation, call, media = "links") {
  if (!call.id) throw new Error("This call was stored by an earlier version of AGX, which kept no request.");
  return get(api`conversations/${conversation}/calls/${call.id}/request`, { media });
}

/**
 * Returns a run's durable events after a number, up to its own.
 * @param {Run} run
 * @param {number} after
 * @param {AbortSignal} [signal]
 */
export async function getEvents(run, after, signal) {
  /** @type {RunEvent[]} */
  const stored = [];
  if (after >= run.sequence) return stored;
  const response = await send(api`runs/${run.id}/events?after=${String(after)}`, { signal: inTime(signal) });
  for await (const event of /** @type {AsyncGenerator<RunEvent>} */ (events(response))) {
    if (event.live) continue;
    stored.push(event);
    if (event.sequence >= run.sequence) return stored;
  }
  throw unreachable();
}
