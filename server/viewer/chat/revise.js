import { getRequest } from "../core/api.js";
import { h } from "../core/dom.js";
import { Draft } from "../core/draft.js";
import { textOf } from "../core/format.js";
import { keyFor, newId } from "../core/ids.js";
import { action, dialog } from "../parts/action.js";
import { uploadsIn } from "../parts/attachment.js";
import { checkField, field, note } from "../parts/widgets.js";
import { fullName } from "./opening.js";
import { writeRequest } from "./request.js";
import { taskOf } from "./settings.js";

// A turn is never changed. To edit it or to regenerate its reply, the chat goes on in a fork from before it.

/** @typedef {import("./lane.js").Lane} Lane */

/** @param {Part[]} parts @param {string} conversation @returns {Promise<Outgoing>} */
async function outgoingOf(parts, conversation) {
  const results = parts.filter((part) => part.type === "tool_result");
  return {
    text: textOf(parts),
    files: await uploadsIn(parts, conversation),
    results: results.length ? results : undefined,
    key: newId(),
  };
}

/**
 * Lets a person change a message. It returns nothing if they give up.
 * @param {Outgoing} outgoing
 * @param {Draft} draft
 * @param {string} explanation
 */
async function edited(outgoing, draft, explanation) {
  const text = h("textarea", { rows: 6, value: draft.values.text ?? outgoing.text });
  text.oninput = () => draft.write({ text: text.value });
  const boxes = outgoing.files.map(() => h("input", { type: "checkbox", checked: true }));
  const files = outgoing.files.map((file, i) => checkField(`Keep ${file.originalname ?? `image ${i + 1}`}`, boxes[i]));
  const isWanted = await dialog("Edit this message", [field("Message", text), ...files, note(explanation)], {
    accept: "Send",
    decline: "Go back",
    wide: true,
  });
  if (!isWanted) return undefined;

  const kept = outgoing.files.filter((_, i) => boxes[i].checked);
  if (!text.value.trim() && kept.length === 0) throw new Error("The edited message was empty, so nothing was sent.");
  return { ...outgoing, text: text.value.toWellFormed(), files: kept };
}

/** @param {Lane} lane */
function checkIdle(lane) {
  if (lane.isBusy) throw new Error("The last turn has not ended. Wait for it, or stop it.");
}

/**
 * Sends a turn in some lanes, each in a fork if it has gone on since the position. It reports whether all took it.
 * @param {Lane[]} lanes
 * @param {Outgoing} outgoing
 * @param {number} position
 * @param {string} [type]
 */
async function sendAt(lanes, outgoing, position, type) {
  const task = taskOf(type);
  for (const lane of lanes) {
    checkIdle(lane);
    // A mistake in the settings shows here, and then leaves no fork.
    if (!lane.team) writeRequest(lane.host.settings, lane.target(task, outgoing.model), outgoing);
  }
  for (const lane of lanes) {
    const { id = "", length = 0 } = lane.conversation ?? {};
    const isStep = lane === lanes[0]; // Back undoes all together
    if (position < length) await lane.fork(id, position, isStep);
  }

  const outcomes = await Promise.allSettled(lanes.map((lane) => lane.send(outgoing, task)));
  for (const [i, outcome] of outcomes.entries()) {
    if (outcome.status === "rejected") lanes[i].showUnsent(outgoing, outcome.reason, task);
  }
  return outcomes.every((outcome) => outcome.status === "fulfilled");
}

/**
 * Returns the other lanes of a comparison that were asked the same at a position.
 * @param {Lane} lane
 * @param {number} position
 * @param {string} text
 */
const twinsOf = (lane, position, text) =>
  lane.host.activeLanes().filter((other) => {
    const message = other.conversation?.messages[position];
    return other !== lane && message?.role === "user" && textOf(message.content) === text;
  });

const inFork = "The chat goes on in a fork from before this message. The original stays as it is.";

/** @param {Lane} lane @param {string} text @param {() => Promise<unknown>} work */
const tool = (lane, text, work) => action(text, lane.slot, work, "quiet");

