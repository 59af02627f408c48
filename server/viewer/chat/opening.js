import { getConversation, getRequest, getRun } from "../core/api.js";
import { may } from "../core/caller.js";
import { systemPromptsIn } from "./request.js";
import { modelName, taskOf } from "./settings.js";

// A chat that is taken up again begins with the settings under which it was left.

/** Bounds the search, since an import can name any conversation as its source. */
const deepestFork = 10;

/**
 * Returns the conversation, or the nearest that it was forked from, that has a call or a run.
 * @param {Conversation} conversation
 * @param {AbortSignal} signal
 */
async function nearestWithWork(conversation, signal) {
  let nearest = conversation;
  for (let depth = 0; depth < deepestFork; depth++) {
    const { calls, runs, forked_from: source } = nearest;
    if (calls.length > 0 || runs || !source) break;
    nearest = await getConversation(source, signal).catch(() => ({ ...nearest, forked_from: undefined }));
  }
  return nearest;
}

/** The last call that gave text, or else that was meant to. @param {Conversation | undefined} conversation */
export function lastAnswer(conversation) {
  const calls = (conversation?.calls ?? []).filter((call) => taskOf(call.type) === "text");
  return calls.findLast((call) => call.status !== "failed") ?? calls.at(-1);
}

/** @param {Call | undefined} call */
export const fullName = (call) => (call ? [call.provider, call.model].filter(Boolean).join(":") : "");

/** @param {Json | undefined} value */
const typed = (value) => (value === undefined ? "" : JSON.stringify(value, null, 2));

/** @param {Conversation} own @param {AbortSignal} signal @returns {Promise<Record<string, string | undefined>>} */
export async function settingsOf(own, signal) {
  const conversation = await nearestWithWork(own, signal);
  const last = conversation.calls.at(-1);
  const run = conversation.runs?.at(-1);
  const lastRun = run ? await getRun(run, signal) : undefined;
  const modelSpokeSince = lastRun && last && !last.run && Date.parse(last.started_at) > Date.parse(lastRun.created_at);
  if (lastRun?.workflow && !modelSpokeSince) return { team: may("call") ? "" : undefined }; // it takes no messages
  if (lastRun && !modelSpokeSince) return { team: lastRun.team, model: "" };

  const call = lastAnswer(conversation);
  const request = call && !call.run ? await getRequest(conversation.id, call).catch(() => undefined) : undefined;
  const isOfImages = call === undefined && last?.type === "image";
  const hasChat = call !== undefined || own.length > 0;
  const others = conversation.calls.filter((other) => taskOf(other.type) !== "text" && !other.run);
  return {
    ...Object.fromEntries(others.map((other) => [modelName(taskOf(other.type)), fullName(other)])),
    team: "",
    task: hasChat && !isOfImages ? "text" : taskOf(last?.type),
    model: "",
    system: systemPromptsIn(own).at(-1) ?? "",
    temperature: typed(request?.temperature),
    maxTokens: typed(request?.maxTokens),
    effort: request?.reasoning?.effort ?? "",
    schema: typed(request?.schema),
    tools: typed(request?.tools),
  };
}
