const token = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s{}[\],:"]+/g;

/** Splits valid JSON into its strings, marks and other values. @param {string} text @returns {string[]} */
export const tokensOf = (text) => text.match(token) ?? [];

/** @param {string} _ @param {Json} value @param {{source?: string}} context */
function keepDigits(_, value, { source = "" } = {}) {
  if (typeof value !== "number" || String(value) === source) return value;
  const wouldChange = /[1-9]\d{15}/.test(source.replace(".", "")) || /e[+-]?\d{3}/i.test(source);
  return wouldChange ? (JSON.rawJSON?.(source) ?? value) : value;
}

/** Reads JSON, and keeps the digits of numbers that a double would round. @param {string} text */
export const parse = (text) =>
  /[\d.]{16}|\d[eE][+-]?\d{3}/.test(text) ? JSON.parse(text, keepDigits) : JSON.parse(text);

/** @param {Json | undefined} value @returns {value is JsonObject} */
export const isObject = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !JSON.isRawJSON?.(value);

/** Returns the first key that an object has twice. @param {string} text valid JSON */
function repeatedKey(text) {
  const tokens = tokensOf(text);
  /** @type {Set<string>[]} */
  const open = [];
  for (const [i, piece] of tokens.entries()) {
    if (piece === "{") open.push(new Set());
    if (piece === "}") open.pop();
    if (tokens[i + 1] !== ":") continue;

    const key = JSON.parse(piece);
    const keys = open[open.length - 1];
    if (keys.has(key)) return piece;
    keys.add(key);
  }
  return undefined;
}

/**
 * Reads JSON that a person typed. A repeated key is refused, since one of its values would be lost.
 * @param {string} label names the field in an error
 * @param {string} text
 * @returns {Json}
 */
export function parseTyped(label, text) {
  let value;
  try {
    value = parse(text);
  } catch (cause) {
    throw new Error(`${label}: that is not valid JSON. ${cause instanceof Error ? cause.message : ""}`, { cause });
  }
  const repeated = repeatedKey(text);
  if (repeated) throw new Error(`${label}: the key ${repeated} is there twice. Keep one.`);
  return value;
}

/** @param {string} label @param {string} text */
export function parseTypedObject(label, text) {
  const value = parseTyped(label, text);
  if (!isObject(value)) throw new Error(`${label}: write a JSON object, in braces.`);
  return value;
}