/** @param {Lane} lane @param {() => Promise<Outgoing>} read @param {number} position @param {string} [type] */
const editTool = (lane, read, position, type, explanation = inFork) =>
  tool(lane, "Edit", async () => {
    checkIdle(lane);
    const original = await read();
    const draft = new Draft(keyFor(`edit ${lane.history?.id} ${position}`, original.text));
    const outgoing = await edited(original, draft, explanation);
    if (!outgoing) return;
    const lanes = [lane, ...twinsOf(lane, position, original.text)];
    const isTaken = await sendAt(lanes, outgoing, position, type);
    if (isTaken) draft.clear();
  });

/** The buttons of a lane's stored turns. @param {Lane} lane @returns {import("../parts/transcript.js").Tools} */
export const revisionTools = (lane) => ({
  forMessage: (message, position) => messageTools(lane, message, position),
  forFailure: (call) => failureTools(lane, call),
});

/** @param {Lane} lane @param {Message} message @param {number} position */
function messageTools(lane, { role, content }, position) {
  const { id = "", calls = [] } = lane.conversation ?? {};
  const replyAt = role === "user" ? position + 1 : position;
  const call = calls.find(
    (other) => other.position === replyAt && other.status !== "failed" && other.type !== "embedding",
  );
  const reply = lane.conversation?.messages[replyAt];
  const isImage =
    reply?.role === "assistant" &&
    reply.content.some((part) => part.type === "image") &&
    (!call || call.type === "image");
  // The form may be showing another task, and its model for images may be anybody's.
  const model = isImage ? fullName(call) : undefined;
  const type = isImage ? "image" : "text";

  if (role === "user")
    return [editTool(lane, async () => ({ ...(await outgoingOf(content, id)), model }), position, type)];
  if (role !== "assistant" || lane.team) return [];
  const again = () => ({ text: "", files: [], key: newId(), model, noReplyCache: true });
  return [tool(lane, "Regenerate", () => sendAt([lane], again(), position, type))];
}

/** @param {Lane} lane @param {Call} call */
function failureTools(lane, call) {
  const { input = [] } = call;
  if (input.length === 0 || !["text", "image"].includes(taskOf(call.type))) return [];

  async function read() {
    const id = lane.conversation?.id ?? "";
    // The call's own copy has no bytes of its attachments.
    const hasFiles = input.some(({ content }) => content.some((part) => part.image_url ?? part.file_url));
    const { messages = [] } = hasFiles ? await getRequest(id, call, "") : { messages: input };
    const own = messages.slice(-input.length).filter((message) => message.role !== "system");
    const parts = own.flatMap((message) => message.content);
    // It was meant for this provider, which need not be the one that last answered.
    return { ...(await outgoingOf(parts, id)), model: fullName(call) };
  }
  const explanation = "The message that failed stays on record, and no model is shown it.";
  const again = tool(lane, "Try again", async () => sendAt([lane], await read(), call.position, call.type));
  return [editTool(lane, read, call.position, call.type, explanation), again];
}

/** Puts the buttons on the prompt of a run. @param {Lane} lane @param {import("./run_thread.js").RunThread} thread */
export function runTools(lane, thread) {
  const { position = 0, conversation } = thread.run;
  async function read() {
    lane.host.settings.set("team", thread.run.team); // it is this team that is asked again
    const values = { ...thread.run.values };
    delete values.agx_owner; // the server sets it
    return { ...(await outgoingOf(thread.prompt, conversation)), values };
  }
  const again = tool(lane, "Regenerate", async () => {
    checkIdle(lane);
    const isWanted = await dialog(
      "Have the team answer again?",
      [h("p", {}, `Its tools run again, and what they did the first time stays done. ${inFork}`)],
      { accept: "Answer again", decline: "Go back" },
    );
    if (isWanted) await sendAt([lane], { ...(await read()), noReplyCache: true }, position);
  });
  thread.feed.prompt?.tools.append(
    editTool(lane, read, position, "text", `${inFork} What its tools did stays done.`),
    again,
  );
}
