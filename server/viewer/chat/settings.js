import { h } from "../core/dom.js";
import { Draft } from "../core/draft.js";
import { facts } from "../core/format.js";
import { field, menu } from "../parts/widgets.js";

/** @typedef {"text" | "image" | "embedding" | "transcription"} Task a type of request */
/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */
/**
 * @typedef {{name: string, label: string, control: Control, task?: Task, isFolded?: boolean}} Setting for one task, or
 *   all
 */

const efforts = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

/** @type {[Task, string][]} */
const tasks = [
  ["text", "Chat"],
  ["image", "Make or edit an image"],
  ["embedding", "Embed text"],
  ["transcription", "Transcribe audio"],
];

/** @param {string} [type] of a call @returns {Task} */
export const taskOf = (type) => tasks.find(([task]) => task === type)?.[0] ?? "text";

/** @param {string} placeholder */
const line = (placeholder) => h("input", { placeholder, autocomplete: "off", spellcheck: false });

/** A number's field would hide what it could not read, and so send nothing in its place. */
const number = () => h("input", { placeholder: "Default", inputMode: "decimal", autocomplete: "off" });

/** @param {string} placeholder */
const json = (placeholder) => h("textarea", { className: "mono", rows: 5, placeholder, spellcheck: false });

/** @param {Task} task @param {string} placeholder */
function modelInput(task, placeholder) {
  const input = line(placeholder);
  input.setAttribute("list", "models-" + task);
  return input;
}

/** @param {Task} task */
export const modelName = (task) => (task === "text" ? "model" : `${task}-model`);

/** @returns {Setting[]} */
const modelSettings = () => [
  { name: "task", label: "Task", control: menu(tasks) },
  ...tasks.map(([task]) => ({
    name: modelName(task),
    label: "Model",
    control: modelInput(task, "name, or provider:name"),
    task,
  })),
  { name: "second", label: "Second model, to compare", control: modelInput("text", "None"), task: "text" },
  { name: "system", label: "System prompt", control: h("textarea", { rows: 2, placeholder: "None" }), task: "text" },
  { name: "temperature", label: "Temperature", control: number(), task: "text" },
  { name: "maxTokens", label: "Max tokens", control: number(), task: "text" },
  {
    name: "effort",
    label: "Reasoning",
    control: menu([["", "Default"], ...efforts.map((effort) => /** @type {[string, string]} */ ([effort, effort]))]),
    task: "text",
  },
  { name: "size", label: "Size", control: line("Default, or 1024x1024"), task: "image" },
  { name: "n", label: "How many", control: number(), task: "image" },
  { name: "dimensions", label: "Dimensions", control: number(), task: "embedding" },
  { name: "language", label: "Language", control: line("Detected, or a code such as en"), task: "transcription" },
  { name: "hint", label: "Words that guide the spelling", control: line("None"), task: "transcription" },
  {
    name: "schema",
    label: "JSON Schema of the reply",
    control: json('{"type": "object", "properties": {…}}'),
    task: "text",
    isFolded: true,
  },
  {
    name: "tools",
    label: "Tools",
    control: json('[{"name": "weather", "description": "…", "parameters": {…}}]'),
    task: "text",
    isFolded: true,
  },
  {
    name: "more",
    label: "More keys of the request",
    control: json('{"topP": 0.9, "fallback": ["claude-haiku-5-5"]}'),
    isFolded: true,
  },
];

/** Who is talked to, and how. What is typed here is kept for each chat. */
export class Settings {
  summary = h("summary");
  systemNote = h(
    "small",
    { className: "muted", hidden: true },
    "The earlier system prompt stays in this chat. To replace it, begin a new chat.",
  );
  /** The listener is told of each change. */
  onChange = () => {};
  /** What answers if no model is named. */
  lastModel = "";

