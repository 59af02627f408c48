import { address } from "../core/address.js";
import { api, post } from "../core/api.js";
import { may } from "../core/caller.js";
import { fill, h } from "../core/dom.js";
import { evaluationOfRun } from "../core/evaluation.js";
import { describe } from "../core/faults.js";
import { sentence, tokens, when } from "../core/format.js";
import { keyFor, newId } from "../core/ids.js";
import { action, confirmed } from "./action.js";
import { code } from "./code.js";
import { field, note } from "./widgets.js";

/** Asks, and then cancels. @param {string} id */
export async function cancelRun(id) {
  const consequence = "It ends for good, and cannot be resumed. What its tools have done stays done.";
  const isWanted = await confirmed("Cancel this run?", consequence, "Cancel the run");
  if (isWanted) await post(api`runs/${id}/cancel`);
}

/**
 * A button that asks, and then starts a new run from a workflow's step and opens it.
 * @param {string} id
 * @param {string} step
 */
export function forkButton(id, step) {
  const slot = h("div");
  const attempt = newId();
  async function fork() {
    const consequence =
      "A new run keeps the earlier results, approvals too. This step and the later ones take effect again.";
    const isWanted = await confirmed(`Run again from ${step}?`, consequence, "Start the new run");
    if (!isWanted) return;
    /** @type {Run} */
    const run = await post(api`runs/${id}/fork`, { step }, keyFor(attempt, step));
    location.hash = address("runs", run.id);
  }
  return h("div", {}, action("Run again from here", slot, fork), slot);
}

/**
 * @typedef {object} Limit
 * @property {string} name as the API and the command's flag have it
 * @property {string} label
 * @property {(run: Run) => number} used is what a new limit must be above
 * @property {(run: Run) => number} suggested
 * @property {(value: number) => Json} [write]
 */

/** @param {Run} run */
const spent = (run) => run.totals.usd + (run.totals.simulated_usd ?? 0);

/** It is rounded up to a hundredth, to be readable. @param {Run} run */
const minutesUsed = (run) => Math.ceil((run.elapsed_ms ?? 0) / 600) / 100;

/** The limit behind each reason to stop. @type {Map<string | undefined, Limit>} */
const limits = new Map([
  [
    "step_limit",
    {
      name: "steps",
      label: "New limit on steps",
      used: (run) => run.steps,
      suggested: (run) => run.steps + Math.max(run.steps, 10),
    },
  ],
  [
    "token_limit",
    {
      name: "tokens",
      label: "New limit on tokens",
      used: (run) => tokens(run.totals),
      suggested: (run) => 2 * tokens(run.totals),
    },
  ],
  [
    "usd_limit",
    { name: "usd", label: "New limit in dollars", used: spent, suggested: (run) => Math.ceil(200 * spent(run)) / 100 },
  ],
  [
    "time_limit",
    {
      name: "time",
      label: "New limit in minutes",
      used: minutesUsed,
      suggested: (run) => Math.max(Math.ceil(2 * minutesUsed(run)), 1),
      write: (minutes) => `${minutes}m`,
    },
  ],
  [
    "loop",
    { name: "repeats", label: "New limit on repeats", used: () => 1, suggested: (run) => Math.max(run.steps, 3) + 3 },
  ],
]);

/** What to know before resuming a run that no limit stopped. @type {Map<string | undefined, string>} */
const advice = new Map([
  ["guard", "A guard stopped it, and may do so again. A new message in its chat goes on from here."],
  [
    "unpriced",
    "Its cost cannot be held to its dollar limit. Give the model a price in agx.yaml, restart the server, and resume.",
  ],
  ["incomplete", "Resuming asks the model again."],
  ["setup_error", "Mend the team or its servers, and then resume."],
  ["step_fault", "Mend the workflow's code, and then resume."],
  [
    "workflow_error",
    "Resuming helps once the code is mended. A step that failed stays so, unless you run again from it.",
  ],
]);

