import { h } from "../core/dom.js";
import { tokensOf } from "../core/json.js";

const longestColoured = 200_000;
const deepestIndent = 40;

/** @param {string} [piece] */
const opens = (piece) => piece === "{" || piece === "[";
/** @param {string} [piece] */
const closes = (piece) => piece === "}" || piece === "]";

/** @param {string} piece @param {string} [next] */
function colourOf(piece, next) {
  if (next === ":") return "key";
  return piece.startsWith('"') ? "string" : "literal";
}

/** Lays JSON out from its text, so that digits and key order stay as they were written. @param {string} text */
function layOut(text) {
  const tokens = tokensOf(text);
  const nodes = new DocumentFragment();
  let depth = 0;
  const newLine = () => "\n" + "  ".repeat(Math.min(depth, deepestIndent));
  for (const [i, piece] of tokens.entries()) {
    if (opens(piece)) {
      depth++;
      nodes.append(closes(tokens[i + 1]) ? piece : piece + newLine());
    } else if (closes(piece)) {
      depth--;
      nodes.append(opens(tokens[i - 1]) ? piece : newLine() + piece);
    } else if (piece === ",") {
      nodes.append("," + newLine());
    } else if (piece === ":") {
      nodes.append(": ");
    } else {
      nodes.append(h("span", colourOf(piece, tokens[i + 1]), piece));
    }
  }
  return nodes;
}

/** @param {string} text */
function isJSON(text) {
  try {
    return typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
}

/**
 * Characters that reorder text could make a person approve something other than what they read.
 * @param {string} text
 */
export const withVisibleOrder = (text) =>
  text.replace(/[\u202A-\u202E\u2066-\u2069]/g, (character) => "\\u" + character.charCodeAt(0).toString(16));

/**
 * Shows JSON formatted, and anything else as it is.
 * @param {string | object} value
 * @param {{asWritten?: boolean}} [options]
 */
export function code(value, { asWritten } = {}) {
  const text = withVisibleOrder(typeof value === "string" ? value : JSON.stringify(value, null, 2));
  const isLaidOut = !asWritten && text.length < longestColoured && isJSON(text);
  return h("pre", { tabIndex: 0 }, isLaidOut ? layOut(text) : text);
}
