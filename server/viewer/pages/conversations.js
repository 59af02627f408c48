import { address } from "../core/address.js";
import { api, get } from "../core/api.js";
import { may, whatIsHidden } from "../core/caller.js";
import { h } from "../core/dom.js";
import { cost, count, counted, tokens, when } from "../core/format.js";
import { code } from "../parts/code.js";
import { filters, noMatches, pageSize, pagedList } from "../parts/listing.js";
import { badge, empty, heading, linkButton, menu } from "../parts/widgets.js";

/** It stands among the statuses for the API's failed_call. */
const anyFailure = "failed_call";

/** @param {Summary} conversation @param {Record<string, string>} sought leads its page to the hit */
function rowOf(conversation, sought) {
  const { id, title, model, status, totals } = conversation;
  const failures =
    totals.failed > 0 && status !== "failed" && h("small", "failed", ` ${counted(totals.failed, "failed call")}`);
  const link = h("a", { className: "title", href: address("conversations", id, sought) }, title || "(no text)");
  const cells = [
    h("span", {}, conversation.forked_from && h("small", "fork", "fork"), link),
    model,
    when(conversation.updated_at),
    count(tokens(totals)),
    cost(totals),
    h("span", {}, badge(status), failures),
  ];
  return { key: id, cells };
}

/** @param {boolean} isFiltered */
function nothing(isFiltered) {
  if (isFiltered) return noMatches();
  const playground = linkButton("#/playground", "Open the playground");
  if (!may("admin")) return empty("No conversations for this key", whatIsHidden(), playground);
  return empty(
    "No conversations yet",
    "Send a request from the playground, or from a terminal:",
    code('agx ask "Why is the sky blue?" --simulate'),
    playground,
  );
}

/** @param {View} view */
export async function conversationsPage(view) {
  const q = view.query.get("q") ?? "";
  const status = view.query.get("status") ?? "";
  const wantsFailure = status === anyFailure || status === "failed";
  const form = filters("conversations", {
    q: ["Search", h("input", { type: "search", value: q, placeholder: "Search every message" })],
    status: [
      "Status",
      menu(
        [
          ["", "Any status"],
          ["completed", "Completed"],
          ["incomplete", "Incomplete"],
          ["failed", "Last call failed"],
          [anyFailure, "Any call failed"],
        ],
        status,
      ),
    ],
  });

  /** @param {string} cursor */
  async function load(cursor) {
    const picked = status === anyFailure ? [anyFailure, "true"] : ["status", status];
    /** @type {{conversations: Summary[], next?: string}} */
    const page = await get(
      api`conversations`,
      { q, [picked[0]]: picked[1], cursor, limit: String(pageSize) },
      view.signal,
    );
    return {
      rows: page.conversations.map((conversation) =>
        rowOf(conversation, { q, find: wantsFailure && !q ? "failure" : "" }),
      ),
      next: page.next,
    };
  }

  const columns = ["Opening words", "Model", "Updated", "#Tokens", "#Cost", "Status"];
  const list = await pagedList(view, {
    page: "conversations",
    cursor: "cursor",
    columns,
    load,
    nothing: nothing(Boolean(q || status)),
  });
  return [heading("Conversations", false, form), ...list];
}
