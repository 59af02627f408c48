import { callView } from "./call.js";
import { Turn, partViews } from "./message.js";
import { note } from "./widgets.js";

/**
 * A message of a conversation, or one of its calls.
 * @typedef {Entry & {position: number, call?: Call, parts: Part[]}} Item with all the parts that it shows
 */

/**
 * The buttons that a page adds to a turn.
 * @typedef {object} Tools
 * @property {(message: Message, position: number) => HTMLElement[]} forMessage
 * @property {(call: Call) => HTMLElement[]} forFailure
 */

/** Pairs each call with the first result for its id that follows. @param {Message[]} messages */
function pairResults(messages) {
  /** @type {Map<Part, Part>} */
  const results = new Map();
  /** @type {Map<string | undefined, Part>} */
  const open = new Map();
  for (const part of messages.flatMap((message) => message.content)) {
    const call = open.get(part.call_id);
    if (part.type === "tool_call") open.set(part.call_id, part);
    if (part.type === "tool_result" && call) {
      open.delete(part.call_id);
      results.set(call, part);
    }
  }
  return results;
}

/** @param {Message} message */
function speakerOf({ role, team_agent: agent }) {
  if (!agent) return role;
  return role === "assistant" ? agent : `${role}, from ${agent}`;
}

/**
 * Lists a conversation's messages and calls in the order in which they happened. Nothing is drawn until it is asked
 * for.
 * @param {Conversation} conversation
 * @param {Tools} [tools]
 */
export function transcript({ id, messages, calls }, tools) {
  const results = pairResults(messages);
  const paired = new Set(results.values());

  /** @param {Message} message @param {number} position @returns {Item[]} */
  function messageItem(message, position) {
    const own = message.content.filter((part) => !paired.has(part));
    const isBlank = message.role === "assistant" && own.every((part) => part.type === "text" && !part.text?.trim());
    if (own.length === 0 && !isBlank) return [];
    const answers = own.flatMap((part) => results.get(part) ?? []);
    function draw() {
      const turn = new Turn(speakerOf(message), message.role === "user" ? "user" : "");
      turn.tools.append(...(tools?.forMessage(message, position) ?? []));
      if (isBlank) return turn.add(note("The model returned nothing.")).element;
      return turn.add(...partViews(message.role, own, { conversation: id, results })).element;
    }
    return [{ key: `${id} message ${position} ${answers.length}`, position, parts: [...own, ...answers], draw }];
  }

  /** @type {Item[]} */
  const callItems = calls.map((call, i) => ({
    key: `${id} call ${i}`,
    position: Math.min(call.position, messages.length),
    call,
    parts: (call.input ?? []).flatMap((message) => message.content),
    draw: () => callView(id, call, calls[i - 1], tools?.forFailure(call)),
  }));
  const callsAt = Map.groupBy(callItems, (item) => item.position);

  /** @type {Item[]} */
  const items = [];
  for (let position = 0; position <= messages.length; position++) {
    const here = callsAt.get(position) ?? [];
    const gaveMessage = (/** @type {Item} */ { call }) => call?.status !== "failed" && call?.type !== "embedding";
    items.push(...here.filter((item) => !gaveMessage(item)));
    if (position < messages.length) items.push(...messageItem(messages[position], position));
    items.push(...here.filter(gaveMessage));
  }
  return items;
}
