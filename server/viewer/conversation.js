import { get, path, send } from "./api.js";
import { code } from "./code.js";
import { action, address, badge, fold, h, heading, linkButton, problem, stats } from "./dom.js";
import { cost, count, describe, duration, promptTokens, tokens, when } from "./format.js";
import { pairResults, partView, warnings } from "./message.js";

// A long conversation opens at its end, and earlier messages are drawn when asked for.
const shownAtOnce = 100;

/** @param {string} speaker @param {string} role @param {Part[]} parts @param {import("./message.js").Context} context */
function turn(speaker, role, parts, context) {
  const article = h("article", `turn ${role === "user" ? "user" : ""}`, h("h2", {}, speaker));
  for (const part of parts) article.append(partView(part, context));
  return article;
}

/** @param {Call} call */
function callView(call) {
  const usd = call.cost?.usd ?? 0;
  const price = cost({ usd: call.simulated ? 0 : usd, simulated_usd: call.simulated ? usd : 0, unpriced: call.cost || !call.response ? 0 : 1 });
  const cached = call.usage.cache_read_input_tokens ? ` (${count(call.usage.cache_read_input_tokens)} cached)` : "";
  const used = tokens(call.usage) > 0 && `${count(promptTokens(call.usage))} in${cached} · ${count(call.usage.output_tokens)} out`;
  const facts = [call.agent, call.model, used, (used || !call.error) && price, duration(call.latency_ms)];
  return h("div", "call",
    ...(call.input ?? []).map((m) => turn(`${m.role}, unanswered`, m.role, m.content, {})),
    fold(h("span", {}, facts.filter(Boolean).join(" · "), " ", call.status !== "completed" && badge(call.status)), () => code(call)),
    call.error && problem(describe(call.error)), ...warnings(call.response?.warnings));
}

/** @param {View} view */
export async function conversationPage({ id, signal }) {
  /** @type {Conversation} */
  const c = await get(path`conversations/${id}`, { media: "links" }, signal);
  const context = { conversation: id, results: pairResults(c.messages) };
  const paired = new Set(context.results.values());
  const calls = Map.groupBy(c.calls, (call) => Math.min(call.position, c.messages.length));

  /** @param {number} from @param {number} to */
  function section(from, to) {
    const nodes = new DocumentFragment();
    for (let i = from; i < to; i++) {
      const message = c.messages[i];
      const parts = message?.content.filter((part) => !paired.has(part)) ?? [];
      const answered = (/** @type {Call} */ call) => call.status !== "failed" && parts.length > 0;
      const here = calls.get(i) ?? [];
      nodes.append(...here.filter((call) => !answered(call)).map(callView));
      if (parts.length) nodes.append(turn(message.role, message.role, parts, context), ...here.filter(answered).map(callView));
    }
    return nodes;
  }

  let first = Math.max(0, c.messages.length - shownAtOnce);
  const thread = h("div", "thread", section(first, c.messages.length + 1));
  const earlier = h("button", { type: "button", hidden: first === 0 }, `Show earlier messages (${count(first)})`);
  earlier.onclick = () => {
    const to = first;
    first = Math.max(0, first - 5 * shownAtOnce);
    thread.prepend(section(first, to));
    Object.assign(earlier, { hidden: first === 0, textContent: `Show earlier messages (${count(first)})` });
  };

  const slot = h("div");
  const remove = action("Delete", slot, async () => {
    if (!confirm("Delete this conversation, with its calls, runs and media?")) return;
    await send(path`conversations/${id}`, { method: "DELETE" });
    location.hash = address("conversations");
  }, "danger");
  const about = h("span", {}, badge(c.status), ` ${[when(c.updated_at), ...Object.entries(c.metadata ?? {}).map((pair) => pair.join(": "))].join(" · ")} `,
    c.forked_from && h("a", { href: address("conversations", c.forked_from) }, `Forked after message ${c.forked_at}`));
  const lastRun = c.runs?.at(-1);
  return [
    heading(c.title || "Conversation", about, lastRun && linkButton(address("runs", lastRun), "Open its run"),
      linkButton(address("playground", "", { conversation: id }), "Continue"), remove),
    slot,
    stats([["Messages", count(c.length)], ["Calls", count(c.totals.calls)], ["Tokens", count(tokens(c.totals))], ["Cost", cost(c.totals)]]),
    h("div", "pager", earlier), thread,
  ];
}