/** @param {Run} run */
function headline(run) {
  if (run.retry_at) return "The run waits for a failure to pass";
  if (run.status === "interrupted") return "The process that worked on this run has gone";
  if (run.status === "stopped" || run.status === "failed") return `The run ${run.status}`;
  if (run.status === "cancelled" && run.detail) return "The run was cancelled";
  if (run.status === "queued" && run.imported) return "The run was imported, and goes on only when it is resumed";
  if (run.status === "queued" && run.detail) return `The run cannot ${run.wake_at ? "go on" : "start"} yet`;
  return "";
}

/** Says why a run is not going on, and offers what would let it. */
export class Standstill {
  element = h("div");
  shown = "";
  nextTry = note();
  /** While it waits out a failure, this is the number of steps that it has made. @type {number | undefined} */
  delayedAt;

  /** @param {() => void} onResume */
  constructor(onResume) {
    this.onResume = onResume;
  }

  /** @param {Run} run */
  show(run) {
    this.nextTry.textContent = run.retry_at
      ? `It is tried again on ${when(run.retry_at)}.`
      : "It is being tried again.";
    // The card stays through each attempt, so that its button does.
    const isStillDelayed = this.delayedAt === run.steps && (run.status === "queued" || run.status === "running");
    if (isStillDelayed) return;
    this.delayedAt = run.retry_at ? run.steps : undefined;

    const title = headline(run);
    const state = title && `${run.status} ${run.sequence} ${run.detail}`;
    if (state === this.shown) return; // a limit may be half typed
    this.shown = state;
    if (!title) {
      fill(this.element);
      return;
    }
    const cause = run.error ? describe(run.error) : run.detail && sentence(run.detail);
    const mayGoOn = run.status !== "cancelled" && (run.status !== "queued" || run.retry_at || run.imported);
    const className = `card form standstill ${run.status === "failed" ? "failed" : "stopped"}`;
    const explanation = h(
      "div",
      { role: "status" },
      h("h2", {}, title),
      cause && h("p", {}, cause),
      run.retry_at && this.nextTry,
    );
    fill(this.element, h("section", className, explanation, ...(mayGoOn ? this.offer(run) : [])));
  }

  /** @param {Run} run @returns {Child[]} */
  offer(run) {
    const slot = h("div");
    const limit = run.status === "stopped" ? limits.get(run.reason) : undefined;
    const evaluation = evaluationOfRun(run);
    if (evaluation)
      return [
        note("The server cannot resume an evaluation. The command line can:"),
        code(`agx eval resume ${evaluation}`),
      ];
    if (!may("call")) return [note("Your key cannot resume a run. That needs the scope call.")];
    if (!limit) {
      const resume = action(run.retry_at ? "Try now" : "Resume", slot, () => this.resume(run, {}), "primary");
      return [advice.has(run.reason) && note(advice.get(run.reason)), h("div", "row", resume), slot];
    }
    if (!may("admin")) {
      const command =
        limit.name !== "repeats" &&
        code(
          `agx agent resume ${run.id} --${limit.name} ${limit.write?.(limit.suggested(run)) ?? limit.suggested(run)}`,
        );
      return [
        note("It can go on with a higher limit, which takes a key with the scope admin, or the command line."),
        command,
      ];
    }

    const input = h("input", { type: "number", step: "any", min: "0", value: String(limit.suggested(run)) });
    const raise = action(
      "Raise the limit and resume",
      slot,
      async () => {
        const value = input.valueAsNumber;
        const least = limit.used(run);
        if (!(value > least))
          throw new Error(
            `The new limit must be above ${Number(least.toPrecision(12))}, or the run would stop again at once.`,
          );
        await this.resume(run, { [limit.name]: limit.write?.(value) ?? value });
      },
      "primary",
    );
    return [h("div", "row", field(limit.label, input), raise), slot];
  }

  /** @param {Run} run @param {JsonObject} raised */
  async resume(run, raised) {
    const risk =
      "It came from an export, so its tools may have run elsewhere already, and its team may have been another.";
    if (run.imported) {
      const isWanted = await confirmed("Resume an imported run?", risk, "Resume it");
      if (!isWanted) return;
    }
    await post(api`runs/${run.id}/resume`, { limits: raised, force: run.imported });
    this.onResume();
  }
}
