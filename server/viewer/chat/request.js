import { isObject, parseTyped, parseTypedObject } from "../core/json.js";
import { apiKey } from "../core/key.js";
import { textOf } from "../core/format.js";

/** @typedef {import("./settings.js").Settings} Settings */
/** @typedef {import("./settings.js").Task} Task */

/** @param {Settings} settings @param {string} name */
function numberIn(settings, name) {
  const text = settings.get(name);
  if (!text) return undefined;
  if (!/^\d*\.?\d+$/.test(text))
    throw new Error(
      `${settings.label(name)}: write a number, such as ${name === "temperature" ? 0.7 : 2}, with no comma.`,
    );
  return Number(text);
}

/** @param {Settings} settings @param {string} name */
const jsonIn = (settings, name) =>
  settings.get(name) ? parseTyped(settings.label(name), settings.get(name)) : undefined;

/** @param {string} role @param {string} text @returns {JsonObject[]} */
const said = (role, text) => (text.trim() ? [{ role, content: [{ type: "text", text }] }] : []);

/** @param {Upload[]} files */
const listed = (files) => (files.length > 0 ? files.map((file) => ({ ...file })) : undefined);

/** @param {Conversation | undefined} conversation */
export const systemPromptsIn = (conversation) =>
  (conversation?.messages ?? [])
    .filter((message) => message.role === "system")
    .map((message) => textOf(message.content).trim());

/** @typedef {(settings: Settings, outgoing: Outgoing, conversation?: Conversation) => JsonObject} Writer */

/** @type {Record<Task, Writer>} */
const writers = {
  text(settings, { text, files, results }, conversation) {
    const system = settings.get("system");
    const isSystemNew = system !== systemPromptsIn(conversation).at(-1);
    const answers = results
      ? [
          {
            role: "tool",
            content: results.map(({ type, call_id, output, is_error }) => ({ type, call_id, output, is_error })),
          },
        ]
      : [];
    // With no message of their own, files would be added to the last one in the history.
    const user = text.trim() || files.length === 0 ? said("user", text) : [{ role: "user", content: [] }];
    const tools = jsonIn(settings, "tools");
    const effort = settings.get("effort");
    return {
      messages: [...answers, ...said("system", isSystemNew ? system : ""), ...user],
      files: listed(files),
      temperature: numberIn(settings, "temperature"),
      maxTokens: numberIn(settings, "maxTokens"),
      reasoning: effort ? { effort } : undefined,
      schema: jsonIn(settings, "schema"),
      tools: isObject(tools) ? [tools] : tools,
      stream: true,
    };
  },

  image(settings, { text, files }) {
    const options = { size: settings.get("size") || undefined, n: numberIn(settings, "n") };
    const hasOptions = options.size !== undefined || options.n !== undefined;
    return {
      type: "image",
      messages: said("user", text),
      files: listed(files),
      image: hasOptions ? options : undefined,
      stream: true,
    };
  },

  embedding(settings, { text, files }) {
    if (files.length > 0) throw new Error("An embedding takes text, one to a line, and no files.");
    return {
      type: "embedding",
      input: text.split("\n").filter((line) => line.trim()),
      dimensions: numberIn(settings, "dimensions"),
    };
  },

  transcription(settings, { files }) {
    if (files.length !== 1) throw new Error("Attach one recording to transcribe.");
    return {
      type: "transcription",
      file: { ...files[0] },
      prompt: settings.get("hint") || undefined,
      language: settings.get("language") || undefined,
    };
  },
};

/** The server reads a key in any letter case, with or without underscores. @param {string} key */
const plain = (key) =>
  key
    .toLowerCase()
    .replace(/[_-]/g, "")
    .replace(/^max(output|completion)tokens$/, "maxtokens");

/** These always come from the form. */
const reserved = ["model", "messages", "conversation", "files", "file", "input", "type"];

/** What the form shows must be what is sent. @param {JsonObject} request @param {Settings} settings */
function withMoreKeys(request, settings) {
  const label = settings.label("more");
  const more = settings.get("more") ? parseTypedObject(label, settings.get("more")) : {};
  const given = Object.keys(request).filter((key) => request[key] !== undefined && key !== "stream");
  const taken = new Set([...reserved, ...given.map(plain)]);
  const clash = Object.keys(more).find((key) => taken.has(plain(key)));
  if (clash) throw new Error(`${label}: the form sets "${clash}", so take it out here.`);
  const hasStream = Object.keys(more).some((key) => plain(key) === "stream");
  return { ...request, ...(hasStream && { stream: undefined }), ...more };
}

/**
 * Returns the request for one turn. It has only what is new, since the server has the history.
 * @param {Settings} settings
 * @param {{task: Task, model: string, conversation?: Conversation, answerer?: string}} target
 * @param {Outgoing} outgoing
 * @returns {JsonObject}
 */
export function writeRequest(settings, { task, model, conversation, answerer }, outgoing) {
  if (!model && !(task === "text" && answerer)) throw new Error("Name a model in the settings first.");
  const request = {
    model: model || undefined,
    conversation: conversation?.id,
    noReplyCache: outgoing.noReplyCache,
    ...writers[task](settings, outgoing, conversation),
  };
  return withMoreKeys(request, settings);
}

/**
 * The command names a variable, and never holds the key. Its body is on standard input, since an argument is too small
 * for a photo.
 * @param {JsonObject} request
 */
export function asCurl(request) {
  const url = new URL("api/v1/requests", location.href).href.replaceAll("'", "%27");
  const key = apiKey() ? ' -H "Authorization: Bearer $AGX_KEY"' : "";
  const command = `curl -N '${url}'${key} -H 'Content-Type: application/json' --data-binary @- <<'JSON'`;
  return `${command}\n${JSON.stringify(request)}\nJSON\n`;
}
