import { address } from "../core/address.js";
import { hasStatus } from "../core/api.js";
import { whatIsHidden } from "../core/caller.js";
import { h, refill } from "../core/dom.js";
import { keepFresh } from "../core/live.js";
import { Table } from "./table.js";
import { empty, linkButton, note, problem } from "./widgets.js";

export const pageSize = 25;

/** Goes under an empty list, for a key that does not see everything. */
export function hiddenNote() {
  const hidden = whatIsHidden();
  return hidden && note(hidden);
}

export const noMatches = () =>
  empty(
    "Nothing matches",
    "A search needs all its words in one message. End a word with * to match its beginning.",
    hiddenNote(),
  );

/**
 * A form whose fields are the parameters of a page's address. A menu takes effect at once, and text on Enter.
 * @param {string} page
 * @param {Record<string, [label: string, control: HTMLInputElement | HTMLSelectElement]>} fields by parameter
 */
export function filters(page, fields) {
  const form = h("form", { className: "filters", role: "search" });
  for (const [name, [label, control]] of Object.entries(fields)) {
    control.id = "filter-" + name;
    control.ariaLabel = label;
    if (control instanceof HTMLSelectElement) control.onchange = () => form.requestSubmit();
    form.append(control);
  }
  if (form.querySelector("input")) form.append(h("button", { id: "filter" }, "Search"));

  form.onsubmit = (event) => {
    event.preventDefault();
    const values = Object.entries(fields).map(([name, [, control]]) => [name, control.value.trim()]);
    location.hash = address(page, "", Object.fromEntries(values));
  };
  return form;
}

/**
 * @typedef {object} List
 * @property {string} page
 * @property {string} cursor names the parameter that has the cursor of each page up to this one, with spaces between
 * @property {string[]} columns
 * @property {(cursor: string) => Promise<{rows: import("./table.js").Row[], next?: string}>} load
 * @property {HTMLElement} nothing is shown in place of no rows
 */

/** A table with a pager, which keeps itself up to date. @param {View} view @param {List} list */
export async function pagedList({ query, signal }, list) {
  const trail = (query.get(list.cursor) ?? "").split(" ").filter(Boolean);
  /** @param {string[]} cursors */
  const pageAt = (cursors) =>
    address(list.page, "", { ...Object.fromEntries(query), [list.cursor]: cursors.join(" ") });

  const table = new Table(list.page, list.columns);
  const pager = h("nav", { className: "pager", ariaLabel: "More of the list" });
  async function refresh() {
    const { rows, next } = await list.load(trail.at(-1) ?? "");
    table.show(rows);
    list.nothing.hidden = rows.length > 0;
    refill(
      pager,
      trail.length > 1 && linkButton(pageAt([]), "Newest"),
      trail.length > 0 && linkButton(pageAt(trail.slice(0, -1)), "Newer"),
      (trail.length > 0 || next) && h("span", "muted", `Page ${trail.length + 1}`),
      next && linkButton(pageAt([...trail, next]), "Older"),
    );
  }

  try {
    await refresh();
  } catch (error) {
    const isFiltersFault = hasStatus(error, 400) || hasStatus(error, 403);
    if (isFiltersFault) return [problem(error)];
    throw error;
  }
  keepFresh(signal, refresh);
  return [table.element, list.nothing, pager];
}
