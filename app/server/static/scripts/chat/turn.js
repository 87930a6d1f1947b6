// One turn of the transcript: the user's message, and the reply with its calls and buttons.

import { el } from "../dom.js";
import { capital, residentColour } from "../look.js";
import { dateAndTime, stamp } from "../time.js";
import { approval, rating } from "./choices.js";
import { foldable } from "./folding.js";
import { statusInWords, trace } from "./trace.js";

export const PERSON = "a person";

const ROUTES = { SELF: "Answered from its own state, with no tool", WORLD: "Sent to the agent graph" };
const DECIDED = ["accepted", "declined", "lapsed"];
// What a transcript holds in place of words that were forgotten, as in planning/recording.py and base/transcript.py.
const ASKED_TO_FORGET = "(a request to forget something)";
const ANSWERED_IT = "(an answer to it)";
const REMOVED = "(removed, as it may have held something that was to be forgotten)";

export const waits = ({ run }) => run?.status === "needs_approval";
export const isUnderWay = ({ run }) => run?.status === "running";

// A colleague's turn repeats the message that was passed to it.
export function wasPassedOn(turn, before) {
  const last = before?.calls.at(-1);
  return last?.tool === "hand_off" && last.status === "ok" && before.message === turn.message && turn.speaker !== PERSON;
}

const aside = (text) => el("p", { class: "aside" }, text);

export const speakerName = (name) => el("b", { class: "speaker", "--colour": residentColour(name) }, name === PERSON ? capital(name) : name);

export function ownMessage(text) {
  const shown = text === ASKED_TO_FORGET ? aside("You asked to forget something. Your words are not kept.") : text === REMOVED ? aside(text) : foldable(text);
  return el("article", { class: "turn mine" }, shown);
}

function words(turn, unfolded) {
  const { reply, run, speaker } = turn;
  // A model may word the request as it likes, so the call itself always stands above the buttons.
  if (waits(turn)) {
    const rest = reply.replace(run.outcome, "").trim();
    return [rest && foldable(rest, unfolded), el("div", { class: "request" }, foldable(run.outcome))];
  }
  if (reply === ANSWERED_IT) return [foldable(run?.outcome || (run?.status === "done" ? "It is forgotten." : "Not all of it was done."))];
  if (reply === REMOVED) return [aside(reply)];
  if (reply) return [foldable(reply, unfolded)];
  if (speaker === PERSON) return [aside("A person will answer here.")];
  return [isUnderWay(turn) ? el("p") : aside(run?.outcome || "There was no reply.")];
}

function buttons(name, turn) {
  const { run, run_id, calls } = turn;
  if (waits(turn)) return approval(name, run_id, run.step);
  if (DECIDED.includes(calls.at(-1)?.status)) return el("span", { class: "choice" }, statusInWords(calls.at(-1).status));
  return calls.length > 0 && run?.step > 0 && !isUnderWay(turn) && rating(name, run_id, run.rating);
}

function answer(name, turn, { opened, unfolded }) {
  const { id, kind, at, route, speaker, calls } = turn;
  const routed = el("span", { class: `chip ${route.toLowerCase()}-route`, title: ROUTES[route] }, route);
  const labels = kind === "delivery" ? [el("span", { class: "chip" }, "Inbox"), stamp(at, dateAndTime)] : [routed];
  const tools = [...new Set(calls.map(({ tool }) => tool))].map((tool) => el("code", {}, tool));
  const node = el(
    "article",
    { class: kind === "delivery" ? "turn mail" : "turn" },
    speaker && (speaker !== PERSON || turn.reply) && speakerName(speaker),
    ...words(turn, unfolded.has(id)),
    speaker !== PERSON && el("footer", {}, ...labels, ...tools, buttons(name, turn)),
    trace(name, turn, opened),
  );
  node.ariaBusy = isUnderWay(turn) || null;
  return node;
}

// `view` has the sets of the turns whose calls are `opened`, and whose long reply is `unfolded`.
export const exchange = (name, turn, view) => el("div", { class: "exchange" }, turn.message && ownMessage(turn.message), answer(name, turn, view));
