// The calls of a turn. The plan and the reasons behind them are fetched when someone opens the list.

import { el } from "../dom.js";
import { counted, sentence } from "../look.js";
import { asUser, call, residentPath } from "../server/api.js";
import { foldable } from "./folding.js";
import { reveal } from "./scrolling.js";

const RUN_PLAN = "run_plan";
const PLANNERS = {
  grammar: "Plan, from an exact grammar",
  apprentice: "Plan, by the apprentice",
  model: "Plan, by the model",
  local: "Plan, by the local planner",
};
const STATUSES = { ok: "Done", needs_approval: "Waits for approval", accepted: "Allowed", declined: "Denied" };
const ENDED = ["ok", "failed", "refused", "out_of_steps"];

export const statusInWords = (status) => STATUSES[status] ?? sentence(status);

const written = (tool, given) => `${tool}(${Object.entries(given).map(([key, value]) => `${key}=${JSON.stringify(value)}`).join(", ")})`;

function row(status, phases) {
  const rows = Object.entries(phases).flatMap(([term, it]) => (it ? [el("dt", {}, term), el("dd", { class: term.toLowerCase() }, foldable(it))] : []));
  return el("li", { class: status }, el("dl", {}, ...rows));
}

// The result of a call that was not made is a note for the model, so its status stands in for it.
function callRow({ tool, arguments: given, status, result, said }, run) {
  const act = written(tool, given);
  const thought = said || run?.steps.find((step) => step.tool && written(step.tool, step.input) === act)?.thought;
  return row(status, { Think: thought, Act: act, Observe: ENDED.includes(status) ? result : statusInWords(status) });
}

const stepRow = ({ thought, tool, input, observation, ok }) => row(ok ? "ok" : "failed", { Think: thought, Act: tool && written(tool, input), Observe: observation });

function body(calls, run) {
  const program = run?.plan && el("figure", {}, el("figcaption", {}, PLANNERS[run.planned_by] ?? "Plan"), el("pre", {}, run.plan));
  // A whole plan is one call in the transcript, and only its run has the steps.
  const rows = run?.steps.length && calls.some(({ tool }) => tool === RUN_PLAN) ? run.steps.map(stepRow) : calls.map((it) => callRow(it, run));
  return el("div", { class: "trace" }, program, el("ol", { "aria-label": "Steps" }, ...rows));
}

// `opened` holds the ids of the turns whose list is open, so that it stays open when the turn changes.
export function trace(name, { id, calls, run_id, run }, opened) {
  if (!calls.length) return null;
  const status = statusInWords(run?.status ?? calls.at(-1).status);
  const size = calls.every(({ tool }) => tool === RUN_PLAN) ? counted(calls.length, "plan") : counted(calls.length, "call");
  const details = el("details", {}, el("summary", { "data-key": `calls ${id}` }, `${size} · ${status}`), body(calls));
  details.open = opened.has(id);
  details.addEventListener("toggle", async () => {
    if (!details.open) return opened.delete(id);
    const byHand = !opened.has(id);
    opened.add(id);
    const whole = run_id && (await call(asUser(`${residentPath(name)}/runs/${encodeURIComponent(run_id)}`)).catch(console.debug));
    if (whole) details.lastChild.replaceWith(body(calls, whole));
    if (byHand && details.isConnected) reveal(details);
  });
  return details;
}
