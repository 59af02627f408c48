import { api, get, post } from "../core/api.js";
import { caller, may } from "../core/caller.js";
import { fill, h } from "../core/dom.js";
import { count, dollars, facts, when } from "../core/format.js";
import { setApiKey } from "../core/key.js";
import { keepFresh } from "../core/live.js";
import { action, button, confirmed, copyButton, dialog } from "../parts/action.js";
import { code } from "../parts/code.js";
import { keyForm, limitFields, newKeyFields } from "../parts/key_form.js";
import { Table } from "../parts/table.js";
import { badge, caution, empty, heading, note } from "../parts/widgets.js";

/** The list reads every key's spend. */
const refreshEvery = 5000;

/** Only the caller on a server that has never had a key has no owner. */
const isLocalUser = () => caller.owner === "";

/** @param {ApiKey} key */
const nameOf = (key) => key.name || key.id;

/** @param {...Child} lines */
const stack = (...lines) => h("div", "key-facts", ...lines.map((line) => line && h("div", {}, line)));

/** @param {ApiKey} key */
function identity(key) {
  const title = h("span", "title", nameOf(key), key.id === caller.key && " (yours)");
  return stack(title, facts(key.name && key.id, `owner ${key.owner}`, key.scopes.join(", ")));
}

/** @param {ApiKey} key */
const limits = ({ models, teams, per_minute: rate, values }) =>
  stack(
    models && `Models: ${models.join(", ")}`,
    teams && `Teams: ${teams.join(", ")}`,
    rate !== undefined && `${count(rate)} requests a minute`,
    ...Object.entries(values ?? {}).map(([name, value]) => `${name}=${value}`),
  );

/** @param {ApiKey} key */
function spend(key) {
  if (!key.cap_usd) return "No cap";
  const spent = key.spent_usd ?? 0;
  return stack(
    `${dollars(spent)} of ${dollars(key.cap_usd)} ${key.cap_period ? `a ${key.cap_period}` : "in all"}`,
    h("progress", { value: spent, max: key.cap_usd, ariaLabel: `The spent share of the cap of ${nameOf(key)}` }),
    key.cap_resets_at && !key.revoked_at && `Resets ${when(key.cap_resets_at)}`,
  );
}

/** @param {ApiKey} key */
function state(key) {
  if (key.revoked_at) return stack(badge("revoked"), when(key.revoked_at));
  if (key.expires_at && Date.parse(key.expires_at) <= Date.now()) return stack(badge("expired"), when(key.expires_at));
  const isSpent = key.cap_usd !== undefined && (key.spent_usd ?? 0) >= key.cap_usd;
  return stack(badge(isSpent ? "spent" : "active"), key.expires_at ? `Expires ${when(key.expires_at)}` : "No expiry");
}

/** @param {string} secret @param {boolean} isFirst */
const showSecret = (secret, isFirst) =>
  dialog(
    "Copy the key now",
    [
      note("It is not stored, and cannot be shown again."),
      h(
        "div",
        "row",
        copyButton(() => secret, "Copy the key"),
      ),
      code(secret),
      isFirst && caution("The server now needs a key. This tab is signed in with this one, until you close it."),
    ],
    { decline: "Done" },
  );

