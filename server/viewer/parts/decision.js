import { address } from "../core/address.js";
import { api, getEvents, getRun, hasStatus, post } from "../core/api.js";
import { callerName, may } from "../core/caller.js";
import { fill, h, refill } from "../core/dom.js";
import { Draft } from "../core/draft.js";
import { messageOf } from "../core/faults.js";
import { focusOn } from "../core/focus.js";
import { count, facts, sentence, when } from "../core/format.js";
import { keyFor, newId } from "../core/ids.js";
import { isObject, parseTyped, parseTypedObject } from "../core/json.js";
import { action, button, confirmed } from "./action.js";
import { changesBetween, changesView } from "./changes.js";
import { code, withVisibleOrder } from "./code.js";
import { decisionView, outcomeOf, outcomeView } from "./outcome.js";
import { isEmpty } from "./steps.js";
import { field, note, problem } from "./widgets.js";

/** So many cards are open on a page at once, until its reader asks for more. */
export const cardsAtOnce = 50;

/** One wait of one call. @param {Waiting} waiting */
export const waitKey = ({ run, call, since }) => `${run} ${call} ${since}`;

/** @param {Waiting} waiting */
function verbFor({ waits_for: reason, running, step_kind: stepKind }) {
  if (reason === "approval") return stepKind ? "waits for approval of" : "asks to run";
  if (reason === "result") return stepKind ? "waits for the value of" : "waits for the result of";
  if (reason === "answer") return "has a question from";
  return running ? "is still running" : "may or may not have run";
}

/** A step takes JSON, unless its schema is for a string. @param {Waiting} waiting */
const takesJSON = ({ step_kind: stepKind, schema }) =>
  Boolean(stepKind) && !(isObject(schema) && [schema.type].flat()[0] === "string");

/** What a person must read before deciding. @param {Waiting} waiting @returns {Child[]} */
function subjectOf({ question, arguments: shown, step_kind: stepKind, waits_for: reason, schema }) {
  if (question) return [h("p", "verbatim", question)];
  if (!stepKind) return [code(shown)];
  const takes = reason !== "approval" && isObject(schema) && h("div", {}, note("It takes:"), code(schema));
  return [!isEmpty(shown) && code(shown), takes];
}

/**
 * A card on which a person settles one call. Once that is done, by anyone, it stays where it is and keeps its height,
 * and says what was decided in place of its buttons.
 */
export class DecisionCard {
  isOpen = true;
  isSending = false;
  id = newId();
  title = h("h2");
  text = h("input", { type: "text" });
  /** It is below the buttons, so that what it shows does not move them. */
  slot = h("div");
  changes = h("div", { ariaLive: "polite" });
  toggle = button("Edit", () => (this.editor ? this.closeEditor() : this.beginEdit()), "toggle");
  /** It is set while the arguments are being edited. @type {HTMLTextAreaElement | undefined} */
  editor;

  /** @param {Run} run as it was when the call was seen waiting @param {Waiting} waiting @param {boolean} namesRun */
  constructor(run, waiting, namesRun) {
    this.run = run;
    this.waiting = waiting;
    this.draft = new Draft("decision " + waitKey(waiting));
    this.text.value = this.draft.values.text ?? "";
    this.text.oninput = () => this.draft.write({ text: this.text.value });
    this.subject = h("div", waiting.step_kind ? "form" : "", ...subjectOf(waiting));
    this.subject.hidden = !this.subject.hasChildNodes();
    this.footer = h("div", "form", h("div", "row", ...this.controls()), this.slot, this.changes);

    const runLink = namesRun && h("a", { href: address("runs", run.id) }, run.title || run.team);
    const about = facts(
      namesRun && run.owner,
      `Since ${when(waiting.since)}`,
      waiting.until && `until ${when(waiting.until)}`,
    );
    const header = h("header", {}, this.title, note(runLink, runLink && " · ", about));
    this.element = h(
      "section",
      "card form decision open",
      header,
      waiting.detail && note(sentence(waiting.detail)),
      run.imported && note("This run was imported. After a decision it goes on only when it is resumed."),
      this.subject,
      this.footer,
    );
    this.update(waiting);
    const { edited } = this.draft.values;
    if (edited !== undefined) this.openEditor(edited);
  }

  /** A step goes by its id, which tells a map's items apart. */
  get name() {
    return this.waiting.step_kind ? this.waiting.call : this.waiting.tool;
  }

