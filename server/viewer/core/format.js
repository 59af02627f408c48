/** @param {number} n */
export const count = (n) => n.toLocaleString("en-US");

/** @param {number} n @param {string} noun takes an s in the plural */
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** Only all and none are 100% and 0%. @param {number} share from 0 to 1 */
export function percent(share) {
  const shown = share > 1e-9 && share < 1 - 1e-9 ? Math.min(Math.max(share, 0.001), 0.999) : share;
  return `${Number((100 * shown).toFixed(1))}%`;
}

/** Always shows the cents, and up to three significant digits of less than a dollar. @param {number} usd */
export function dollars(usd) {
  const rounded = usd < 1 ? Number(usd.toPrecision(3)) : usd;
  return "$" + rounded.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: usd < 1 ? 12 : 2 });
}

/** @param {Usage} usage */
export const promptTokens = (usage) =>
  usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens;

/** @param {Usage} usage */
export const tokens = (usage) => promptTokens(usage) + usage.output_tokens;

/**
 * Simulated cost is given only where no real call was made.
 * @param {Pick<Totals, "usd" | "simulated_usd" | "unpriced">} totals
 */
export function cost({ usd, simulated_usd: simulated, unpriced }) {
  if (unpriced) return usd ? `${dollars(usd)} + ${count(unpriced)} unpriced` : "unknown";
  if (simulated && !usd) return `${dollars(simulated)} simulated`;
  return dollars(usd);
}

/** @param {Totals[]} list @returns {Totals} */
export function sum(list) {
  const total = {
    calls: 0,
    failed: 0,
    unpriced: 0,
    simulated: 0,
    usd: 0,
    simulated_usd: 0,
    input_tokens: 0,
    cache_creation_input_tokens: 0,
    cache_read_input_tokens: 0,
    output_tokens: 0,
  };
  for (const key of /** @type {(keyof Totals)[]} */ (Object.keys(total))) {
    for (const totals of list) total[key] += totals[key] ?? 0;
  }
  return total;
}

/** @param {number} ms */
export function duration(ms) {
  const [second, minute, hour] = [1000, 60_000, 3_600_000];
  if (ms < second) return `${Math.round(ms)} ms`;
  if (ms < 90 * second) return `${(ms / second).toFixed(1)} s`;
  if (ms < 90 * minute) return `${Math.round(ms / minute)} min`;
  return `${(ms / hour).toFixed(1)} h`;
}

/** @param {number} bytes */
export const size = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} time */
export const when = (time) => dates.format(new Date(time));

/** Joins the facts that there are. @param {...(string | false | undefined)} list */
export const facts = (...list) => list.filter(Boolean).join(" · ");

/** Makes one of the API's messages a sentence. A first word that may be a name keeps its case. @param {string} text */
export function sentence(text) {
  const capitalised = text.replace(
    /^(the|an?|it|its|this|that|there|no|only|another|expected|give|send) /,
    (word) => word[0].toUpperCase() + word.slice(1),
  );
  return /[.!?]$/.test(capitalised) ? capitalised : capitalised + ".";
}

/** @param {Part[]} [parts] */
export const textOf = (parts = []) =>
  parts
    .filter((part) => part.type === "text" || part.type === "json")
    .map((part) => part.text)
    .join("");
