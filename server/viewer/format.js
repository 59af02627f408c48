/** @param {number} n */
export const count = (n) => n.toLocaleString("en-US");

/** Always shows the cents, and up to three significant digits of less than a dollar. @param {number} usd */
export const dollars = (usd) =>
  "$" + (usd < 1 ? Number(usd.toPrecision(3)) : usd).toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: usd < 1 ? 12 : 2 });

/** @param {Usage} u */
export const promptTokens = (u) => u.input_tokens + u.cache_creation_input_tokens + u.cache_read_input_tokens;

/** @param {Usage} u */
export const tokens = (u) => promptTokens(u) + u.output_tokens;

/** @param {Pick<Totals, "usd" | "simulated_usd" | "unpriced">} t */
export function cost(t) {
  if (t.simulated_usd && !t.usd) return `${dollars(t.simulated_usd)} simulated`;
  if (t.unpriced) return t.usd ? `${dollars(t.usd)} + ${t.unpriced} unpriced` : "unknown";
  return dollars(t.usd);
}

/** @param {Totals[]} list @returns {Totals} */
export function sum(list) {
  const total = {
    calls: 0, failed: 0, unpriced: 0, simulated: 0, usd: 0, simulated_usd: 0,
    input_tokens: 0, cache_creation_input_tokens: 0, cache_read_input_tokens: 0, output_tokens: 0,
  };
  for (const key of /** @type {(keyof Totals)[]} */ (Object.keys(total))) total[key] = list.reduce((n, t) => n + (t[key] ?? 0), 0);
  return total;
}

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 90_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 5_400_000 ? `${Math.round(ms / 60_000)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

const dates = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

/** @param {string} time */
export const when = (time) => dates.format(new Date(time));

/** @param {Fault} fault */
export const describe = (fault) => [fault.provider, fault.kind.replaceAll("_", " "), fault.path, fault.message].filter(Boolean).join(": ");

/** @param {Message} [message] */
export const textOf = (message) => (message?.content ?? []).map((p) => (p.type === "text" || p.type === "json" ? p.text : "")).join("");
