// The event feed. It is ordered by time, not by id: after a restart, the gap is recorded with its start.

import { byId, el, empty, redrawRows, write } from "../dom.js";
import { counted, sentence } from "../look.js";
import { meetingButton } from "../talks/meeting.js";
import { dated, stamp } from "../time.js";

const [KEPT, LISTED] = [1000, 100];

const [list, filter, newer] = [byId("feed"), byId("filter"), byId("newer")];
let events = [];
let now = 0;
let lastDrawn = 0;

function row({ at, kind, resident, text, data }) {
  const talk = kind === "meeting" ? [" ", meetingButton(resident, at, data.location)] : [];
  return el("li", {}, stamp(at), el("span", { class: `tag ${kind}` }, sentence(kind)), el("span", {}, text, ...talk));
}

// The rows stand still while someone has scrolled down to read them.
function draw() {
  const words = filter.value.toLowerCase().split(/\s+/);
  const found = events.filter(({ kind, text }) => words.every((word) => `${sentence(kind)} ${text}`.toLowerCase().includes(word)));
  const held = list.scrollTop > 0;
  const unseen = held ? found.filter(({ id }) => id > lastDrawn).length : 0;
  newer.hidden = !unseen;
  write(newer, `↑ ${counted(unseen, "new event")}`);
  if (held) return;
  lastDrawn = Math.max(0, ...events.map(({ id }) => id));
  const none = events.length ? "No recent event matches." : "Nothing has happened yet.";
  redrawRows(list, found.length ? dated(found.slice(0, LISTED), ({ at }) => at, now, row) : [[none, () => empty(none)]]);
}

function fromTheTop() {
  list.scrollTop = 0;
  draw();
}

export function drawFeed(news, moment) {
  const byNumber = new Map([...events, ...news].map((event) => [event.id, event]));
  events = [...byNumber.values()].sort((a, b) => Date.parse(b.at) - Date.parse(a.at) || b.id - a.id).slice(0, KEPT);
  now = moment;
  draw();
}

export function clearFeed() {
  events = [];
  fromTheTop();
}

filter.addEventListener("input", fromTheTop);
newer.addEventListener("click", fromTheTop);
list.addEventListener("scroll", () => list.scrollTop > 0 || draw());
