import { keepAligned } from "../chat/alignment.js";
import { inspectors } from "../chat/inspect.js";
import { Lane } from "../chat/lane.js";
import { fullName, lastAnswer, settingsOf } from "../chat/opening.js";
import { systemPromptsIn, writeRequest } from "../chat/request.js";
import { EndFollower } from "../chat/scrolling.js";
import { Settings } from "../chat/settings.js";
import { address, moveAddress } from "../core/address.js";
import { api, get, getConversation } from "../core/api.js";
import { may } from "../core/caller.js";
import { fill, h, refill } from "../core/dom.js";
import { keepFresh } from "../core/live.js";
import { rememberChat } from "../header.js";
import { action } from "../parts/action.js";
import { Composer } from "../parts/composer.js";
import { cancelRun } from "../parts/run_controls.js";
import { caution, checkField, heading, linkButton, note } from "../parts/widgets.js";

const prompts = {
  text: "Write a message. Enter sends it, and Shift+Enter begins a line.",
  image: "Describe the image. Attach one to have it edited.",
  embedding: "Write the texts to embed, one to a line. Shift+Enter begins a line.",
  transcription: "Attach a recording, and send it.",
};

/** A chat with a team, with a model, or with two models side by side. */
class Chat {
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
  /** It says that attaching a recording, and not the reader, chose the task. */
  transcribesOnce = false;
  /** It is set once the page is shown. @type {EndFollower | undefined} */
  scrolling;

  /** @param {Settings} settings @param {string} id @param {AbortSignal} signal */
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
      onAttach: (files) => this.noticeAudio(files),
    });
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
    this.stopButton.hidden = !openRun && !first.exchange && !second.exchange;
    this.interruptField.hidden = !team || !openRun || openRun.status === "waiting";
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
    const { active, first, second } = this;
    const { task } = this.settings;
    if (!first.team && !may("call")) throw new Error("Your key cannot call a model. That needs the scope call.");
    if (active.includes(second) && !second.history && first.conversation?.length)
      await second.fork(first.conversation.id);

    this.scrolling?.goToEnd();
    const message = { ...outgoing, interrupts: this.interrupts.checked && !this.interruptField.hidden };
    const outcomes = await Promise.allSettled(active.map((lane) => lane.send(message, task, onAccepted)));
    this.interrupts.checked = false;
    const failures = outcomes.flatMap((outcome, i) =>
      outcome.status === "rejected" ? [{ lane: active[i], error: outcome.reason }] : [],
    );
    if (failures.length === active.length) throw failures[0].error;
    for (const { lane, error } of failures) lane.showUnsent(outgoing, error);
    onAccepted();
    if (task === "transcription" && !first.team) this.afterTranscript(outgoing.text);
  }

  /** What was typed beside a recording was not sent, and can now be asked of its transcript. @param {string} text */
  afterTranscript(text) {
    if (this.transcribesOnce) this.settings.set("task", "text");
    this.transcribesOnce = false;
    this.composer.putBack(text);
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

  /**
   * Few chat models hear audio. The change is shown, since the recording may then go to another provider.
   * @param {File[]} files
   */
  noticeAudio(files) {
    const { settings } = this;
    const isAudio = files.some(
      (file) => file.type.startsWith("audio/") || /\.(ogg|oga|mp3|m4a|wav|flac)$/i.test(file.name),
    );
    const mayHear = /audio/i.test(settings.get("model") || settings.lastModel);
    if (!isAudio || mayHear || settings.get("team") || settings.task !== "text") return;
    settings.set("task", "transcription");
    this.transcribesOnce = true;
    const words = `Send has ${settings.get("transcription-model")} transcribe this recording. You can then ask about it.`;
    fill(this.composer.slot, h("div", { role: "status" }, caution(words)));
  }
}

/** @param {string} id of the second lane's conversation @param {AbortSignal} signal */
const secondModelOf = async (id, signal) => fullName(lastAnswer(await getConversation(id, signal)));

/** @param {View} view */
export async function playgroundPage({ query, signal, whenShown }) {
  const id = query.get("conversation") ?? "";
  const secondId = query.get("second") ?? "";
  rememberChat(address("playground")); // if this chat is gone, its link must not lead here again
  /** @type {[{models: Model[]}, {teams: string[]}, string, Record<string, string | undefined>, string]} */
  const [{ models }, { teams }, usualModel, left, second] = await Promise.all([
    get(api`models`, {}, signal),
    get(api`teams`, {}, signal),
    get("viewer/model", {}, signal),
    id ? settingsOf(id, signal) : { team: may("call") ? "" : undefined },
    secondId && secondModelOf(secondId, signal),
  ]);
  const settings = new Settings(
    "settings " + id,
    { ...left, team: left.team ?? teams[0], second },
    { models, teams, usualModel },
  );
  const chat = new Chat(settings, id, signal);
  await Promise.all([chat.first.open(id), chat.second.open(secondId), chat.composer.restore()]);
  rememberChat(address("playground", "", { conversation: id, second: secondId }));

  keepFresh(signal, async () => {
    await Promise.all([chat.first.refresh(), chat.second.refresh()]);
  });
  whenShown((isReturn) => {
    keepAligned(chat.first.thread.list.element, chat.second.thread.list.element, signal);
    chat.scrolling = new EndFollower(chat.lanes, signal);
    chat.composer.element.append(chat.scrolling.button);
    if (!isReturn) chat.scrolling.goToEnd();
    if (document.activeElement?.id === "page") chat.composer.text.focus({ preventScroll: true });
  });
  return [chat.element];
}
