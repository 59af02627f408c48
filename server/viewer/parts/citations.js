import { h } from "../core/dom.js";
import { link } from "./widgets.js";

/** @typedef {{label: string, url: string, quotes: Set<string>}} Source */

/** @param {Json | undefined} value */
const asText = (value) => (typeof value === "string" ? value : "");

/** Each provider has its own shape. @param {Citation | string} given */
function read(given) {
  /** @type {Citation} */
  const citation = typeof given === "string" ? { url: given } : (given?.url_citation ?? given ?? {});
  const url = asText(citation.url ?? citation.source);
  const title = asText(citation.title ?? citation.document_title ?? citation.filename ?? citation.file_id);
  const name = title || url || `Document ${(citation.document_index ?? 0) + 1}`;
  const page = citation.start_page_number ? `, page ${citation.start_page_number}` : "";
  return { label: name + page, url, quote: asText(citation.cited_text).trim() };
}

/** @param {Part} part */
export const citationsOf = (part) => (Array.isArray(part.citations) ? part.citations : []);

/** The sources of a reply, numbered in the order in which it cites them. */
export class Sources {
  /** @type {Source[]} */
  list = [];

  /** Adds a part's sources, and returns their numbers. @param {Part} part */
  add(part) {
    const numbers = new Set();
    for (const { label, url, quote } of citationsOf(part).map(read)) {
      const known = this.list.find((source) => source.label === label && source.url === url);
      const source = known ?? { label, url, quotes: new Set() };
      if (!known) this.list.push(source);
      if (quote) source.quotes.add(quote);
      numbers.add(this.list.indexOf(source) + 1);
    }
    return [...numbers];
  }

  draw() {
    if (this.list.length === 0) return undefined;
    const items = this.list.map(({ label, url, quotes }) =>
      h("li", {}, link(url, label), ...[...quotes].map((quote) => h("q", {}, quote))),
    );
    return h("div", "sources", h("h3", {}, "Sources"), h("ol", {}, ...items));
  }
}
