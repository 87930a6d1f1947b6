// The selected resident's projects, and its diary of the last week.

import { byId, el, empty, redraw, redrawRows, write } from "../dom.js";
import { capital, meter } from "../look.js";
import { call, residentPath } from "../server/api.js";
import { dated, stamp } from "../time.js";

const project = ({ name, progress, done }) => meter(capital(name), progress, (percent) => (done ? "Finished" : `${percent}%`));
const entry = ({ at, text }) => el("li", {}, stamp(at), el("span", {}, text));

export const loadDiary = (name) => Promise.all(["projects", "diary"].map((part) => call(`${residentPath(name)}/${part}`)));

export function drawDiary(name, [projects, entries], now) {
  write(byId("projects-title"), `${name}’s projects`);
  write(byId("diary-title"), `${name}’s diary`);
  const inOrder = projects.toSorted((a, b) => a.done - b.done);
  redraw(byId("progress"), inOrder, () => (projects.length ? inOrder.map(project) : [el("p", { class: "empty" }, "It has no project.")]));
  const none = [null, () => empty("Nothing worth telling in the last week.")];
  redrawRows(byId("entries"), entries.length ? dated(entries.toReversed(), ({ at }) => at, now, entry) : [none]);
}
