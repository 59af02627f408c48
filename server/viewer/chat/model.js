import { ApiError, isUnanswered, post, send, viewerConversation } from "../core/api.js";
import { keyFor } from "../core/ids.js";
import { sleep } from "../core/timing.js";
import { Exchange } from "./exchange.js";
import { writeRequest } from "./request.js";

/** @typedef {import("./lane.js").Lane} Lane */

/**
 * @typedef {"shown" | "unread" | "unstored"} Fate of a turn: the lane has it from the store, has yet to, or never will
 */

/** A request that was stopped is stored a moment later. It is looked for so often, with this pause between. */
const looksAfterStop = 15;
/** One whose reply had begun is sure to be stored, so a busy server is given longer. */
const looksAfterWords = 150;
const lookPause = 100;

/**
 * A reply goes on when the reader leaves its page, and is here for when they come back.
 * @type {Map<string, {exchange: Exchange, done: Promise<void>}>}
 */
const inFlight = new Map();

/** @param {string} conversation */
export const exchangeIn = (conversation) => inFlight.get(conversation);

/**
 * Sends a lane's turn to its model, and returns once the lane shows what came of it. A failure that is stored is shown
 * from the store. Any other is thrown.
 * @param {Lane} lane
 * @param {Outgoing} outgoing
 * @param {import("./settings.js").Task} task
 * @param {() => void} onAccepted
 */
export async function sendToModel(lane, outgoing, task, onAccepted) {
  const request = writeRequest(lane.host.settings, lane.target(task, outgoing.model), outgoing);
  const exchange = new Exchange(outgoing);
  lane.exchange = exchange;
  lane.setTail(exchange.element);
  const isFirst = !lane.history;
  /** @type {Fate} */
  let fate = "shown";
  try {
    const id = lane.history?.id ?? (await begin(lane));
    const turn = converse(lane, exchange, { ...request, conversation: id }, keyFor(outgoing.key, id), onAccepted);
    const land = () => void inFlight.delete(id);
    inFlight.set(id, { exchange, done: turn.then(land, land) });
    fate = await turn;
  } catch (error) {
    if (exchange.parts.size > 0) {
      fate = "unstored";
      exchange.breakOff();
    }
    if (isFirst && error instanceof ApiError && !isUnanswered(error)) await dropIfUnused(lane);
    throw error;
  } finally {
    lane.exchange = undefined;
    lane.setTail(fate === "shown" ? undefined : exchange.element, fate === "unread");
  }
}

/** Makes an empty conversation, so that even a first request which is stopped has a known place. @param {Lane} lane */
async function begin(lane) {
  /** @type {{id: string}} */
  const { id } = await post("viewer/conversations");
  await lane.moveTo(id, false);
  return id;
}

/** @param {Lane} lane */
async function dropIfUnused(lane) {
  if (!lane.history) return;
  try {
    await send(viewerConversation(lane.history.id), { method: "DELETE" });
    await lane.moveTo("", false);
  } catch {
    // It is in use, or else it only clutters a list.
  }
}

/**
 * Has the exchange, and returns its fate.
 * @param {Lane} lane
 * @param {Exchange} exchange
 * @param {JsonObject} request
 * @param {string} key
 * @param {() => void} onAccepted
 * @returns {Promise<Fate>}
 */
async function converse(lane, exchange, request, key, onAccepted) {
  const before = lane.conversation?.calls.length ?? 0;
  /** @type {Reply} */
  let reply;
  try {
    reply = await exchange.run(request, key, onAccepted);
  } catch (error) {
    const isStopped = exchange.stopping.signal.aborted;
    // After a refusal, a call that succeeded is another writer's.
    const mayHaveSucceeded = isStopped || isUnanswered(error);
    const isOurs = (/** @type {Call} */ call) =>
      !call.run && (mayHaveSucceeded || call.status === "failed" || call.input !== undefined);
    const looks = exchange.parts.size > 0 ? looksAfterWords : looksAfterStop;
    const isStored = await lookFor(
      lane,
      () => lane.conversation?.calls.slice(before).some(isOurs),
      isStopped ? looks : 1,
    );
    if (isStored) return "shown";
    throw isStopped ? new Error("It was stopped. Your message is back in its field.") : error;
  }

  const isForked = reply.conversation && reply.conversation !== lane.history?.id; // another writer was first
  if (isForked) await lane.moveTo(reply.conversation ?? "", true);
  const isUnstored = reply.warnings?.some((warning) => warning.code === "not_stored");
  if (isUnstored) {
    exchange.finish(reply);
    return "unstored";
  }
  const isRead = await lane.refreshQuietly();
  if (!isRead) exchange.finish(reply);
  return isRead ? "shown" : "unread";
}

/**
 * Reads a lane's conversation until something is so, and reports whether it came to be.
 * @param {Lane} lane
 * @param {() => boolean | undefined} holds
 * @param {number} looks
 */
async function lookFor(lane, holds, looks) {
  for (let look = 1; look <= looks; look++) {
    await lane.refreshQuietly();
    if (holds()) return true;
    if (look < looks) await sleep(lookPause);
  }
  return false;
}
