import { path, send } from "./api.js";
import { code } from "./code.js";
import { action, fill, fold, h } from "./dom.js";
import { link, markdown, remoteImage } from "./markdown.js";

// SVG is left out: it can hold scripts.
const showable = /^image\/(png|jpeg|gif|webp)$/;

/**
 * @typedef {object} Context
 * @property {string} [conversation] where "media:" addresses are fetched from
 * @property {Map<Part, Part>} [results] each call's result
 */

/** @param {string} source @param {Context} context @returns {Promise<BlobPart>} */
async function bytesOf(source, context) {
  if (source.startsWith("data:")) return Uint8Array.from(atob(source.slice(source.indexOf(",") + 1)), (c) => c.charCodeAt(0));
  return (await send(path`conversations/${context.conversation ?? ""}/media/${source.slice(source.lastIndexOf(";") + 1)}`)).blob();
}

/** @param {string} source @param {string} type @param {Context} context */
function picture(source, type, context) {
  const image = h("img", { alt: "An attached image" });
  const frame = h("div", "picture", image);
  const watcher = new IntersectionObserver(async (seen) => {
    if (!seen.some((entry) => entry.isIntersecting)) return;
    watcher.disconnect();
    image.onload = image.onerror = () => URL.revokeObjectURL(image.src);
    try {
      image.src = URL.createObjectURL(new Blob([await bytesOf(source, context)], { type }));
      await image.decode();
    } catch {
      fill(frame, h("span", "chip", "The image could not be shown"));
    }
  }, { rootMargin: "600px" });
  watcher.observe(frame);
  return frame;
}

/** @param {Part} part @param {Context} context */
function attachment(part, context) {
  const source = part.image_url ?? part.file_url ?? "";
  const type = /^(?:data|media):([^;,]*)/.exec(source)?.[1];
  if (type === undefined) return part.type === "image" ? remoteImage(source) : h("span", "chip", link(source, part.name || source));
  const label = part.name ? `${part.name} · ${type}` : type;
  if (source.endsWith(";")) return h("span", "chip", label);
  if (showable.test(type)) return picture(source, type, context);
  const slot = h("span");
  return h("div", {}, action(`↓ ${label}`, slot, async () => {
    const href = URL.createObjectURL(new Blob([await bytesOf(source, context)], { type: "application/octet-stream" }));
    h("a", { href, download: part.name || "file" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }, "chip"), slot);
}

/** @param {Part} part @param {Context} context */
export const result = (part, context = {}) =>
  h("div", part.is_error ? "result error" : "result", h("h4", {}, part.is_error ? "Error" : "Result"),
    code(part.output || "(empty)"), ...(part.content ?? []).map((inner) => partView(inner, context)));

/** @param {Part} part @param {Context} context @returns {Node} */
export function partView(part, context = {}) {
  switch (part.type) {
    case "text":
      return markdown(part.text ?? "");
    case "json":
      return code(part.text ?? "");
    case "reasoning":
      return fold("Reasoning", () => markdown(part.text || "The provider keeps this reasoning to itself."), "reasoning");
    case "image":
    case "file":
      return attachment(part, context);
    case "tool_call": {
      const answer = context.results?.get(part);
      return h("div", "tool", h("div", {}, h("h4", {}, "Call of ", h("code", {}, part.name)), code(part.arguments ?? "")), answer && result(answer, context));
    }
    case "tool_result":
      return h("div", "tool", result(part, context));
    default:
      return fold(`A part of type ${part.type}`, () => code(part));
  }
}

/** Pairs each call with the first result for its id that follows. @param {Message[]} messages */
export function pairResults(messages) {
  /** @type {Map<Part, Part>} */
  const results = new Map();
  /** @type {Map<string | undefined, Part>} */
  const open = new Map();
  for (const part of messages.flatMap((m) => m.content)) {
    const call = open.get(part.call_id);
    if (part.type === "tool_call") open.set(part.call_id, part);
    else if (part.type === "tool_result" && call && open.delete(part.call_id)) results.set(call, part);
  }
  return results;
}

/** @param {Warning[]} [list] */
export const warnings = (list = []) =>
  list.filter((w) => w.code !== "simulated").map((w) => h("p", "notice waiting", h("code", {}, w.code), ` ${w.path && w.path !== w.code ? w.path + ": " : ""}${w.message}`));
