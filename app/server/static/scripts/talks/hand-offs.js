// For the owner: the threads that wait for a person, and the dialog in which to answer one.

import { PERSON, wasPassedOn } from "../chat/turn.js";
import { button, byId, closeOnBackdrop, el, empty, redraw, write } from "../dom.js";
import { call, residentPath } from "../server/api.js";
import { identity } from "../server/identity.js";
import { refresh } from "../server/pulse.js";
import { dateAndTime, stamp } from "../time.js";
import { drawLines, lineRows } from "./lines.js";

const SHOWN = 200;

const [dialog, box] = [byId("thread"), byId("thread-text")];
let opened, reading;
let busy = false;

const title = ({ resident, user, thread }) => `${user ?? "The owner"} with ${resident}${thread ? `, in “${thread}”` : ""}`;

function linesOf(turns, { resident, user }) {
  const both = (turn, index) => [
    !wasPassedOn(turn, turns[index - 1]) && { speaker: user ?? "The owner", text: turn.message },
    { speaker: turn.speaker || resident, text: turn.reply, mine: turn.speaker === PERSON },
  ];
  return turns.flatMap(both).filter((it) => it.text);
}

export async function syncThread() {
  if (!dialog.open) return;
  const { resident, user, thread } = opened;
  const query = new URLSearchParams({ last: SHOWN, ...(user && { user }), ...(thread && { thread }) });
  const mine = (reading = call(`${residentPath(resident)}/transcript?${query}`));
  const turns = await mine.catch(({ message }) => write(byId("thread-error"), message));
  if (turns && mine === reading) drawLines(byId("thread-lines"), lineRows(linesOf(turns, opened)));
}

async function post(route, fields, then) {
  if (busy) return;
  const { resident, user, thread } = opened;
  busy = true;
  write(byId("thread-error"), "");
  await call(`${residentPath(resident)}/${route}`, { body: { user, thread, ...fields } }).then(then, ({ message }) => write(byId("thread-error"), message));
  busy = false;
  refresh();
}

function open(handOff) {
  if (opened && title(opened) !== title(handOff)) box.value = "";
  opened = handOff;
  write(byId("thread-title"), title(handOff));
  write(byId("thread-error"), "");
  drawLines(byId("thread-lines"), []);
  dialog.showModal();
  syncThread();
}

function row(handOff) {
  const attributes = { "aria-haspopup": "dialog", "aria-label": `Open: ${title(handOff)}`, "data-key": title(handOff), onclick: () => open(handOff) };
  return el("li", {}, el("div", {}, el("p", {}, title(handOff)), el("small", {}, "Since ", stamp(handOff.since, dateAndTime))), button(attributes, "Open"));
}

export const loadHandOffs = () => (identity.owner ? call("api/hand-offs") : null);

export function drawHandOffs(handOffs) {
  byId("hand-offs").hidden = !handOffs;
  if (!handOffs) dialog.close();
  redraw(byId("handed"), handOffs, () => (handOffs?.length ? handOffs.map(row) : [empty("No thread waits for a person.")]));
}

byId("thread-composer").addEventListener("submit", (event) => {
  event.preventDefault();
  if (box.value.trim()) post("answer-as-person", { text: box.value.trim() }, () => (box.value = ""));
});
byId("hand-back").addEventListener("click", () => post("hand-back", {}, () => dialog.close()));
closeOnBackdrop(dialog);
