// A logged meeting, told as a dialogue. That may cost a model call, so it is asked for only at a click.

import { button, byId, closeOnBackdrop, redrawRows, write } from "../dom.js";
import { call, residentPath } from "../server/api.js";
import { dateAndTime } from "../time.js";
import { lineRows, note } from "./lines.js";

const dialog = byId("meeting");
let wanted;

async function open(name, at, place) {
  // The API's other requests name a user, and this one takes none.
  const telling = (wanted = call(`${residentPath(name)}/meeting`, { body: { user: undefined, at } }));
  write(byId("meeting-title"), `${name}’s meeting`);
  write(byId("meeting-about"), `${place} · ${dateAndTime(at)}`);
  redrawRows(byId("dialogue"), [note("Recalling what was said…")]);
  dialog.showModal();
  const rows = await telling.then(lineRows, ({ message }) => [note(message, "error")]);
  if (telling === wanted) redrawRows(byId("dialogue"), rows);
}

export const meetingButton = (name, at, place) =>
  button({ class: "link", "aria-haspopup": "dialog", "data-key": `${name} ${at}`, onclick: () => open(name, at, place) }, "Read the talk");

closeOnBackdrop(dialog);
