// What the selected resident holds for this user: facts, scheduled work and the inbox.

import { button, byId, el, empty, isSecondClick, redrawRows, write } from "../dom.js";
import { capital } from "../look.js";
import { asUser, call, residentPath } from "../server/api.js";
import { actingUser } from "../server/identity.js";
import { refresh } from "../server/pulse.js";
import { HOUR, ZONE, dateAndTime, dayOf, stamp, zoneLabel } from "../time.js";

const SNOOZES_FOR = 12 * HOUR; // As in planning/jobs/agenda.py.

function row(text, about) {
  const status = el("small", { role: "alert" });
  const node = el("li", {}, el("div", {}, el("p", {}, text), el("small", {}, ...about), status));
  let busy = false;
  // `request` gives what to say of its success.
  async function send(request) {
    if (busy) return;
    busy = true;
    [status.className, status.textContent] = await request().then((said) => ["", said], ({ message }) => ["error", message]);
    busy = false;
    refresh();
  }
  function offer(verb, act) {
    node.append(button({ "aria-label": `${verb}: ${text}`, "data-key": `${verb} ${text}`, onclick: (event) => isSecondClick(event) || act() }, verb));
  }
  return { node, status, send, offer };
}

const offerRemoval = ({ offer, send }, verb, url) => offer(verb, () => send(() => call(url, { method: "DELETE" })));

function offerNewTime({ offer, send, status }, verb, name, job) {
  const field = el("input", { "aria-label": "The new time", value: "in 10 minutes", required: "" });
  async function move() {
    const moved = await call(`${residentPath(name)}/jobs/move`, { body: { job, when: field.value } });
    form.remove();
    return `Set for ${dateAndTime(moved.next_at)}.`;
  }
  const form = el("form", { onsubmit: (event) => (event.preventDefault(), send(move)) }, field, el("button", {}, "Set"));
  offer(verb, () => (form.isConnected ? form.remove() : (status.before(form), field.focus(), field.select())));
}

function fact(name, { id, text, at, source }) {
  const it = row(text, [stamp(at, dayOf), source !== text && ` · You said “${source}”`]);
  offerRemoval(it, "Delete", asUser(`${residentPath(name)}/user-profile/${encodeURIComponent(id)}`));
  return it.node;
}

function job(name, { id, text, kind, next_at, repeats, zone }) {
  // The words of `repeats` hold a time on the clock of the job's own zone.
  const rhythm = repeats && `, ${repeats}${zone === ZONE ? "" : ` (${zoneLabel(zone)})`}`;
  // A promise's text begins with its place, and its time is the resident's to choose.
  const it = row(kind === "promise" ? `${name} will go to ${text}` : text, [stamp(next_at, dateAndTime), el("br"), capital(kind), rhythm]);
  if (kind !== "promise") offerNewTime(it, "Move", name, id);
  offerRemoval(it, "Cancel", asUser(`${residentPath(name)}/jobs/${encodeURIComponent(id)}`));
  return it.node;
}

function message(name, { at, text, reminder }) {
  const it = row(text, [stamp(at, dateAndTime)]);
  if (reminder) offerNewTime(it, "Snooze", name, reminder);
  return it.node;
}

// A list that cannot be had says why, and the rest of the page goes on.
const listed = (loading, none) => loading.then((items) => ({ items, none }), ({ message }) => ({ items: [], none: message }));

export function loadPersonal(name, now) {
  const get = (part) => call(asUser(`${residentPath(name)}/${part}`));
  const facts = actingUser()
    ? listed(get("user-profile").then((it) => it.facts), "Nothing yet. What you say of yourself shows here.")
    : { items: [], none: "Give your name, at the top right, to see what is known of you." };
  const snoozable = (it) => (now - Date.parse(it.at) < SNOOZES_FOR ? it : { ...it, reminder: "" });
  return Promise.all([
    facts,
    listed(get("jobs"), "Nothing is scheduled. Try “Remind me in an hour to call Ana”."),
    listed(get("inbox").then((all) => all.map(snoozable).reverse()), "Nothing yet. Reminders and the results of scheduled tasks arrive here."),
  ]);
}

const LISTS = Object.entries({ known: fact, jobs: job, mail: message });

export function drawPersonal(name, lists) {
  write(byId("profile-title"), `What ${name} knows of you`);
  LISTS.forEach(([id, build], index) => {
    const { items, none } = lists[index];
    redrawRows(byId(id), items.length ? items.map((it) => [[name, it], () => build(name, it)]) : [[none, () => empty(none)]]);
  });
}

export function clearPersonal() {
  for (const [id] of LISTS) redrawRows(byId(id), []);
}
