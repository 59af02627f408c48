import { address } from "../core/address.js";
import { getRequest } from "../core/api.js";
import { h } from "../core/dom.js";
import { describe } from "../core/faults.js";
import { count, dollars, duration, facts, promptTokens, tokens, when } from "../core/format.js";
import { copyButton } from "./action.js";
import { code } from "./code.js";
import { Turn, partViews, warnings } from "./message.js";
import { vectorsView } from "./vectors.js";
import { badge, caution, failure, fold, note } from "./widgets.js";

const stopReasons = new Map([
  ["length", "The reply was cut short, because it reached the limit on tokens."],
  ["content_filter", "The reply was cut short by the provider's content filter."],
  ["refusal", "The model declined to answer."],
  ["pause", "The provider paused this turn. It goes on when the conversation is sent again."],
]);

/** Says why a reply ended, unless it simply finished. @param {Call} call */
function stopNotice(call) {
  if (call.error?.kind === "cancelled") return caution("It was stopped before the reply was complete.");
  if (call.error) return failure(describe({ provider: call.provider, ...call.error }));

  const { stop_reason: reason = "", provider_stop_reason: word } = call.response?.response_object ?? {};
  const known = stopReasons.get(reason);
  if (known) return caution(known);
  if (call.status === "incomplete" || reason === "unknown") {
    return caution(
      `The reply may be incomplete. ${word ? `The provider's reason is "${word}".` : "No reason was stored."}`,
    );
  }
  return undefined;
}

/** @param {Call} call */
function price(call) {
  const usd = call.cost?.usd ?? 0;
  if (call.reply_cache_hit) return "from the reply cache";
  if (call.simulated) return usd ? `${dollars(usd)} simulated` : "simulated";
  return call.cost ? dollars(usd) : "cost unknown";
}

/** @param {Call} call */
function summary(call) {
  const { usage } = call;
  const cached = usage.cache_read_input_tokens ? ` (${count(usage.cache_read_input_tokens)} cached)` : "";
  const used = tokens(usage) > 0 && `${count(promptTokens(usage))} in${cached} · ${count(usage.output_tokens)} out`;
  const line = facts(call.agent, call.model, used, (used || !call.error) && price(call), duration(call.latency_ms));
  const status = call.error?.kind === "cancelled" ? "stopped" : call.status;
  return h("span", {}, line, " ", status !== "completed" && badge(status));
}

/** @param {object} value */
const listing = (value) =>
  h(
    "div",
    "listing",
    code(value),
    copyButton(() => JSON.stringify(value, null, 2)),
  );

/** @param {string} conversation @param {Call} call */
function details(conversation, call) {
  const reason = call.response?.response_object?.stop_reason;
  return h(
    "div",
    "call-details",
    note(
      facts(when(call.started_at), call.provider, reason && `stop reason: ${reason}`),
      " ",
      call.run && h("a", { href: address("runs", call.run) }, "Open its run"),
    ),
    fold("The whole request", async () => listing(await getRequest(conversation, call))),
    fold("The stored call, with its response", () => listing(call)),
  );
}

/**
 * A repair of the history is made again on every turn, and said only on the first.
 * @param {Call} call
 * @param {Call} [earlier]
 */
function newWarnings(call, earlier) {
  const known = new Set(earlier?.response?.warnings?.map((warning) => JSON.stringify(warning)));
  const isRepeat = (/** @type {Warning} */ warning) =>
    warning.path?.startsWith("messages") && known.has(JSON.stringify(warning));
  return call.response?.warnings?.filter((warning) => !isRepeat(warning));
}

/**
 * One line for a call, which opens to its request and its record.
 * @param {string} conversation
 * @param {Call} call
 * @param {Call} [earlier]
 */
export const callLine = (conversation, call, earlier) =>
  h(
    "div",
    "call",
    fold(summary(call), () => details(conversation, call)),
    stopNotice(call),
    ...warnings(newWarnings(call, earlier)),
  );

/**
 * A call with what it holds that is not among the messages: a failed request, a reply that was cut, or vectors.
 * @param {string} conversation
 * @param {Call} call
 * @param {Call | undefined} earlier is the one before it
 * @param {Child[]} [tools] go on the failed request
 */
export function callView(conversation, call, earlier, tools = []) {
  const unanswered = (call.input ?? []).map(({ role, content }) =>
    new Turn(role, role === "user" ? "user apart" : "apart").add(...partViews(role, content)),
  );
  unanswered.at(-1)?.tools.append(h("span", {}, ...tools));

  const cut = (call.error && call.response?.messages?.[0]?.content) || [];
  const vectors = call.response?.embeddings ?? [];
  return h(
    "div",
    "thread",
    ...unanswered.map((turn) => turn.element),
    cut.length > 0 && new Turn("assistant, unfinished", "apart").add(...partViews("assistant", cut)).element,
    vectors.length > 0 && vectorsView(vectors, () => getRequest(conversation, call)),
    callLine(conversation, call, earlier),
    unanswered.length > 0 &&
      h("p", "muted facts", "This turn is not part of the history, so later replies know nothing of it."),
  );
}
