// @ts-check
// Reads AGX's event streams with no library. It needs Node 20 and a running `agx serve`.
//
//   node client.mjs ask MODEL PROMPT
//   node client.mjs run TEAM PROMPT
//
// AGX_URL is the server's address, and AGX_KEY its API key, if it has keys.

import { randomUUID } from "node:crypto";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * @typedef {object} AgxEvent
 * @property {string} eventName
 * @property {{messages?: {content: {text?: string}[]}[]}} response
 * @property {{kind: string, message: string}} [error]
 * @property {string} [status]
 */

const base = process.env.AGX_URL ?? "http://127.0.0.1:8420";
const key = process.env.AGX_KEY;

/** A failure that trying again will not mend. */
class Refusal extends Error {}

/**
 * @param {string} path
 * @param {Record<string, string>} headers
 * @param {object} [body]
 */
async function call(path, headers, body) {
  const reply = await fetch(`${base}/api/v1/${path}`, {
    method: body ? "POST" : "GET",
    headers: { ...headers, ...(key && { Authorization: `Bearer ${key}` }), ...(body && { "Content-Type": "application/json" }) },
    body: body && JSON.stringify(body),
  });
  if (reply.ok) return reply;
  const message = `${reply.status} ${await reply.text()}`;
  throw reply.status === 429 || reply.status >= 500 ? new Error(message) : new Refusal(message);
}

/**
 * Yields whole events only, so one that a dropped connection cut is read again.
 * @param {Response} reply
 * @returns {AsyncGenerator<{id: string | undefined, event: AgxEvent}>}
 */
async function* events(reply) {
  if (!reply.body) return;
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (rest + chunk.value).split("\n\n");
    rest = blocks.pop() ?? "";
    for (const block of blocks) {
      const lines = block.split("\n");
      const field = (/** @type {string} */ prefix) => lines.find((line) => line.startsWith(prefix))?.slice(prefix.length);
      const data = field("data: "); // a heartbeat has none
      if (data) yield { id: field("id: "), event: JSON.parse(data) };
    }
  }
}

/**
 * @param {string} model
 * @param {string} prompt
 */
async function ask(model, prompt) {
  const reply = await call("requests", {}, { model, stream: true, messages: [{ role: "user", content: prompt }] });
  for await (const { event } of events(reply)) {
    if (event.eventName === "stream.text.delta") process.stdout.write(event.response.messages?.[0]?.content[0]?.text ?? "");
    if (event.eventName === "stream.error") throw new Error(event.error?.message);
    if (event.eventName === "stream.completed") {
      process.stdout.write("\n");
      return;
    }
  }
  throw new Error("the stream ended early");
}

/**
 * Prints a run's durable events, and comes back for the rest until the server answers 204.
 * @param {string} path
 */
async function follow(path) {
  let last = "0";
  for (let failures = 0; ; await sleep(100 * 2 ** failures)) {
    try {
      const reply = await call(`${path}/events`, { "Last-Event-ID": last });
      if (reply.status === 204) return;
      failures = 0;
      for await (const { id, event } of events(reply)) {
        if (!id) continue; // a live event, such as a piece of text
        last = id;
        process.stdout.write(`${id} ${event.eventName}\n`);
      }
    } catch (error) {
      if (error instanceof Refusal || ++failures > 8) throw error;
    }
  }
}

/**
 * @param {string} team
 * @param {string} prompt
 */
async function run(team, prompt) {
  const started = await call("runs", { "Idempotency-Key": randomUUID() }, { team, prompt });
  const { id } = /** @type {{id: string}} */ (await started.json());
  await follow(`runs/${id}`);
  const ended = await call(`runs/${id}`, {});
  const { status, answer } = /** @type {{status: string, answer?: string}} */ (await ended.json());
  if (status !== "completed") throw new Error(`run ${id} ended as ${status}`);
  process.stdout.write(`${answer ?? ""}\n`);
}

const [command, target, prompt] = process.argv.slice(2);
try {
  if (!target || !prompt || (command !== "ask" && command !== "run")) throw new Error("usage: client.mjs ask MODEL PROMPT | run TEAM PROMPT");
  await (command === "ask" ? ask : run)(target, prompt);
} catch (error) {
  process.stderr.write(`${error instanceof Error ? error.message : String(error)}\n`);
  process.exitCode = 1;
}
