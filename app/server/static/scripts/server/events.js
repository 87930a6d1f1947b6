// Read the event stream and close it again. A browser allows six connections to a server, across all
// tabs, so a tab that held one open would starve the others.

import { frames, request } from "./api.js";

const BACKLOG = 100;

async function newestId() {
  for await (const { id } of frames(await request("api/events"))) return id;
}

async function between(seen, newest) {
  const [events, headers] = [[], { "Last-Event-ID": Math.max(seen, newest - BACKLOG) }];
  if (newest === seen) return events;
  for await (const { id, data } of frames(await request("api/events", { headers }))) {
    if (data) events.push(data);
    if (id >= newest) return events;
  }
}

// The events that follow an id, oldest first. If the home was put back to an earlier state, as by loading a
// save, `turnedBack` is true, and they replace all that came before.
export async function eventsAfter(seen) {
  const newest = await newestId();
  const news = newest < seen ? [] : await between(seen, newest);
  const turnedBack = newest < seen || (seen > 0 && news.some(({ data }) => data.loaded));
  return { events: turnedBack ? await between(0, newest) : news, turnedBack };
}
