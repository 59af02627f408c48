import { follow, get, path, post } from "./api.js";
import { decisionList } from "./approvals.js";
import { action, address, badge, fill, h, heading, linkButton, problem, stats, throttled } from "./dom.js";
import { Feed } from "./feed.js";
import { cost, count, describe, tokens, when } from "./format.js";
import { Timeline } from "./timeline.js";

/** @param {Run} run @param {HTMLElement} slot */
function overview(run, slot) {
  const act = (/** @type {string} */ verb) => () => post(path`runs/${run.id}/${verb}`).then(() => dispatchEvent(new HashChangeEvent("hashchange")));
  return [
    heading(run.title || "Run", h("span", { role: "status" }, badge(run.status), ` ${run.team} · ${when(run.updated_at)}`),
      linkButton(address("conversations", run.conversation), "Open its conversation"),
      ["stopped", "failed"].includes(run.status) && action("Resume", slot, act("resume")),
      !["completed", "cancelled"].includes(run.status) && action("Cancel", slot, act("cancel"), "danger")),
    run.reason && problem(`${run.reason.replaceAll("_", " ")}: ${run.error ? describe(run.error) : run.detail}`),
    run.retry_at && h("p", "notice waiting", `It is tried again at ${new Date(run.retry_at).toLocaleTimeString()}.`),
    run.status === "cancelled" && run.detail && problem(`It was cancelled, and ${run.detail}.`),
    stats([["Steps", count(run.steps)], ["Failed calls", count(run.totals.failed)], ["Tokens", count(tokens(run.totals))], ["Cost", cost(run.totals)]]),
  ];
}

/** @param {View} view */
export async function runPage({ id, signal }) {
  const [top, slot, chart, asks] = [h("div"), h("div"), h("div"), h("div")];
  const timeline = new Timeline();
  const feed = new Feed();
  const draw = throttled(() => fill(chart, timeline.draw()));
  const showWaiting = decisionList(asks);
  let shown = "";
  let sequence = 0;

  async function refresh() {
    /** @type {Run} */
    const run = await get(path`runs/${id}`, {}, signal);
    if (run.sequence < sequence || shown === run.sequence + run.status) return;
    [sequence, shown] = [run.sequence, run.sequence + run.status];
    fill(top, ...overview(run, slot));
    showWaiting((run.waiting ?? []).map((waiting) => ({ waiting })));
  }

  const report = (/** @type {unknown} */ error) => signal.aborted || fill(slot, problem(error));
  const refreshSoon = throttled(() => refresh().catch(report));
  await refresh();
  // Redrawing under the pointer would keep a bar's tooltip from showing.
  const clock = setInterval(() => timeline.open.size && !chart.querySelector(".span:hover") && draw(), 250);
  signal.addEventListener("abort", () => clearInterval(clock));
  (async () => {
    for await (const event of follow(id, signal)) {
      timeline.add(event);
      feed.add(event);
      if (!event.live) draw();
      if (!event.live && event.sequence > sequence) refreshSoon();
    }
  })().catch(report);
  return [top, slot, asks, chart, feed.element];
}
