/** The team of an evaluation's run, and a key in its conversation's metadata. A trial's team has the id after it. */
const evaluationTeam = "agx-eval";

/** Returns the id of the evaluation that a run carries out or is a trial of, or "". @param {Pick<Run, "id" | "team">} run */
export function evaluationOfRun({ id, team }) {
  if (team === evaluationTeam) return id;
  return team.startsWith(evaluationTeam + "-") ? team.slice(evaluationTeam.length + 1) : "";
}

/** Reports whether a conversation holds an evaluation, and so has no messages of a model's. @param {Summary} conversation */
export const holdsEvaluation = ({ metadata }) => metadata?.[evaluationTeam] === "true";

/** Does for a conversation what evaluationOfRun does for a run. @param {Conversation} conversation */
export function evaluationOfConversation(conversation) {
  if (holdsEvaluation(conversation)) return conversation.runs?.[0] ?? "";
  const { run: id = "", team = "" } = conversation.calls.at(-1) ?? {};
  return evaluationOfRun({ id, team });
}

/** A route that the server has for the viewer alone. @param {string} id */
export const viewerEvaluation = (id) => "viewer/evaluations/" + encodeURIComponent(id);
