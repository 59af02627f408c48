import { get } from "./api.js";
import { code } from "./code.js";
import { address, badge, choice, empty, h, heading, linkButton, table } from "./dom.js";
import { cost, count, tokens, when } from "./format.js";

/** @param {View} view */
export async function conversationsPage({ query, signal }) {
  const filter = { q: query.get("q") ?? "", status: query.get("status") ?? "" };
  const cursor = query.get("cursor") ?? "";
  /** @type {{conversations: Summary[], next?: string}} */
  const page = await get("conversations", { ...filter, cursor, limit: "25" }, signal);
  const go = (/** @type {Record<string, string>} */ change) => (location.hash = address("conversations", "", { ...filter, ...change }));

  const words = h("input", { type: "search", value: filter.q, placeholder: "Search every message", ariaLabel: "Search" });
  const search = h("form", { className: "search", role: "search" }, words,
    choice("Status", [["", "Any status"], ["completed", "Completed"], ["incomplete", "Incomplete"], ["failed", "Failed"]], filter.status, (status) => go({ status, q: words.value.trim() })));
  search.onsubmit = (event) => {
    event.preventDefault();
    go({ q: words.value.trim() });
  };

  const rows = page.conversations.map((c) => [
    h("a", { className: "title", href: address("conversations", c.id) }, c.title || "(no text)"),
    c.model, when(c.updated_at), count(tokens(c.totals)), cost(c.totals), badge(c.status),
  ]);
  const nothing = filter.q || filter.status
    ? empty("Nothing matches", "A search needs all its words in one message. End a word with * to match its beginning.")
    : empty("No conversations yet", "Send a request from the playground, or from a terminal:", code('agx ask "Why is the sky blue?" --simulate'), linkButton("#/playground", "Open the playground"));
  return [
    heading("Conversations", false, search),
    rows.length ? table(["Opening words", "Model", "Updated", "#Tokens", "#Cost", "Status"], rows) : nothing,
    h("div", "pager", cursor !== "" && linkButton(address("conversations", "", filter), "Newest"),
      page.next && linkButton(address("conversations", "", { ...filter, cursor: page.next }), "Older")),
  ];
}
