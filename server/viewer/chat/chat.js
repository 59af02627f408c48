import { address, moveAddress } from "../core/address.js";
import { may } from "../core/caller.js";
import { h, refill } from "../core/dom.js";
import { rememberChat } from "../header.js";
import { action } from "../parts/action.js";
import { Composer, entersLines } from "../parts/composer.js";
import { cancelRun } from "../parts/run_controls.js";
import { caution, checkField, heading, linkButton, note } from "../parts/widgets.js";
import { inspectors } from "./inspect.js";
import { Lane } from "./lane.js";
import { QuestionNotice } from "./question.js";
import { followRecordings, returnToChat } from "./recording.js";
import { systemPromptsIn, writeRequest } from "./request.js";

const keys = entersLines ? "" : " Enter sends, and Shift+Enter begins a line.";
const prompts = {
  text: "Write a message." + keys,
  image: "Describe the image. Attach one to have it edited.",
  embedding: "Write the texts to embed, one to a line." + keys,
  transcription: "Attach a recording, and send it.",
};

/** A chat with a team, with a model, or with two models side by side. */
export class Chat {
  top = h("div");
  welcome = h(
    "div",
    "welcome",
    h("h2", {}, "Talk to a model or a team"),
    note("Each chat is stored as a conversation. Name a second model in the settings to compare two."),
  );
  interrupts = h("input", { type: "checkbox" });
  interruptField = checkField("Interrupt", this.interrupts);
  newChat = linkButton(address("playground"), "New chat");
  question = new QuestionNotice();
  /** It is set once the page is shown. @type {import("./scrolling.js").EndFollower | undefined} */
  scrolling;

  /** @param {import("./settings.js").Settings} settings @param {string} id @param {AbortSignal} signal */
  constructor(settings, id, signal) {
    this.settings = settings;
    this.signal = signal;
    const host = {
      settings,
      signal,
      activeLanes: () => this.active,
      onChange: () => this.draw(),
      onMove: (/** @type {boolean} */ isStep) => this.move(isStep),
    };
    this.first = new Lane(host, false);
    this.second = new Lane(host, true);
    this.lanes = h("div", "lanes", this.first.element, this.second.element);

    this.stopButton = action("Stop", this.first.slot, () => this.stop(), "danger");
    this.composer = new Composer({
      draft: "chat " + id,
      label: "Send",
      tools: [this.newChat],
      controls: [this.interruptField, this.stopButton],
      onSend: (outgoing, onAccepted) => this.send(outgoing, onAccepted),
      onFiles: (files) => followRecordings(files, settings, this.composer.slot),
    });
    this.composer.slot.after(this.question.element);
    this.newChat.onclick = () => settings.passOnTo("settings ");
    this.composer.element.hidden = !may("chat");
    this.inspectors = inspectors(() => this.requests());
    settings.body.append(this.inspectors);
    settings.onChange = () => this.first.draw();
    this.element = h(
      "div",
      "chat",
      this.top,
      settings.element,
      h(
        "div",
        "talk",
        this.welcome,
        this.lanes,
        this.composer.element,
        !may("chat") && caution("Your key cannot write here. That needs the scope call or chat."),
      ),
    );
  }

  /** The lanes that a message goes to. */
  get active() {
    const { settings } = this;
    const compares = !settings.get("team") && settings.task === "text" && settings.get("second") !== "";
    return compares ? [this.first, this.second] : [this.first];
  }

  get canInterrupt() {
    const run = this.first.history?.openRun;
    return run !== undefined && run.status !== "waiting";
  }

  draw() {
    const { settings, first, second, active } = this;
    const { conversation } = first;
    const team = settings.get("team");
    const details = conversation && linkButton(address("conversations", conversation.id), "Details");
    refill(this.top, heading(conversation?.title || "Playground", false, details));
    this.newChat.hidden = !first.history;
    const system = systemPromptsIn(conversation).at(-1);
    settings.systemNote.hidden = system === undefined || system === settings.get("system");

    const lastModel = first.history?.answerer ?? "";
    settings.showLastModel(lastModel);
    for (const lane of [first, second]) {
      lane.element.hidden = !active.includes(lane);
      lane.title.hidden = active.length === 1;
      refill(lane.title, lane.target("text").model || lastModel || "First model");
    }
    this.lanes.classList.toggle("compared", active.length > 1);
    this.welcome.hidden = active.length > 1 || first.thread.entries.length > 0;

    const openRun = first.history?.openRun;
    // Each keeps its place while it does not apply, or the next would slide under the finger.
    this.stopButton.classList.toggle("unused", !openRun && !first.exchange && !second.exchange);
    this.interruptField.classList.toggle("unused", !this.canInterrupt);
    this.interruptField.hidden = !team;
    this.question.show(team ? openRun : undefined, this.composer.text.value);
    this.inspectors.hidden = team !== "";
    this.composer.text.placeholder = prompts[team ? "text" : settings.task];
  }

  /** Has the address and the drafts follow the conversations. @param {boolean} isStep */
  move(isStep) {
    const id = this.first.history?.id ?? "";
    this.settings.keepAs("settings " + id);
    if (this.signal.aborted) return;
    this.composer.draft.moveTo("chat " + id);
    const href = address("playground", "", { conversation: id, second: this.second.history?.id ?? "" });
    moveAddress(href, isStep);
    rememberChat(href);
  }

  /** @param {Outgoing} outgoing @param {() => void} onAccepted */
  async send(outgoing, onAccepted) {
    const { active, first } = this;
    const { task } = this.settings;
    if (!first.team && !may("call")) throw new Error("Your key cannot call a model. That needs the scope call.");
    await this.question.check();
    await this.prepareSecond();

    this.scrolling?.goToEnd();
    const message = { ...outgoing, interrupts: this.interrupts.checked && this.canInterrupt };
    this.interrupts.checked = false; // before sending, as it may be ticked for the next message meanwhile
    const outcomes = await Promise.allSettled(active.map((lane) => lane.send(message, task, onAccepted)));
    const failures = outcomes.flatMap((outcome, i) =>
      outcome.status === "rejected" ? [{ lane: active[i], error: outcome.reason }] : [],
    );
    if (failures.length === active.length) throw failures[0].error;
    for (const { lane, error } of failures) lane.showUnsent(outgoing, error);
    onAccepted();
    if (task !== "transcription" || first.team) return;
    returnToChat(this.settings);
    this.composer.putBack(outgoing.text); // it was not sent, and can now be asked of the transcript
  }

  /** The second thread begins as a fork of the first, and is given up when a turn passes it by. */
  async prepareSecond() {
    const { first, second } = this;
    const isActive = this.active.includes(second);
    if (!isActive && second.history) await second.moveTo("", false);
    if (isActive && !second.history && first.conversation?.length)
      await second.fork(first.conversation.id, undefined, false);
  }

  async stop() {
    const run = this.first.history?.openRun;
    if (run) await cancelRun(run.id);
    for (const lane of [this.first, this.second]) lane.exchange?.stopping.abort();
    this.composer.text.focus();
  }

  async requests() {
    const outgoing = await this.composer.read();
    return this.active.map((lane) => {
      const target = { ...lane.target(this.settings.task), conversation: lane.conversation ?? this.first.conversation };
      return writeRequest(this.settings, target, outgoing);
    });
  }
}
