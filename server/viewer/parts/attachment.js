import { api, send } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { action, button, dialog, download } from "./action.js";
import { link, remoteImage } from "./widgets.js";

// SVG is left out: it can hold scripts.
const showable = /^image\/(png|jpeg|gif|webp)$/;

/** @param {Part} part */
const sourceOf = (part) => part.image_url ?? part.file_url ?? "";

/** Returns the media type of bytes that AGX has, or nothing for an address elsewhere. @param {string} source */
const typeOf = (source) => /^(?:data|media):([^;,]*)/.exec(source)?.[1];

/** @param {string} source a data URL, or a link into a conversation @param {string} conversation */
async function load(source, conversation) {
  const type = typeOf(source);
  if (source.startsWith("data:")) {
    const binary = atob(source.slice(source.indexOf(",") + 1));
    return new Blob([Uint8Array.from(binary, (character) => character.charCodeAt(0))], { type });
  }
  const place = source.slice(source.lastIndexOf(";") + 1);
  const response = await send(api`conversations/${conversation}/media/${place}`);
  return new Blob([await response.blob()], { type });
}

/** @param {Blob} blob @param {string} alt */
function imageOf(blob, alt) {
  const image = h("img", { alt, src: URL.createObjectURL(blob) });
  const release = () => URL.revokeObjectURL(image.src);
  image.onload = release;
  image.onerror = release;
  return image;
}

/** @param {Blob} blob @param {string} name */
async function enlarge(blob, name) {
  const frame = h("div", { className: "enlarged", tabIndex: 0 }, imageOf(blob, name));
  const zoom = button("Actual size", () => {
    const isActual = frame.classList.toggle("actual");
    zoom.ariaPressed = String(isActual);
  });
  zoom.ariaPressed = "false";
  await dialog(
    name,
    [
      h(
        "div",
        "row",
        zoom,
        button("Save", () => download(blob, name)),
      ),
      frame,
    ],
    { wide: true },
  );
}

/**
 * An image, which is loaded when it comes near the screen. Its button is there before that, or Tab would pass it by.
 * @param {Part} part
 * @param {string} conversation
 * @param {string} type
 */
function picture(part, conversation, type) {
  const name = part.name || type.replace("/", ".");
  /** @type {Blob | undefined} */
  let blob;
  const opener = button(name, () => blob && enlarge(blob, name));
  opener.ariaLabel = `Enlarge ${name}`;
  const frame = h("div", "picture", opener);
  async function show() {
    const loaded = await load(sourceOf(part), conversation);
    const image = imageOf(loaded, name);
    await image.decode();
    blob = loaded;
    fill(opener, image);
  }

  const watcher = new IntersectionObserver(
    (seen) => {
      if (!seen.some((entry) => entry.isIntersecting)) return;
      watcher.disconnect();
      show().catch(() => fill(frame, h("span", "chip", "The image could not be shown")));
    },
    { rootMargin: "600px" },
  );
  watcher.observe(frame);
  return frame;
}

/** @param {Part} part @param {string} conversation */
export function attachment(part, conversation) {
  const source = sourceOf(part);
  const type = typeOf(source);
  if (type === undefined) {
    return part.type === "image" ? remoteImage(source) : h("span", "chip", link(source, part.name || source));
  }

  const label = part.name ? `${part.name} · ${type}` : type;
  const hasNoPlace = source.endsWith(";");
  if (hasNoPlace) return h("span", "chip", label);
  if (showable.test(type)) return picture(part, conversation, type);

  const slot = h("div");
  const save = async () => download(await load(source, conversation), part.name || "file");
  return h("div", {}, action(`↓ ${label}`, slot, save, "chip"), slot);
}

/** @param {Blob} blob @param {string} [name] @returns {Promise<Upload>} */
export const uploadOf = (blob, name) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ originalname: name, base64: String(reader.result) });
    reader.onerror = () => reject(new Error(`${name} could not be read. Attach it again.`));
    reader.readAsDataURL(blob);
  });

/**
 * Returns the attachments among some parts, so that they can be sent again.
 * @param {Part[]} parts
 * @param {string} conversation
 */
export function uploadsIn(parts, conversation) {
  const attached = parts.filter((part) => part.type === "image" || part.type === "file");
  return Promise.all(
    attached.map(async (part) => {
      const source = sourceOf(part);
      if (typeOf(source) === undefined) return { originalname: part.name, url: source };
      return uploadOf(await load(source, conversation), part.name);
    }),
  );
}

/** The part that an upload will become. @param {Upload} upload @returns {Part} */
export const partOf = (upload) => ({ type: "file", name: upload.originalname, file_url: upload.base64 ?? upload.url });
