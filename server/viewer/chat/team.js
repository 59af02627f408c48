import { api, post } from "../core/api.js";
import { Draft } from "../core/draft.js";
import { keyFor } from "../core/ids.js";

/**
 * Gives a message to a team, and returns the run that has it.
 * @param {string} team
 * @param {import("./history.js").History | undefined} history
 * @param {Outgoing} outgoing
 * @returns {Promise<Run>}
 */
export function sendToTeam(team, history, outgoing) {
  const { text, files, interrupts, values, noReplyCache } = outgoing;
  const key = keyFor(outgoing.key, team);
  const open = history?.openRun;
  if (open && open.team !== team)
    throw new Error(`The team ${open.team} is still working in this chat. Wait for it, or stop it.`);

  // An idempotency key holds for one run. So a repeat goes where the first attempt went, whatever run that has started.
  const attempt = new Draft("last message to a team");
  if (attempt.values.key !== key) {
    const last = history?.lastThread?.run;
    attempt.write({ key, run: last?.team === team ? last.id : undefined });
  }
  const { run } = attempt.values;
  const common = { files, no_reply_cache: noReplyCache };
  if (run) return post(api`runs/${run}/messages`, { text, ...common, interrupt: interrupts }, key);
  return post(api`runs`, { team, prompt: text, ...common, values, conversation: history?.id }, key);
}