  /**
   * @param {string} draft names the place where they are kept
   * @param {Record<string, string | undefined>} initial stand where that has none
   * @param {{models: Model[], teams: string[], usualModel: string}} offered
   */
  constructor(draft, initial, { models, teams, usualModel }) {
    this.draft = new Draft(draft);
    const open = models.filter((model) => !model.closes);
    const namesFor = (/** @type {Task} */ task) =>
      open.filter((model) => model.type === task).map((model) => model.name);
    const defaults = Object.fromEntries(tasks.map(([task]) => [modelName(task), namesFor(task)[0]]));
    /** @type {Record<string, string | undefined>} */
    const values = { ...defaults, ...(usualModel && { model: usualModel }), ...initial, ...this.draft.values };

    /** @type {[string, string][]} */
    const partners = [
      ["", "A model"],
      ...teams.map((team) => /** @type {[string, string]} */ ([team, `The team ${team}`])),
    ];
    /** @type {Setting[]} */
    this.list = [{ name: "team", label: "Talk to", control: menu(partners, values.team ?? "") }, ...modelSettings()];
    this.rows = new Map(this.list.map((setting) => [setting, this.drawSetting(setting, values[setting.name])]));
    const lists = tasks.map(([task]) =>
      h("datalist", { id: "models-" + task }, ...namesFor(task).map((value) => h("option", { value }))),
    );

    this.rows.get(this.setting("system"))?.append(this.systemNote);
    this.body = h("div", "row", ...this.rows.values(), ...lists);
    this.element = h(
      "details",
      { className: "card settings", open: matchMedia("(width > 900px)").matches },
      this.summary,
      this.body,
    );
    this.arrange();
  }

  /** @param {Setting} setting @param {string | undefined} value */
  drawSetting({ name, label, control, isFolded }, value) {
    control.id = name;
    if (value !== undefined) control.value = value;
    control.oninput = () => this.set(name, control.value);
    if (!isFolded) return field(label, control);
    control.ariaLabel = label;
    return h("details", { open: Boolean(value) }, h("summary", {}, label), control);
  }

  /** @param {string} name */
  setting(name) {
    return /** @type {Setting} */ (this.list.find((setting) => setting.name === name));
  }

  /** @param {string} name */
  get = (name) => this.setting(name).control.value.trim().toWellFormed();

  /** @param {string} name */
  label = (name) => this.setting(name).label;

  get task() {
    return taskOf(this.get("task"));
  }

  /** @param {string} name @param {string} value */
  set(name, value) {
    const { control } = this.setting(name);
    if (control.value !== value) control.value = value;
    this.draft.write({ [name]: value });
    this.arrange();
    this.onChange();
  }

  get values() {
    return Object.fromEntries(this.list.map(({ name, control }) => [name, control.value]));
  }

  /** Keeps all as it now stands under another name, for a chat that has got its id. @param {string} draft */
  keepAs(draft) {
    this.draft.copyTo(draft);
    this.draft.write(this.values);
  }

  /** Has the next new chat begin as this one now stands. @param {string} draft */
  passOnTo(draft) {
    new Draft(draft).write({ ...this.values, model: this.get("model") || this.lastModel || undefined });
  }

  /**
   * With no model named, the server goes back to the provider and the address that last answered.
   * @param {string} model
   */
  showLastModel(model) {
    this.lastModel = model;
    /** @type {HTMLInputElement} */ (this.setting("model").control).placeholder = model
      ? `${model}, as before`
      : "name, or provider:name";
    this.arrange();
  }

  /** Shows the fields that apply. */
  arrange() {
    const team = this.get("team");
    for (const [{ name, task, control }, row] of this.rows) {
      const isOnlyChoice = control instanceof HTMLSelectElement && control.length === 1;
      row.hidden = name === "team" ? isOnlyChoice : team !== "" || (task !== undefined && task !== this.task);
    }
    const second = this.task === "text" && this.get("second");
    this.summary.textContent = facts(
      "Settings",
      ...(team ? [team] : [this.get(modelName(this.task)) || this.lastModel, second]),
    );
  }
}
