// The badge for messages from residents other than the one on show. The browser keeps what has been read.

import { button, byId, redraw } from "../dom.js";
import { asUser, call } from "../server/api.js";

const TITLE = document.title;

let inbox = { place: null, messages: [] };

// `place` names the home and the user.
export function clearUnread(place) {
  inbox = { place, messages: [] };
  redraw(byId("unread"), null, () => []);
  document.title = TITLE;
}

export async function loadUnread() {
  const mine = inbox;
  const news = await call(asUser("api/inbox", { after: mine.messages.at(-1)?.id ?? 0 }));
  mine.messages = mine.messages.concat(news.map(({ id, resident }) => ({ id, resident })));
}

export function drawUnread(residents, selected, onSelect) {
  const key = `read ${inbox.place}`;
  const read = new Map(JSON.parse(localStorage.getItem(key)));
  const latest = inbox.messages.findLast(({ resident }) => resident === selected);
  if (latest && !(read.get(selected) >= latest.id)) localStorage.setItem(key, JSON.stringify([...read.set(selected, latest.id)]));
  const here = new Set(residents.map(({ name }) => name));
  const unread = inbox.messages.filter(({ id, resident }) => here.has(resident) && id > (read.get(resident) ?? 0));
  const [first, ...others] = new Set(unread.map(({ resident }) => resident));
  const label = `${unread.length} new from ${first}${others.length ? ` and ${others.length} more` : ""}`;
  redraw(byId("unread"), label, () => [first && button({ class: "primary", onclick: () => onSelect(first) }, label)]);
  document.title = first ? `(${unread.length}) ${TITLE}` : TITLE;
}
