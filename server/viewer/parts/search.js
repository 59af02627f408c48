import { h } from "../core/dom.js";

// The store finds the conversation, and this finds the place in it. It splits words as the store does.

const alone = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{So}`;
const word = new RegExp(String.raw`[${alone}]|[[\p{L}\p{N}\p{M}]--[${alone}]]+`, "gv");

/** @param {string} text */
const folded = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toUpperCase()
    .toLowerCase()
    .replaceAll("ς", "σ");

/** @param {string} text @returns {string[]} */
const wordsIn = (text) => folded(text).match(word) ?? [];

/** JSON's escapes would hide a letter, or join one to the next word. @param {string} [text] */
const unescaped = (text = "") => text.replace(/\\(u[0-9a-fA-F]{4}|[nrt])/g, (escape) => JSON.parse(`"${escape}"`));

/** @param {Part[]} parts @returns {string} */
const textIn = (parts) =>
  parts
    .map((part) =>
      [part.text, part.name, unescaped(part.arguments), unescaped(part.output), textIn(part.content ?? [])].join(" "),
    )
    .join(" ");

export class Search {
  /** @param {string} query */
  constructor(query) {
    this.terms = query
      .split(/\s+/)
      .flatMap((field) =>
        wordsIn(field).map((text, i, words) => ({ text, isPrefix: field.endsWith("*") && i === words.length - 1 })),
      );
  }

  /** Returns the terms that a text has. @param {string} text */
  termsIn(text) {
    const words = wordsIn(text);
    return this.terms.filter((term) =>
      words.some((found) => (term.isPrefix ? found.startsWith(term.text) : found === term.text)),
    );
  }

  /** @param {Part[]} parts */
  matches(parts) {
    return this.terms.length > 0 && this.termsIn(textIn(parts)).length === this.terms.length;
  }

  /** Wraps each of the words in an element in a mark. @param {HTMLElement} element */
  mark(element) {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    /** @type {Text[]} */
    const texts = [];
    while (walker.nextNode()) texts.push(/** @type {Text} */ (walker.currentNode));

    for (const text of texts.filter((node) => !node.parentElement?.closest("mark, header, summary"))) {
      const hits = [...text.data.matchAll(word)].filter(([found]) => this.termsIn(found).length > 0);
      for (const hit of hits.reverse()) {
        const found = text.splitText(hit.index);
        found.splitText(hit[0].length);
        found.replaceWith(h("mark", {}, hit[0]));
      }
    }
  }
}
