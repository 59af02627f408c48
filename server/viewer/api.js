import { describe } from "./format.js";

// The key lasts as long as the tab. It is sent in a header, so no other site can use it.
export const credentials = {
  get: () => sessionStorage.getItem("agx-key") ?? "",
  set: (/** @type {string} */ key) => (key ? sessionStorage.setItem("agx-key", key) : sessionStorage.removeItem("agx-key")),
};

export class ApiError extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Reads JSON, and keeps the digits of numbers that a double would round. @param {string} text */
export function parse(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, /** @type {{source?: string}} */ context = {}) =>
    typeof value === "number" && /[1-9]\d{15}/.test(context.source?.replace(".", "") ?? "") ? (JSON.rawJSON?.(context.source ?? "") ?? value) : value);
}

/** Reads JSON that a person typed. @param {string} text */
export function parseTyped(text) {
  try {
    return parse(text);
  } catch (cause) {
    throw new Error(`That is not valid JSON. ${cause instanceof Error ? cause.message : ""}`, { cause });
  }
}

/** @param {TemplateStringsArray} pieces @param {...string} ids */
export const path = (pieces, ...ids) => String.raw(pieces, ...ids.map(encodeURIComponent));

/** @param {string} route @param {RequestInit} [init] */
export async function send(route, init = {}) {
  const key = credentials.get();
  const response = await fetch("api/v1/" + route, { ...init, headers: { ...init.headers, ...(key && { Authorization: "Bearer " + key }) } });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new ApiError(response.status, body.error ? describe(body.error) : `The server answered ${response.status}.`);
}

/** @template T @param {string} route @param {Record<string, string>} [query] @param {AbortSignal} [signal] @returns {Promise<T>} */
export async function get(route, query = {}, signal) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return parse(await (await send(`${route}?${search}`, { signal })).text());
}

/** @template T @param {string} route @param {object | FormData} [body] @returns {Promise<T>} */
export async function post(route, body = {}) {
  return parse(await (await send(route, { method: "POST", body: body instanceof FormData ? body : JSON.stringify(body) })).text());
}

/** @param {object} request @param {FileList | null} files */
export function withFiles(request, files) {
  const form = new FormData();
  form.set("request", JSON.stringify(request));
  for (const file of files ?? []) form.append("files", file);
  return form;
}

/** @template {StreamEvent} E @param {Response} response @returns {AsyncGenerator<E>} */
export async function* events(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; reader; ) {
    const { value, done } = await reader.read();
    if (done) return;
    const lines = value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data: ")) yield parse(line.slice(6));
  }
}

/** Follows a run to its end, and goes on from the last durable event when the connection drops. @param {string} id @param {AbortSignal} signal */
export async function* follow(id, signal) {
  for (let last = 0; !signal.aborted; ) {
    try {
      const response = await send(path`runs/${id}/events`, { signal, headers: { "Last-Event-ID": String(last) } });
      if (response.status === 204) return;
      for await (const event of /** @type {AsyncGenerator<RunEvent>} */ (events(response))) {
        if (!event.live) last = event.sequence;
        yield event;
      }
    } catch (error) {
      if (error instanceof ApiError && error.status < 429) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}
