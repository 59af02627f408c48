import { get, getConversation, viewerConversation } from "../core/api.js";
import { h } from "../core/dom.js";
import { action, button, copy, dialog, download } from "./action.js";
import { code } from "./code.js";
import { caution, note } from "./widgets.js";

const longestShown = 50_000;

/** A case has its attachments, and so may be megabytes long. @param {string} yaml */
const shortened = (yaml) => yaml.replace(/(;base64,[\w+/]{24})[\w+/=]+/g, "$1…").slice(0, longestShown);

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
    const shown = shortened(yaml);
    const content = [
      note(
        "This is the conversation's last answered turn. Put it under ",
        h("code", {}, "cases:"),
        " in a suite, and edit what it expects.",
      ),
      isLater && caution("The conversation has gone on since this run, so the case may be of a later turn."),
      code(shown, { asWritten: true }),
      shown !== yaml && note("It is shortened here. Copy and Download give all of it."),
      h("div", "row", copies, saves),
    ];
    await dialog("A case for an evaluation", content, { wide: true });
  });
}
