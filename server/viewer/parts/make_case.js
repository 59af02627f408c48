import { get, getConversation, viewerConversation } from "../core/api.js";
import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { action, button, copy, dialog, download } from "./action.js";
import { code } from "./code.js";
import { caution, note } from "./widgets.js";

/** A case has its attachments, and so may be megabytes long. */
const longestShown = 50_000;

/** Reports whether a run's conversation has a turn after the run's own. @param {Run} run */
async function hasGoneOn(run) {
  const { runs = [], calls } = await getConversation(run.conversation);
  return runs.at(-1) !== run.id || calls.at(-1)?.run !== run.id;
}

/**
 * A button that shows a conversation as a case, to copy or to save.
 * @param {string} conversation
 * @param {HTMLElement} slot
 * @param {Run} [run] is the one whose page has the button
 */
export function caseButton(conversation, slot, run) {
  return action("Make a case", slot, async () => {
    /** @type {[string, boolean | undefined]} */
    const [yaml, isLater] = await Promise.all([get(viewerConversation(conversation) + "/case"), run && hasGoneOn(run)]);
    const copies = button("Copy", () => copy(yaml, copies));
    const saves = button("Download", () => download(yaml, "case.yaml"));
    const content = [
      note(
        "This is the conversation's last answered turn. Put it under ",
        h("code", {}, "cases:"),
        " in a suite, and edit what it expects.",
      ),
      isLater && caution("The conversation has gone on since this run, so the case may be of a later turn."),
      code(yaml.slice(0, longestShown), { asWritten: true }),
      yaml.length > longestShown &&
        note(`Only its first ${count(longestShown)} characters are shown. A copy has them all.`),
      h("div", "row", copies, saves),
    ];
    await dialog("A case for an evaluation", content, { wide: true });
  });
}
