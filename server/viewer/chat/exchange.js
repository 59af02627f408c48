import { ApiError, api, events, readJSON, submit } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { describe } from "../core/faults.js";
import { partOf } from "../parts/attachment.js";
import { LiveMarkdown } from "../parts/markdown.js";
import { Turn, partViews, warnings } from "../parts/message.js";
import { note } from "../parts/widgets.js";

/** @param {Outgoing} outgoing @param {string} [className] */
export function outgoingView({ text, files, results = [] }, className = "") {
  const parts = [...results, ...(text ? [{ type: "text", text }] : []), ...files.map(partOf)];
  if (parts.length === 0) return undefined;
  return new Turn(results.length > 0 ? "tool" : "user", `user ${className}`).add(...partViews("user", parts)).element;
}

/**
 * A part that is still arriving.
 * @param {Part} first its first piece
 * @returns {{element: HTMLElement, add(piece: Part): void}}
 */
function livePart(first) {
  if (first.type === "text" || first.type === "reasoning") {
    const words = new LiveMarkdown();
    const element = first.type === "text" ? words.element : h("div", "reasoning", note("Reasoning"), words.element);
    return { element, add: (piece) => words.append(piece.text ?? "") };
  }
  const text = h("pre", { tabIndex: 0 });
  const element = h("div", {}, first.name && note("Call of ", h("code", {}, first.name)), text);
  return { element, add: (piece) => text.append(piece.text ?? piece.arguments ?? "") };
}

/** One request to a model, as it is shown until the store has it. */
export class Exchange {
  stopping = new AbortController();
  /** By their index in the reply. @type {Map<number, ReturnType<typeof livePart>>} */
  parts = new Map();
  body = h("div", "thread");
  status = h("p", { className: "muted", role: "status" }, "Waiting for the model…");

  /** @param {Outgoing} outgoing */
  constructor(outgoing) {
    this.turn = new Turn("assistant", "draft").add(this.body, this.status);
    this.element = h("div", "thread", outgoingView(outgoing), this.turn.element);
  }

  /**
   * Sends the request, and returns its response. It fails if the request does, and if it is stopped.
   * @param {JsonObject} request
   * @param {string} key
   * @param {() => void} onAccepted
   * @returns {Promise<Reply>}
   */
  async run(request, key, onAccepted) {
    const response = await submit(api`requests`, request, {
      key,
      signal: this.stopping.signal,
    });
    onAccepted();
    const isStream = response.headers.get("Content-Type")?.startsWith("text/event-stream");
    if (!isStream) return readJSON(response);

    for await (const event of /** @type {AsyncGenerator<StreamEvent>} */ (events(response))) {
      if (event.error) throw new ApiError(response.status, describe(event.error), event.error);
      if (event.eventName === "stream.completed") return event.response;
      this.add(event);
    }
    throw new ApiError(0, "The connection to the server ended before the reply did.");
  }

  /** @param {StreamEvent} event */
  add({ eventName: name, indexes, response }) {
    const piece = response.messages?.[0]?.content[0];
    if (name === "stream.reset") {
      this.parts.clear();
      fill(this.body);
    }
    if (piece && name.endsWith(".delta")) {
      const part = this.parts.get(indexes.contentIndex) ?? livePart(piece);
      this.parts.set(indexes.contentIndex, part);
      if (!part.element.parentNode) this.body.append(part.element);
      part.add(piece);
    }
    this.status.hidden = this.parts.size > 0;
  }

  /** Leaves what had arrived on the page, where the store has none of it. */
  breakOff() {
    this.turn.element.classList.replace("draft", "apart");
    this.turn.add(note("This reply broke off, and is not stored."));
  }

  /** Shows a whole reply that cannot be shown from the store. @param {Reply} reply */
  finish(reply) {
    this.status.remove();
    this.body.remove();
    this.turn.element.classList.remove("draft");
    this.turn.add(...partViews("assistant", reply.messages?.[0]?.content ?? []), ...warnings(reply.warnings));
  }
}
