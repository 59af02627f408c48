import { h } from "../core/dom.js";
import { action, button } from "./action.js";
import { caution, checkField, field, menu, note } from "./widgets.js";

/**
 * Some controls of a form, and the keys of the request's body that they stand for.
 * @typedef {{content: Child[], read: () => JsonObject}} Fields
 */

const scopeMeanings = {
  call: "send requests and start runs",
  approve: "decide on calls that wait",
  chat: "only talk to teams, as an end user",
  mint: "make short-lived keys for users",
  admin: "everything, on every owner's data",
};

/** @param {string} text @param {string} separator */
const piecesOf = (text, separator) =>
  text
    .split(separator)
    .map((piece) => piece.trim())
    .filter(Boolean);

/** Writes a time as a field of the type datetime-local takes it. @param {string} time */
function localTime(time) {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/**
 * What can be changed in a key. Only the fields that were edited are read, so that another admin's change to the
 * others stays. One that was emptied is read as null, which removes its limit.
 * @param {ApiKey} [key] is left out for a new one
 * @returns {Fields}
 */
export function limitFields(key) {
  /** @type {(() => JsonObject)[]} */
  const readers = [];
  /**
   * @param {string} label
   * @param {keyof ApiKey} name
   * @param {HTMLInputElement | HTMLSelectElement} control
   * @param {(text: string) => Json} [parse]
   */
  function limit(label, name, control, parse = (text) => text) {
    control.name = name;
    const before = control.value;
    readers.push(() => {
      if (control.value === before) return {};
      const text = control.value.trim();
      return { [name]: text ? parse(text) : null };
    });
    return field(label, control);
  }

  const text = (value = "", placeholder = "") => h("input", { value, placeholder, autocomplete: "off" });
  const list = (/** @type {string} */ typed) => piecesOf(typed, ",");
  const cap = h("input", { type: "number", min: "0", step: "any", value: String(key?.cap_usd ?? "") });
  const rate = h("input", { type: "number", min: "1", value: String(key?.per_minute ?? "") });
  const expiry = h("input", { type: "datetime-local", value: key?.expires_at ? localTime(key.expires_at) : "" });
  /** @type {[string, string][]} */
  const periods = [
    ["", "Never"],
    ["day", "Each day"],
    ["month", "Each month"],
  ];
  const content = [
    h(
      "div",
      "row",
      limit("Name", "name", text(key?.name)),
      limit("Models, with commas", "models", text(key?.models?.join(", "), "All, or as in claude-*"), list),
      limit("Teams, with commas", "teams", text(key?.teams?.join(", "), "All"), list),
    ),
    h(
      "div",
      "row",
      limit("Cap in dollars", "cap_usd", cap),
      limit("The cap resets", "cap_period", menu(periods, key?.cap_period)),
      limit("Requests a minute", "per_minute", rate, Number),
      limit("Expires", "expires_at", expiry, (typed) => new Date(typed).toISOString()),
    ),
    note("An empty field sets no limit."),
  ];
  return { content, read: () => Object.assign({}, ...readers.map((read) => read())) };
}

/** @param {string} line */
function readValue(line) {
  const at = line.indexOf("=");
  if (at < 1) throw new Error(`Fixed values: write "${line}" as name=value.`);
  return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
}

/**
 * What is chosen once, when a key is made.
 * @param {boolean} mustBeAdmin
 * @returns {Fields}
 */
export function newKeyFields(mustBeAdmin) {
  const owner = h("input", { name: "owner", value: "default", required: true, autocomplete: "off" });
  const values = h("textarea", { name: "values", className: "mono", rows: 2 });
  const scopes = h("fieldset", "scopes", h("legend", {}, "Scopes"));
  for (const [value, meaning] of Object.entries(scopeMeanings)) {
    const checked = value === (mustBeAdmin ? "admin" : "call");
    const box = h("input", { type: "checkbox", value, checked, disabled: mustBeAdmin });
    scopes.append(checkField(`${value}: ${meaning}`, box));
  }

  function read() {
    const chosen = [...scopes.querySelectorAll("input")].filter((box) => box.checked).map((box) => box.value);
    if (chosen.length === 0) throw new Error("Choose at least one scope.");
    const fixed = Object.fromEntries(piecesOf(values.value, "\n").map(readValue));
    return { owner: owner.value.trim(), scopes: chosen, values: fixed };
  }
  const content = [
    field("Owner, whose data it sees", owner),
    scopes,
    field("Fixed values for its runs, one name=value a line", values),
    note("The owner, the scopes and the values cannot be changed later."),
  ];
  return { content, read };
}

/**
 * A form that stays open, with the reason, if saving fails.
 * @param {object} options
 * @param {string} options.title
 * @param {string | false} options.warning
 * @param {Fields[]} options.fields
 * @param {string} options.accept
 * @param {(body: JsonObject) => Promise<void>} options.save
 * @param {() => void} options.cancel
 */
export function keyForm({ title, warning, fields, accept, save, cancel }) {
  const slot = h("div");
  async function submit() {
    const isValid = form.reportValidity();
    if (isValid) await save(Object.assign({}, ...fields.map(({ read }) => read())));
  }
  const accepts = action(accept, slot, submit, "primary");
  accepts.type = "submit"; // Enter in a field presses it

  const form = h(
    "form",
    { className: "card form", ariaLabel: title },
    h("h2", {}, title),
    warning && caution(warning),
    ...fields.flatMap(({ content }) => content),
    h("div", "row", accepts, button("Cancel", cancel)),
    slot,
  );
  form.onsubmit = (event) => event.preventDefault();
  return form;
}
