import { get, post, withFiles } from "./api.js";
import { code } from "./code.js";
import { action, address, badge, empty, field, h, heading, linkButton, table } from "./dom.js";
import { cost, count, when } from "./format.js";

const pageSize = 25;

/** @param {string[]} teams */
function starter(teams) {
  const team = h("select", {}, ...teams.map((name) => h("option", {}, name)));
  const prompt = h("textarea", { id: "prompt", rows: 2, placeholder: "What should the team do?" });
  const files = h("input", { id: "files", type: "file", multiple: true });
  const slot = h("div");
  const start = action("Start the run", slot, async () => {
    /** @type {Run} */
    const run = await post("runs", withFiles({ team: team.value, prompt: prompt.value }, files.files));
    location.hash = address("runs", run.id);
  }, "primary");
  return h("section", "card form", field("Prompt", prompt), h("div", "row", field("Team", team), field("Attachments", files), start), slot);
}

/** @param {View} view */
export async function runsPage({ query, signal }) {
  const before = query.get("before") ?? "";
  /** @type {[{runs: Run[]}, {teams: string[]}]} */
  const [{ runs }, { teams }] = await Promise.all([get("runs", { before, limit: String(pageSize) }, signal), get("teams", {}, signal)]);
  const rows = runs.map((run) => [
    h("a", { className: "title", href: address("runs", run.id) }, run.title || "(no text)"),
    run.team, when(run.updated_at), count(run.steps), cost(run.totals), badge(run.status),
  ]);
  const nothing = teams.length
    ? empty("No runs yet", "Write a prompt above, and watch the team work.")
    : empty("No runs yet", "Give the server a team, and start runs here:", code("agx serve --team examples/expenses/team.yaml --simulate"));
  return [
    heading("Runs"), teams.length > 0 && starter(teams),
    rows.length ? table(["Prompt", "Team", "Updated", "#Steps", "#Cost", "Status"], rows) : nothing,
    h("div", "pager", before !== "" && linkButton(address("runs"), "Newest"),
      runs.length === pageSize && linkButton(address("runs", "", { before: runs[pageSize - 1].id }), "Older")),
  ];
}
