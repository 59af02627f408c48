import { h, refill } from "../core/dom.js";
import { dialog } from "../parts/action.js";
import { caution } from "../parts/widgets.js";

/** While a tool's question waits, the server takes the next message for its answer. This makes sure that is meant. */
export class QuestionNotice {
  element = h("div", { role: "status" });
  /** @type {Waiting[]} */
  questions = [];
  /** It says that the message was begun before the question came. */
  isUnexpected = false;

  /** @param {Run | undefined} run @param {string} typed is what the message has so far */
  show(run, typed) {
    const questions = (run?.waiting ?? []).filter((waiting) => waiting.waits_for === "answer");
    const isNew = questions[0]?.call !== this.questions[0]?.call;
    if (isNew) this.isUnexpected = typed.trim() !== "";
    this.questions = questions;
    refill(this.element, questions.length === 1 && caution(`Your next message answers: ${questions[0].question}`));
  }

  /** It fails if the message should not be sent. */
  async check() {
    const { questions } = this;
    if (questions.length > 1) throw new Error("Several questions wait. Answer each on its card.");
    if (questions.length === 0 || !this.isUnexpected) return;

    const question = h("p", "verbatim", questions[0].question);
    const isMeant = await dialog("Is your message the answer to this?", [question], {
      accept: "Send it as the answer",
      decline: "Go back",
    });
    if (!isMeant) throw new Error("Nothing was sent. Answer the question on its card first.");
    this.isUnexpected = false;
  }
}