  /** An attempt that was still running may have ended. @param {Waiting} waiting */
  update(waiting) {
    this.waiting = waiting;
    refill(this.title, `${waiting.agent} ${verbFor(waiting)} `, h("code", {}, withVisibleOrder(this.name)));
  }

  /** @returns {Child[]} */
  controls() {
    const { waits_for: reason } = this.waiting;
    const scope = reason === "answer" ? "chat" : "approve";
    if (!may(scope)) return [note(`Your key cannot decide this. That needs the scope ${scope}.`)];

    if (reason === "answer") {
      const answer = action(
        "Answer",
        this.slot,
        () => this.decide("answer", "messages", { text: this.needText("an answer") }),
        "primary",
      );
      this.text.onkeydown = (event) => {
        if (event.key === "Enter" && !event.isComposing) answer.click();
      };
      return [field("The user's answer", this.text), answer];
    }
    if (reason === "approval") {
      return [
        action("Approve", this.slot, () => this.approve(), "primary"),
        !this.waiting.step_kind && this.toggle,
        field("Reason, if you deny it", this.text),
        action("Deny", this.slot, () => this.decide("deny", "deny", { reason: this.text.value }), "danger"),
      ];
    }
    if (this.waiting.step_kind) return this.controlsOfStep();
    return [
      field("The result, or why it failed", this.text),
      action(
        "It succeeded",
        this.slot,
        () => this.decide("supply", "settle", { result: this.needText("the result") }),
        "primary",
      ),
      action("It failed", this.slot, () => this.decide("fail", "settle", { error: this.text.value }), "danger"),
      reason === "unknown_outcome" && action("Run it again", this.slot, () => this.retry()),
    ];
  }

  /** For a step that takes a value of some type. @returns {Child[]} */
  controlsOfStep() {
    const isJSON = takesJSON(this.waiting);
    const label = isJSON ? "The value, as JSON" : "The value";
    const { value = "" } = this.draft.values;
    const input = h("textarea", { className: isJSON ? "mono" : "", rows: 2, spellcheck: !isJSON, value });
    input.oninput = () => this.draft.write({ value: input.value });
    const supply = async () => {
      if (!input.value.trim()) throw new Error("Write the value first.");
      if (isJSON) parseTyped("The value", input.value);
      await this.decide("supply", "settle", { result: input.value }); // as it was typed, so no digit is lost
    };
    return [
      h("div", "value", field(label, input)),
      action("Give the value", this.slot, supply, "primary"),
      field("Reason, if it failed", this.text),
      action("It failed", this.slot, () => this.decide("fail", "settle", { error: this.text.value }), "danger"),
      this.waiting.waits_for === "unknown_outcome" && action("Run it again", this.slot, () => this.retry()),
    ];
  }

  /** @param {string} what */
  needText(what) {
    if (!this.text.value.trim()) throw new Error(`Write ${what} first.`);
    return this.text.value;
  }

  /** The editor takes the place and the height of the arguments. */
  beginEdit() {
    const { height } = this.subject.getBoundingClientRect();
    const editor = this.openEditor(withVisibleOrder(JSON.stringify(this.waiting.arguments, null, 2)));
    editor.style.height = height + "px";
    editor.focus({ preventScroll: true });
  }

  /** @param {string} value */
  openEditor(value) {
    const rows = value.split("\n").length;
    const editor = h("textarea", { className: "mono", ariaLabel: "Arguments", spellcheck: false, rows, value });
    editor.oninput = () => {
      this.draft.write({ edited: editor.value });
      this.showChanges(editor.value);
    };
    this.editor = editor;
    this.toggle.textContent = "Undo";
    fill(this.subject, editor);
    this.showChanges(value);
    return editor;
  }

  closeEditor() {
    this.editor = undefined;
    this.draft.write({ edited: undefined });
    this.toggle.textContent = "Edit";
    fill(this.subject, code(this.waiting.arguments));
    fill(this.changes);
    fill(this.slot);
  }

  /** @param {string} typed */
  showChanges(typed) {
    fill(this.slot);
    try {
      fill(
        this.changes,
        changesView(this.waiting.arguments, parseTypedObject("Arguments", typed)) || note("Nothing has changed."),
      );
    } catch (error) {
      fill(this.changes, note(messageOf(error)));
    }
  }

