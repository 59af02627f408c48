import { h } from "../core/dom.js";
import { Draft } from "../core/draft.js";
import { keyFor, newId } from "../core/ids.js";
import { action } from "../parts/action.js";
import { checkField, field } from "../parts/widgets.js";

/** Returns the tool calls with which a conversation ends. @param {Conversation} conversation */
export function unansweredCalls({ messages }) {
  const last = messages.at(-1);
  return last?.role === "assistant" ? last.content.filter((part) => part.type === "tool_call") : [];
}

/**
 * A form on which a person plays the tools.
 * @param {string} place names its turn
 * @param {Part[]} calls
 * @param {(outgoing: Outgoing) => Promise<void>} send
 */
export function toolResultsForm(place, calls, send) {
  const id = newId();
  const rows = calls.map((call) => {
    const draft = new Draft(`${place} ${call.call_id}`);
    const output = h("textarea", { className: "mono", rows: 2, value: draft.values.output ?? "" });
    output.oninput = () => draft.write({ output: output.value });
    const hasFailed = h("input", { type: "checkbox" });
    const element = h("div", "form", field(`Result of ${call.name}`, output), checkField("It is an error", hasFailed));
    const read = () => ({
      type: "tool_result",
      call_id: call.call_id,
      output: output.value.toWellFormed(),
      is_error: hasFailed.checked,
    });
    return { element, read };
  });

  const slot = h("div");
  const submit = action(
    calls.length > 1 ? "Send the results" : "Send the result",
    slot,
    () => {
      const results = rows.map((row) => row.read());
      return send({ text: "", files: [], results, key: keyFor(id, JSON.stringify(results)) });
    },
    "primary",
  );
  const title = h("h2", {}, calls.length > 1 ? "The model waits for its tools" : "The model waits for its tool");
  return h(
    "section",
    "card form tool-results",
    title,
    ...rows.map((row) => row.element),
    h("div", "row", submit),
    slot,
  );
}
