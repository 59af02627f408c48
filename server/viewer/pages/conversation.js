import { address } from "../core/address.js";
import { api, conversationReader, send } from "../core/api.js";
import { isEndUser, may } from "../core/caller.js";
import { h, refill } from "../core/dom.js";
import { Draft } from "../core/draft.js";
import { evaluationOfConversation, holdsEvaluation } from "../core/evaluation.js";
import { focusOn } from "../core/focus.js";
import { cost, count, facts, tokens, when } from "../core/format.js";
import { keepFresh } from "../core/live.js";
import { action, button, confirmed } from "../parts/action.js";
import { LongThread } from "../parts/long_thread.js";
import { caseButton } from "../parts/make_case.js";
import { markdownDrawn } from "../parts/markdown.js";
import { Search } from "../parts/search.js";
import { transcript } from "../parts/transcript.js";
import { badge, evaluationButton, heading, linkButton, note, stats } from "../parts/widgets.js";

/** @param {Conversation} conversation @param {HTMLElement} slot */
function overview(conversation, slot) {
  const { id, totals, forked_from: source } = conversation;
  const metadata = Object.entries(conversation.metadata ?? {}).map((pair) => pair.join(": "));
  const about = h(
    "span",
    {},
    badge(conversation.status),
    " ",
    facts(when(conversation.updated_at), conversation.owner, ...metadata),
    " ",
    source && h("a", { href: address("conversations", source) }, `Forked after message ${conversation.forked_at ?? 0}`),
  );

  const remove = action(
    "Delete",
    slot,
    async () => {
      const isWanted = await confirmed(
        "Delete this conversation?",
        "Its messages, calls, runs and files go for good. Its spend stays in the usage.",
        "Delete it",
      );
      if (!isWanted) return;
      await send(api`conversations/${id}`, { method: "DELETE" });
      location.replace(address("conversations"));
    },
    "danger",
  );

  const lastRun = conversation.runs?.at(-1);
  const evaluation = evaluationOfConversation(conversation);
  const mayGoOn = !evaluation && !holdsEvaluation(conversation);
  const calls = facts(count(totals.calls), totals.failed > 0 && `${count(totals.failed)} failed`);
  return [
    heading(
      conversation.title || "Conversation",
      about,
      evaluationButton(evaluation),
      lastRun && linkButton(address("runs", lastRun), "Open its run"),
      mayGoOn && linkButton(address("playground", "", { conversation: id }), "Continue"),
      mayGoOn && conversation.length > 0 && !isEndUser() && caseButton(id, slot),
      may("call") && remove,
    ),
    stats([
      ["Messages", count(conversation.length)],
      ["Calls", calls],
      ["Tokens", count(tokens(totals))],
      ["Cost", cost(totals)],
    ]),
  ];
}

/** Opens a fold, which is built when the browser reports it open. @param {Element} details */
const unfold = (details) =>
  new Promise((resolve) => {
    details.addEventListener("toggle", resolve, { once: true });
    details.setAttribute("open", "");
  });

/** Steps through the places that a search or a filter was after. */
class Hits {
  position = h("span", { role: "status" });
  current = 0;

  /** @param {LongThread} thread @param {number[]} indexes @param {Search} search @param {string} what */
  constructor(thread, indexes, search, what) {
    this.thread = thread;
    this.indexes = indexes;
    this.search = search;
    this.what = what;
    /** It takes every click, however fast. @param {string} text @param {number} by */
    const stepper = (text, by) => h("button", { type: "button", onclick: () => this.step(by) }, text);
    const steps = indexes.length > 1 ? [stepper("Previous", -1), stepper("Next", 1)] : [];
    this.element = h("div", "hits row", this.position, ...steps);
  }

  /** @param {number} by */
  async step(by) {
    this.current = (this.current + by + this.indexes.length) % this.indexes.length;
    const hit = await this.mark();
    (hit?.querySelector("mark") ?? hit)?.scrollIntoView({ block: "center" });
    return hit;
  }

  async mark() {
    this.position.textContent = `${this.what}: ${this.current + 1} of ${this.indexes.length}`;
    const hit = await this.thread.reveal(this.indexes[this.current]);
    if (!hit) return undefined;
    this.thread.element.querySelector(".hit")?.classList.remove("hit");
    hit.classList.add("hit");

    const reasonings = hit.querySelectorAll("details.reasoning:not([open])");
    await Promise.all([...reasonings].map(unfold));
    await markdownDrawn();
    this.search.mark(hit);
    return hit;
  }
}

/** @param {URLSearchParams} query @param {import("../parts/transcript.js").Item[]} items @param {LongThread} thread */
function findHits(query, items, thread) {
  const words = query.get("q") ?? "";
  const search = new Search(words);
  const wantsFailure = query.get("find") === "failure";
  const indexes = [...items.keys()].filter((i) =>
    wantsFailure ? items[i].call?.status === "failed" : search.matches(items[i].parts),
  );
  if (indexes.length === 0) return undefined;
  return new Hits(thread, indexes, search, wantsFailure ? "Failed calls" : `Messages with “${words}”`);
}

/** @param {View} view */
export async function conversationPage({ id, query, signal, whenShown }) {
  const [top, slot] = [h("div"), h("div")];
  const thread = new LongThread();
  const read = conversationReader(id, signal);
  let conversation = await read();
  refill(top, ...overview(conversation, slot));
  const items = transcript(conversation);
  const hits = findHits(query, items, thread);
  thread.showAround(items, hits?.indexes[0] ?? 0);

  // Back needs the same stretch as before, for its place to be the same.
  const stretch = new Draft("stretch " + history.state);
  if (history.state && stretch.values.from) {
    thread.from = Number(stretch.values.from);
    thread.to = Number(stretch.values.to);
    thread.show(items);
  }
  whenShown(async (isReturn) => {
    stretch.moveTo("stretch " + history.state);
    const save = () => stretch.write({ from: String(thread.from), to: String(thread.to) });
    signal.addEventListener("abort", save);
    addEventListener("pagehide", save, { signal });
    const isHitDrawn = hits && hits.indexes[0] >= thread.from && hits.indexes[0] < thread.to;
    if (!isHitDrawn) return;
    const hit = isReturn ? await hits.mark() : await hits.step(0);
    if (hit && !isReturn) focusOn(hit);
  });

  keepFresh(signal, async () => {
    const latest = await read();
    if (latest === conversation) return;
    conversation = latest;
    refill(top, ...overview(latest, slot));
    thread.show(transcript(latest));
  });

  async function goToEnd() {
    const last = await thread.reveal(thread.entries.length - 1);
    last?.scrollIntoView({ block: "end" });
    if (last) focusOn(last);
  }
  const isLong = items.length > 20;
  return [
    top,
    slot,
    hits?.element,
    isLong && !hits && h("div", "row end", button("Go to the end", goToEnd, "quiet")),
    thread.element,
    items.length === 0 && !holdsEvaluation(conversation) && note("This conversation has no messages yet."),
  ];
}
