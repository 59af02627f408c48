import { fill, h } from "../core/dom.js";
import { Draft } from "../core/draft.js";
import { size } from "../core/format.js";
import { keyFor, newId } from "../core/ids.js";
import { button, report } from "./action.js";
import { uploadOf } from "./attachment.js";
import { caution } from "./widgets.js";

/**
 * @typedef {object} Options
 * @property {string} draft names the place where what is typed is kept
 * @property {string} label is that of the button that sends
 * @property {(outgoing: Outgoing, onAccepted: () => void) => Promise<void>} onSend fails if nothing was taken
 * @property {(files: File[]) => void} [onFiles] is given all the attachments whenever the reader changes them
 * @property {Child[]} [tools] go beside the button that attaches
 * @property {Child[]} [controls] go beside the one that sends
 */

/** The keyboard of a phone has no Shift+Enter, so there Enter begins a line. */
export const entersLines = matchMedia("(pointer: coarse)").matches;

/**
 * The messages that are on their way. Each ends at the composer that shows its draft by then, since the reader may
 * leave the page and come back.
 * @type {Set<{composer: Composer}>}
 */
const deliveries = new Set();

/** A field for a message and its attachments. Nothing that is typed is lost until the server has it. */
export class Composer {
  text = h("textarea", { id: "prompt", rows: 2, ariaLabel: "Message" });
  chips = h("ul", { className: "chips", ariaLabel: "Attachments" });
  slot = h("div");
  /** @type {File[]} */
  files = [];
  isSending = false;

  /** @param {Options} options */
  constructor(options) {
    this.options = options;
    this.draft = new Draft(options.draft);
    this.text.value = this.draft.values.text ?? "";
    this.sendButton = button(options.label, () => this.send(), "primary");

    const picker = h("input", { type: "file", multiple: true, hidden: true });
    picker.onchange = () => {
      this.attach([...(picker.files ?? [])]);
      picker.value = ""; // so that the same file can be picked again
    };
    const tools = h(
      "div",
      "row",
      button("Attach", () => picker.click()),
      picker,
      ...(options.tools ?? []),
    );
    const row = h("div", "row", tools, h("div", "row sending", ...(options.controls ?? []), this.sendButton));
    this.element = h(
      "section",
      { className: "card form composer", ariaLabel: "Write" },
      this.slot,
      this.chips,
      this.text,
      row,
    );
    this.listen();
  }

  /** Brings back the attachments of the draft, less any message that is still on its way. */
  async restore() {
    const delivery = [...deliveries].find(({ composer }) => composer.draft.item === this.draft.item);
    if (delivery) {
      this.text.value = delivery.composer.text.value;
      this.files = delivery.composer.files;
      this.setSending(true);
      delivery.composer = this;
    } else {
      this.files = await this.draft.readFiles().catch(() => []);
    }
    this.drawChips();
    const areLost = !delivery && this.draft.values.files && this.files.length === 0;
    if (areLost) fill(this.slot, caution("The attachments of this draft were not kept. Attach them again."));
  }

  listen() {
    this.text.oninput = () => this.saveText();
    this.text.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || entersLines) return;
      event.preventDefault();
      this.send();
    };
    this.text.onpaste = ({ clipboardData: data }) => {
      const isText = data?.types.includes("text/plain"); // a spreadsheet also offers a picture of its cells
      if (!isText) this.attach([...(data?.files ?? [])]);
    };
    this.element.ondragover = (event) => {
      if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
    };
    this.element.ondrop = (event) => {
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      this.attach([...event.dataTransfer.files]);
    };
  }

  /** Puts text before whatever has been typed since. @param {string} text */
  putBack(text) {
    this.text.value = [text, this.text.value].filter(Boolean).join("\n");
    this.saveText();
  }

  saveText() {
    const isKept = this.draft.write({ text: this.text.value });
    if (!isKept) fill(this.slot, caution("This text is too long to survive a reload."));
  }

  /** @param {File[]} files */
  attach(files) {
    if (files.length === 0) return;
    fill(this.slot);
    this.setFiles([...this.files, ...files]);
    this.options.onFiles?.(this.files);
  }

  /** @param {File[]} files */
  setFiles(files) {
    this.files = files;
    this.drawChips();
    this.draft.writeFiles(files).catch(() => fill(this.slot, caution("These attachments will not survive a reload.")));
  }

  drawChips() {
    fill(
      this.chips,
      ...this.files.map((file) => {
        const remove = button(
          "×",
          () => {
            this.setFiles(this.files.filter((other) => other !== file));
            this.options.onFiles?.(this.files);
            this.text.focus();
          },
          "quiet",
        );
        remove.ariaLabel = `Remove ${file.name}`;
        return h("li", "chip", `${file.name} · ${size(file.size)}`, remove);
      }),
    );
  }

  /** Returns what would be sent. @returns {Promise<Outgoing>} */
  async read() {
    const { files } = this;
    const text = this.text.value.toWellFormed();
    if (!text.trim() && files.length === 0) throw new Error("Write a message or attach a file first.");
    const { id = newId() } = this.draft.values;
    this.draft.write({ id });
    const key = keyFor(id, JSON.stringify([text, files.map((file) => [file.name, file.size])]));
    return { text, files: await Promise.all(files.map((file) => uploadOf(file, file.name))), key };
  }

  /** @param {boolean} isSending */
  setSending(isSending) {
    this.isSending = isSending;
    this.sendButton.ariaDisabled = isSending ? "true" : null;
  }

  async send() {
    if (this.isSending) return;
    /** @type {{composer: Composer}} */
    const delivery = { composer: this };
    deliveries.add(delivery);
    this.setSending(true);
    fill(this.slot);
    try {
      await this.handOver(await this.read(), delivery);
    } catch (error) {
      report(delivery.composer.slot, error);
    }
    deliveries.delete(delivery);
    delivery.composer.setSending(false);
  }

  /**
   * The fields are emptied at once, but the draft only when the server has the message.
   * @param {Outgoing} outgoing
   * @param {{composer: Composer}} delivery
   */
  async handOver(outgoing, delivery) {
    const { files } = this;
    const sent = this.draft.values;
    this.text.value = "";
    this.files = [];
    this.drawChips();

    let isAccepted = false;
    const accept = () => {
      if (!isAccepted) delivery.composer.forget(sent);
      isAccepted = true;
    };
    try {
      await this.options.onSend(outgoing, accept);
      accept();
    } catch (error) {
      const { composer } = delivery;
      composer.putBack(outgoing.text);
      composer.setFiles([...files, ...composer.files]);
      // An attempt that had no answer may have arrived. Under the same id the next is a repeat, and not a second one.
      composer.draft.write({ id: sent.id });
      throw error;
    }
  }

  /**
   * Takes what was sent out of the draft, and leaves what has been typed or attached since.
   * @param {Draft["values"]} sent
   */
  forget(sent) {
    const { text, files } = this.draft.values;
    this.draft.write({ id: undefined, text: text === sent.text ? this.text.value : text });
    if (files === sent.files) this.setFiles(this.files);
  }
}
