// What a run's events say of a workflow's steps, as a tree. steps.js draws it.

/** A node has the first of these states that any of its children has. */
const byUrgency = ["waiting", "running", "retrying", "sleeping", "queued", "failed", "expired", "completed"];

/** @param {RunEvent} event */
export const resultOf = (event) => event.response.messages?.[0]?.content.find((part) => part.type === "tool_result");

/** Returns the state in which an event leaves its step. @param {RunEvent} event */
function stateAfter(event) {
  const result = resultOf(event);
  if (event.reason === "expired") return "expired";
  if (result) return result.is_error ? "failed" : "completed";
  switch (event.eventName) {
    case "tool.started":
    case "team.started":
      return "running";
    case "timer.set":
      return event.step_kind === "sleep" ? "sleeping" : "retrying";
    case "run.waiting":
      return "waiting";
    default:
      return "queued";
  }
}

/** A step, a map or one of a map's items. */
export class StepNode {
  /** @type {Map<string, StepNode>} */
  children = new Map();
  /** A step's own, with any signal that came before it. @type {RunEvent[]} */
  events = [];
  /** Those of the team that it gave a task. @type {RunEvent[]} */
  inner = [];
  /**
   * Once that team is on the page, this is given its events, the live ones too.
   * @type {((event: RunEvent) => void) | undefined}
   */
  onInner;

  /** @param {string} name @param {string} kind a step's, or "map" or "item" */
  constructor(name, kind) {
    this.name = name;
    this.kind = kind;
  }

  /** @param {string} name @param {string} kind */
  child(name, kind) {
    const node = this.children.get(name) ?? new StepNode(name, kind);
    this.children.set(name, node);
    return node;
  }

  /**
   * Returns the step with a path such as receipts[3]/read, and adds what is missing.
   * @param {string} path
   * @param {string} kind
   */
  descend(path, kind) {
    const items = path.split("/");
    const name = items.pop() ?? "";
    /** @type {StepNode} */
    let node = this;
    for (const item of items) node = node.child(item.split("[")[0], "map").child(item, "item");
    return node.child(name, kind);
  }

  /** @returns {string} */
  get state() {
    const last = this.events.at(-1);
    const own = last && stateAfter(last);
    const isAroundOthers = !own || (own === "running" && this.kind === "workflow");
    if (!isAroundOthers) return own;

    const states = new Set([...this.children.values()].map((child) => child.state));
    const first = byUrgency.find((state) => states.has(state)) ?? "running";
    return own && ["failed", "expired", "completed"].includes(first) ? own : first;
  }
}

/** The steps of all the workflows that are directly in one feed: the run's own, or those that its agents call. */
export class StepTree {
  /** Each workflow, by the call that started it, or by "". @type {Map<string, StepNode>} */
  roots = new Map();
  /** The steps that are child workflows, by their ids. @type {Map<string, StepNode>} */
  workflows = new Map();
  /** The step that each team works for, by the call that started the team. @type {Map<string, StepNode>} */
  teams = new Map();
  /** The signals whose waits have not begun. @type {Map<string | undefined, RunEvent>} */
  early = new Map();

  /** @param {(root: StepNode) => void} onRoot is called when a workflow takes its first step */
  constructor(onRoot) {
    this.onRoot = onRoot;
  }

  /** Reports whether an event is a step's, or from within one. @param {RunEvent} event */
  covers = (event) => Boolean(event.step) || event.eventName === "run.signalled" || this.teams.has(event.parent ?? "");

  /** @param {RunEvent} event one that it covers */
  add(event) {
    const { parent = "", call = "", step, step_kind: kind = "" } = event;
    const starts = event.eventName === "team.started";
    const around = this.teams.get(parent);
    if (around) {
      if (starts) this.teams.set(call, around);
      if (!event.live) around.inner.push(event);
      around.onInner?.(event);
      return;
    }
    if (!step) {
      this.early.set(call, event);
      return;
    }

    const node = (this.workflows.get(parent) ?? this.root(event)).descend(step, kind);
    const signal = this.early.get(call);
    this.early.delete(call);
    if (signal) node.events.push(signal);
    node.events.push(event);
    if (starts) (kind === "workflow" ? this.workflows : this.teams).set(call, node);
  }

  /** @param {RunEvent} event */
  root({ parent = "", agent = "" }) {
    const known = this.roots.get(parent);
    if (known) return known;
    const root = new StepNode(agent, "workflow");
    this.roots.set(parent, root);
    this.onRoot(root);
    return root;
  }
}
