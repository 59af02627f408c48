import { h } from "./dom.js";

const token = /"(?:[^"\\]|\\.)*"|[{}[\],:]|[^\s{}[\],:"]+/g;

/** Lays JSON out from its text, so that digits and key order stay as they were written. @param {string} text */
function layOut(text) {
  const tokens = text.match(token) ?? [];
  const nodes = new DocumentFragment();
  let depth = 0;
  const newLine = () => "\n" + "  ".repeat(Math.min(depth, 40));
  tokens.forEach((piece, i) => {
    if ("{[".includes(piece)) nodes.append("}]".includes(tokens[i + 1]) ? piece : (depth++, piece + newLine()));
    else if ("}]".includes(piece)) nodes.append("{[".includes(tokens[i - 1]) ? piece : (depth--, newLine() + piece));
    else if (piece === "," || piece === ":") nodes.append(piece === "," ? "," + newLine() : ": ");
    else nodes.append(h("span", tokens[i + 1] === ":" ? "key" : piece.startsWith('"') ? "string" : "literal", piece));
  });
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

/** Shows JSON formatted, and anything else as it is. @param {string | object} value */
export function code(value) {
  const raw = typeof value === "string" ? value : JSON.stringify(value);
  // Characters that reorder text could make a person approve something other than what they read.
  const text = raw.replace(/[\u202A-\u202E\u2066-\u2069]/g, (c) => "\\u" + c.charCodeAt(0).toString(16));
  return h("pre", { tabIndex: 0 }, text.length < 200_000 && isJSON(text) ? layOut(text) : text);
}