  async approve() {
    const edited = this.editor && parseTypedObject("Arguments", this.editor.value);
    const isChanged = edited && changesBetween(this.waiting.arguments, edited).length > 0;
    await this.decide("approve", "approve", isChanged ? { arguments: edited } : {});
  }

  async retry() {
    if (this.waiting.running)
      throw new Error("The first attempt is still running, and its result may yet settle this.");
    const isWanted = await confirmed(
      `Run ${this.name} again?`,
      "If the first attempt took effect, it will now take effect twice.",
      "Run it again",
    );
    if (isWanted) await this.decide("retry", "settle", { retry: true });
  }

  /**
   * @param {string} chosen the action, as an event names it
   * @param {string} route
   * @param {JsonObject & {arguments?: JsonObject}} content
   */
  async decide(chosen, route, content) {
    if (this.isSending) return;
    this.isSending = true;
    const { run, call } = this.waiting;
    const body = { call, ...content };
    try {
      await post(api`runs/${run}/${route}`, body, keyFor(this.id, route + JSON.stringify(body)));
      const decision = {
        by: callerName(),
        action: chosen,
        tool: this.name,
        at: new Date().toISOString(),
        arguments: content.arguments,
      };
      this.close(decisionView(decision, this.waiting.arguments));
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      const first = await this.findOutcome();
      if (!first) throw error;
      this.close(problem("Your decision came too late, and was not recorded."), outcomeView(this.waiting, first));
    } finally {
      this.isSending = false;
    }
  }

  async findOutcome() {
    const run = await getRun(this.run.id);
    return outcomeOf(this.waiting, await getEvents(run, this.run.sequence));
  }

  /** Closes the card if another has decided. @param {RunEvent | undefined} outcome */
  settle(outcome) {
    if (outcome && this.isOpen && !this.isSending) this.close(outcomeView(this.waiting, outcome));
  }

  /** @param {...Child} receipt */
  close(...receipt) {
    const hadFocus = this.element.contains(document.activeElement);
    if (this.isOpen && this.element.isConnected) {
      for (const piece of [this.subject, this.footer]) piece.style.height = piece.getBoundingClientRect().height + "px";
    }
    this.isOpen = false;
    this.element.classList.remove("open");
    if (this.editor) this.closeEditor();
    this.draft.clear();

    const status = h("div", { className: "receipt", role: "status", tabIndex: 0 }, ...receipt);
    fill(this.footer, status);
    if (hadFocus) status.focus({ preventScroll: true });
  }
}

/** The cards of a run that is being watched. */
export class RunDecisions {
  /** @type {Map<string, DecisionCard>} */
  cards = new Map();
  /** How many open cards are wanted. Each of a map's items may wait. */
  room = cardsAtOnce;
  /** The waits that have no card yet. @type {{run: Run, waiting: Waiting}[]} */
  unseen = [];
  moreButton = button("", () => this.showMore());
  /** It goes after the cards. */
  more = h("div", { className: "pager more-cards", hidden: true }, this.moreButton);

  /** @param {(card: DecisionCard) => void} place puts a new card on the page */
  constructor(place) {
    this.place = place;
  }

  /** @param {Run} run @param {RunEvent[]} events all that are known of it, which may be more than it has */
  show(run, events) {
    const waits = run.waiting ?? [];
    for (const waiting of waits) this.cards.get(waitKey(waiting))?.update(waiting);
    this.unseen = waits.filter((waiting) => !this.cards.has(waitKey(waiting))).map((waiting) => ({ run, waiting }));
    this.settle(events); // which makes room
    this.addCards();
    this.settle(events);
  }

  /** @param {RunEvent[]} events */
  settle(events) {
    for (const card of this.cards.values()) {
      if (card.isOpen) card.settle(outcomeOf(card.waiting, events.slice(card.run.sequence)));
    }
  }

  /** Returns the new ones. */
  addCards() {
    const free = this.room - [...this.cards.values()].filter((card) => card.isOpen).length;
    const added = this.unseen.splice(0, free).map(({ run, waiting }) => new DecisionCard(run, waiting, false));
    for (const card of added) {
      this.cards.set(waitKey(card.waiting), card);
      this.place(card);
    }
    this.more.hidden = this.unseen.length === 0;
    this.moreButton.textContent = `Show more waiting calls (${count(this.unseen.length)})`;
    return added;
  }

  showMore() {
    this.room += cardsAtOnce;
    const [first] = this.addCards();
    if (first) focusOn(first.element);
  }
}
