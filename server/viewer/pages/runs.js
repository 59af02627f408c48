import { address } from "../core/address.js";
import { api, get, post } from "../core/api.js";
import { may } from "../core/caller.js";
import { h } from "../core/dom.js";
import { cost, count, when } from "../core/format.js";
import { code } from "../parts/code.js";
import { Composer } from "../parts/composer.js";
import { filters, hiddenNote, noMatches, pageSize, pagedList } from "../parts/listing.js";
import { empty, heading, menu, runBadge } from "../parts/widgets.js";

const statuses = ["queued", "running", "waiting", "interrupted", "completed", "stopped", "failed", "cancelled"];
const periods = /** @type {[string, string][]} */ ([
  ["", "Any time"],
  ["1", "Last 24 hours"],
  ["7", "Last 7 days"],
  ["30", "Last 30 days"],
]);

/** @param {string[]} names @returns {[string, string][]} */
const asOptions = (names) => names.map((name) => [name, name]);

/** @param {string[]} teams @param {string[]} workflows are among them @param {AbortSignal} signal */
async function starter(teams, workflows, signal) {
  const team = menu(asOptions(teams));
  const composer = new Composer({
    draft: "run",
    label: "Start the run",
    controls: [h("label", "inline", "Team", team)],
    async onSend({ text, files, key }) {
      /** @type {Run} */
      const run = await post(api`runs`, { team: team.value, prompt: text, files }, `${key}-${team.selectedIndex}`);
      if (!signal.aborted) location.hash = address("runs", run.id);
    },
  });
  const sayWhatToWrite = () => {
    composer.text.placeholder = workflows.includes(team.value)
      ? "The workflow's input: JSON, or plain text if it takes a string"
      : "What should the team do?";
  };
  if (teams.includes(composer.draft.values.team ?? "")) team.value = composer.draft.values.team ?? "";
  sayWhatToWrite();
  team.onchange = () => {
    composer.draft.write({ team: team.value });
    sayWhatToWrite();
  };
  await composer.restore();
  return composer.element;
}

/** @param {Run} run */
function rowOf(run) {
  const link = h("a", { className: "title", href: address("runs", run.id) }, run.title || "(no text)");
  return {
    key: run.id,
    cells: [link, run.team, run.owner, when(run.updated_at), count(run.steps), cost(run.totals), runBadge(run)],
  };
}

/** @param {boolean} isFiltered @param {boolean} hasTeams */
function nothing(isFiltered, hasTeams) {
  if (isFiltered) return noMatches();
  if (hasTeams) return empty("No runs yet", "Write a prompt above, and watch the team work.", hiddenNote());
  return empty(
    "No runs yet",
    "Give the server a team, and start runs here:",
    code("agx serve --team examples/expenses/team.yaml --simulate"),
    hiddenNote(),
  );
}

/** @param {View} view */
export async function runsPage(view) {
  const { query, signal } = view;
  const [q, status, team, owner, days] = ["q", "status", "team", "owner", "days"].map((name) => query.get(name) ?? "");
  /** @type {TeamList} */
  const { teams, workflows = [] } = await get(api`teams`, {}, signal);
  const form = filters("runs", {
    q: ["Search", h("input", { type: "search", value: q, placeholder: "Search prompts and answers" })],
    ...(may("admin") && {
      owner: ["Owner", h("input", { type: "search", className: "short", value: owner, placeholder: "Any owner" })],
    }),
    status: ["Status", menu([["", "Any status"], ...asOptions(statuses)], status)],
    team: ["Team", menu([["", "Any team"], ...asOptions(teams)], team)],
    days: ["Period", menu(periods, days)],
  });

  /** @param {string} before */
  async function load(before) {
    const start = new Date(Date.now() - Number(days) * 86_400_000);
    const since = days && (start.toJSON() ?? days);
    /** @type {{runs: Run[]}} */
    const { runs } = await get(
      api`runs`,
      { q, status, team, owner, since, before, limit: String(pageSize + 1) },
      signal,
    );
    const hasMore = runs.length > pageSize;
    return { rows: runs.slice(0, pageSize).map(rowOf), next: hasMore ? runs[pageSize - 1].id : undefined };
  }

  const columns = ["Prompt", "Team", "Owner", "Updated", "#Steps", "#Cost", "Status"];
  const isFiltered = Boolean(q || status || team || owner || days);
  const list = await pagedList(view, {
    page: "runs",
    cursor: "before",
    columns,
    load,
    nothing: nothing(isFiltered, teams.length > 0),
  });
  return [heading("Runs"), teams.length > 0 && may("chat") && (await starter(teams, workflows, signal)), form, ...list];
}
