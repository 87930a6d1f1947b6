// A talk in a dialog, where every line has its speaker's name.

import { speakerName } from "../chat/turn.js";
import { el, redrawRows } from "../dom.js";

const NEAR = 24;

export const line = ({ speaker, text, mine }, ...more) =>
  el("article", { class: mine ? "turn mine" : "turn" }, speakerName(speaker), el("p", {}, text), ...more);

export const lineRows = (lines) => lines.map((it) => [it, () => line(it)]);

export const note = (text, kind = "empty") => [text, () => el("p", { class: kind }, text)];

// New lines are followed only while the reader is at the end.
export function drawLines(node, rows) {
  const follows = node.scrollHeight - node.scrollTop - node.clientHeight < NEAR;
  redrawRows(node, rows);
  if (follows) node.scrollTop = node.scrollHeight;
}
