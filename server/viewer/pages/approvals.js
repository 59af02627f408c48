import { api, get, getEvents, getRun, hasStatus } from "../core/api.js";
import { h, refill } from "../core/dom.js";
import { focusOn } from "../core/focus.js";
import { counted } from "../core/format.js";
import { keepFresh } from "../core/live.js";
import { action } from "../parts/action.js";
import { DecisionCard, cardsAtOnce, waitKey } from "../parts/decision.js";
import { hiddenNote } from "../parts/listing.js";
import { outcomeOf } from "../parts/outcome.js";
import { empty, heading, note } from "../parts/widgets.js";

const runsAtOnce = 100;

/** The cards of all runs. One is only ever added at the end, and none is taken away. */
class Inbox {
  element = h("div");
  /** @type {Map<string, DecisionCard>} */
  cards = new Map();
  /** How many open cards are wanted. */
  room = cardsAtOnce;
  hasMore = false;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.signal = signal;
  }

  openCards = () => [...this.cards.values()].filter((card) => card.isOpen);

  /** @param {string} status @param {string} [before] */
  async list(status, before = "") {
    /** @type {{runs: Run[]}} */
    const { runs } = await get(api`runs`, { status, before, limit: String(runsAtOnce) }, this.signal);
    return runs;
  }

  /** Reads on until there are more runs than room, and past those that have a card. */
  async listWaiting() {
    const oldest = Math.min(...this.openCards().map((card) => Date.parse(card.run.created_at)));
    /** @type {Run[]} */
    const runs = [];
    for (;;) {
      const page = await this.list("waiting", runs.at(-1)?.id);
      runs.push(...page);
      if (page.length < runsAtOnce) return runs;
      if (runs.length > this.room && Date.parse(page[page.length - 1].created_at) < oldest) return runs;
    }
  }

  async refresh() {
    // One agent may work while another's call waits.
    const lists = await Promise.all([this.list("running"), this.list("queued"), this.listWaiting()]);
    const waits = new Map(
      lists.flat().flatMap((run) => (run.waiting ?? []).map((waiting) => [waitKey(waiting), { run, waiting }])),
    );

    for (const card of this.openCards()) {
      const wait = waits.get(waitKey(card.waiting));
      if (wait) card.update(wait.waiting);
      else await this.findOutcome(card);
    }

    const unseen = [...waits].filter(([key]) => !this.cards.has(key));
    const free = Math.max(0, this.room - this.openCards().length);
    this.hasMore = unseen.length > free;
    for (const [key, { run, waiting }] of unseen.slice(0, free)) {
      const card = new DecisionCard(run, waiting, true);
      this.cards.set(key, card);
      this.element.append(card.element);
    }
  }

  /** @param {DecisionCard} card is no longer listed, perhaps only because its run went from one list to another */
  async findOutcome(card) {
    try {
      const run = await getRun(card.run.id, this.signal);
      card.settle(outcomeOf(card.waiting, await getEvents(run, card.run.sequence, this.signal)));
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      card.close(note("Its run has been deleted."));
    }
  }
}

/** @param {View} view */
export async function approvalsPage({ signal }) {
  const inbox = new Inbox(signal);
  const nothing = empty(
    "Nothing is waiting",
    "A call appears here when its tool needs approval, asks a question, waits for a result from outside, " +
      "or has an unknown outcome. So does a workflow's wait.",
    hiddenNote(),
  );
  const tally = h("span", { className: "one-line", role: "status" });
  const slot = h("div");
  const more = action("Show more waiting calls", slot, showMore);

  async function showMore() {
    const shown = inbox.cards.size;
    inbox.room += cardsAtOnce;
    await refresh();
    const firstNew = [...inbox.cards.values()][shown];
    if (firstNew) focusOn(firstNew.element);
  }

  async function refresh() {
    await inbox.refresh();
    const open = inbox.openCards().length;
    nothing.hidden = open > 0;
    more.hidden = !inbox.hasMore;
    refill(
      tally,
      inbox.hasMore ? `${counted(open, "call")} shown, and more are waiting.` : `${counted(open, "call")} waiting.`,
    );
  }
  await refresh();
  keepFresh(signal, refresh);
  return [heading("Approvals", tally), inbox.element, nothing, h("div", "pager", more), slot];
}
