// The selected resident's last 24 hours as a strip, and as a list that can reach further back.

import { button, byId, el, redraw, redrawRows, write } from "../dom.js";
import { capital, statusColour } from "../look.js";
import { call, residentPath } from "../server/api.js";
import { refresh } from "../server/pulse.js";
import { meetingButton } from "../talks/meeting.js";
import { DAY, HOUR, dateAndTime, dated, dayOf, onThisClock, stamp, timeOfDay } from "../time.js";

const LISTED_A_DAY = 200;

const daysListed = new Map();
const daysOf = (name) => daysListed.get(name) ?? 1;

function timeline(log, now, scenery) {
  if (!log.length) return [];
  // A young life fills the strip, in steps of four hours, until it has a whole day to show.
  const span = Math.min(DAY, Math.ceil(Math.max(1, now - Date.parse(log[0].started)) / (4 * HOUR)) * 4 * HOUR);
  const share = (moment) => `${Math.max(0, 100 - ((now - moment) / span) * 100)}%`;
  const stretches = log.map(({ started, ended, status, location, activity }) =>
    el("i", {
      title: `${dateAndTime(started)} ${status}, ${location}: ${activity}`,
      "--from": share(Date.parse(started)),
      "--to": share(ended ? Date.parse(ended) : now),
      "--colour": statusColour(status),
      "--place": scenery.colour(location),
    }),
  );
  const marks = [4, 3, 2, 1].map((quarters) => timeOfDay(now - (span * quarters) / 4));
  if (dayOf(now - span) !== dayOf(now)) marks[0] = `${dayOf(now - span)} ${marks[0]}`;
  return [el("div", { class: "strip" }, ...stretches), el("p", {}, ...[...marks, "now"].map((text) => el("span", {}, text)))];
}

function entry({ name, timezone }, { started, status, location, activity, reason, kind }, scenery) {
  return el(
    "li",
    { title: `Because ${onThisClock(reason, timezone, started)}` },
    stamp(started),
    el("span", { class: "tag", "--colour": statusColour(status) }, status),
    el("span", {}, capital(activity), ...(kind === "meeting" ? [" ", meetingButton(name, started, location)] : [])),
    el("small", { "--colour": scenery.colour(location) }, location),
  );
}

// One entry, such as a time offline, may be several `days` old.
function dayBefore(name, days) {
  const onclick = () => (daysListed.set(name, Math.max(daysOf(name), days) + 1), refresh());
  return el("li", { class: "earlier" }, button({ class: "link", onclick }, "Show the day before"));
}

export const loadDay = (name, now) => call(`${residentPath(name)}/history?since=${new Date(now - daysOf(name) * DAY).toISOString()}`);

export function drawDay(resident, log, now, scenery) {
  const { name } = resident;
  write(byId("day-title"), `${name}’s day`);
  const lately = log.filter(({ ended }) => !ended || Date.parse(ended) > now - DAY);
  redraw(byId("timeline"), [lately, timeOfDay(now)], () => timeline(lately, now, scenery));
  const listed = log.slice(-LISTED_A_DAY * daysOf(name)).map((it) => ({ ...it, name })).reverse();
  // A log that begins inside the span has no day before it.
  const goesOn = listed.length < log.length || Date.parse(log[0]?.started) <= now - daysOf(name) * DAY;
  const days = Math.round((now - Date.parse(listed.at(-1)?.started)) / DAY);
  redrawRows(byId("log"), [...dated(listed, (it) => it.started, now, (it) => entry(resident, it, scenery)), goesOn && [[name, days], () => dayBefore(name, days)]]);
}