class KeysPage {
  table = new Table("API keys", ["Key", "Limits", "Spend", "State", "Actions"]);
  nothing = empty("No keys yet", "A key lets a program or a person in, within the limits that you give it.");
  /** It holds the form that is open. */
  editor = h("div");
  slot = h("div");
  newButton = button("New key", () => this.openNew(), "primary");
  /** A row's buttons outlast a refresh, so they look their key up here. @type {Map<string, ApiKey>} */
  keys = new Map();

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.signal = signal;
  }

  async refresh() {
    /** @type {{keys: ApiKey[]}} */
    const { keys } = await get(api`keys`, {}, this.signal);
    this.keys = new Map(keys.map((key) => [key.id, key]));
    this.draw();
  }

  /** Draws a key that the server has just returned. @param {ApiKey} key */
  show(key) {
    this.keys.set(key.id, key);
    this.draw();
  }

  draw() {
    const newestFirst = [...this.keys.values()].reverse();
    this.nothing.hidden = newestFirst.length > 0;
    this.table.show(
      newestFirst.map((key) => ({
        key: key.id,
        cells: [identity(key), limits(key), spend(key), state(key), !key.revoked_at && this.buttons(key)],
      })),
    );
  }

  /** @param {ApiKey} key */
  buttons(key) {
    const edit = button("Edit", () => this.openEdit(this.keys.get(key.id) ?? key));
    edit.id = `edit-${key.id}`;
    edit.ariaLabel = `Edit ${nameOf(key)}`;
    const revoke = action("Revoke", this.slot, () => this.revoke(key), "danger");
    revoke.ariaLabel = `Revoke ${nameOf(key)}`;
    return h("div", "row", edit, revoke);
  }

  /** @param {HTMLFormElement} form */
  open(form) {
    fill(this.editor, form);
    form.querySelector("input")?.focus();
  }

  /** Closes the form, and takes the keyboard back to the button that opened it. @param {ApiKey} [edited] */
  close(edited) {
    fill(this.editor);
    const opener = edited && document.getElementById(`edit-${edited.id}`);
    (opener ?? this.newButton).focus();
  }

  openNew() {
    const isFirst = isLocalUser();
    const fields = [limitFields(), newKeyFields(isFirst)];
    const warning =
      isFirst &&
      "From the first key on, everyone who uses this server needs one: you, and programs on this machine too. " +
        "So the first is an admin's, and this tab signs in with it.";
    const save = (/** @type {JsonObject} */ body) => this.create(body, isFirst);
    this.open(keyForm({ title: "New key", warning, fields, accept: "Create", save, cancel: () => this.close() }));
  }

  /** @param {JsonObject} body @param {boolean} isFirst */
  async create(body, isFirst) {
    /** @type {ApiKey & {secret: string}} */
    const { secret, ...key } = await post(api`keys`, body);
    if (isFirst) setApiKey(secret);
    this.show(key);
    this.close();
    await showSecret(secret, isFirst);
    if (isFirst) location.reload(); // the caller is another now
  }

  /** @param {ApiKey} key */
  openEdit(key) {
    const warning = key.id === caller.key && "You are signed in with this key, so its limits hold for you.";
    const cancel = () => this.close(key);
    const save = async (/** @type {JsonObject} */ body) => {
      this.show(await post(api`keys/${key.id}`, body));
      this.close(key);
    };
    const title = `Edit ${nameOf(key)}`;
    this.open(keyForm({ title, warning, fields: [limitFields(key)], accept: "Save", save, cancel }));
  }

  /** @param {ApiKey} key */
  async revoke(key) {
    const consequence = [
      "Its next request is refused, and its runs fail at their next call to a model. This cannot be undone.",
      key.scopes.some((scope) => scope === "mint" || scope === "admin") && "Any keys that it minted end with it.",
      key.id === caller.key && "You are signed in with it, and will need another to come back.",
    ];
    const isWanted = await confirmed(`Revoke ${nameOf(key)}?`, consequence.filter(Boolean).join(" "), "Revoke it");
    if (isWanted) this.show(await post(api`keys/${key.id}/revoke`));
  }
}

/** @param {View} view */
export async function keysPage({ signal }) {
  if (!may("admin")) {
    return [heading("Keys"), empty("Your key cannot manage keys", "That needs the scope admin.")];
  }
  const page = new KeysPage(signal);
  await page.refresh();
  keepFresh(signal, () => page.refresh(), refreshEvery);
  return [
    heading("Keys", "Caps reset by the calendar in UTC. Times are shown in your own zone.", page.newButton),
    page.editor,
    page.slot,
    h("div", "keys", page.table.element),
    page.nothing,
  ];
}
