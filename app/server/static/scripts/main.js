// Keeps the page in step with the server: on each event, and every few seconds for the drives.

import { talkTo } from "./chat/chat.js";
import { byId, write } from "./dom.js";
import { drawMap } from "./map/map.js";
import { sceneryOf } from "./map/scenery.js";
import { drawApprentice } from "./panels/apprentice.js";
import { drawDay } from "./panels/day.js";
import { lock, unlock } from "./panels/door.js";
import { clearFeed, drawFeed } from "./panels/feed.js";
import { searchAmong, watchFinder } from "./panels/finder.js";
import { drawLessons, loadLessons } from "./panels/lessons.js";
import { announce, showFailure, showLive, showSlow } from "./panels/notices.js";
import { drawInbox, drawPersonal, loadPersonal } from "./panels/personal.js";
import { drawResident } from "./panels/resident.js";
import { call, everyResident, isOwners, residentPath, ServerError } from "./server/api.js";
import { eventsAfter } from "./server/events.js";
import { actingUser, identity } from "./server/identity.js";
import { keepAsking, refresh } from "./server/pulse.js";
import { DAY, ZONE, timeOfDay, zoneLabel } from "./time.js";

const RELOAD_MS = 5000;

let selected = new URLSearchParams(location.search).get("resident");
let home, setting;
let lastEvent = 0;
let loadedAt = 0;

const conversation = (withDraft) => talkTo({ home, user: actingUser(), name: selected }, withDraft);

function keep(name) {
  selected = name;
  history.replaceState(null, "", `?${new URLSearchParams({ resident: name })}`);
}

function drawSetting() {
  const { worlds, residents, scenery } = setting;
  drawMap(worlds, residents, scenery, { selected, onSelect: select });
  drawResident(residents.find(({ name }) => name === selected), scenery);
}

function select(name) {
  if (!setting.residents.some((it) => it.name === name)) return announce(`There is no resident named “${name}” any more.`);
  if (name !== selected) byId("details").ariaBusy = true;
  keep(name);
  drawInbox(conversation().inbox);
  drawSetting();
  byId("resident").focus({ preventScroll: true });
  byId("side").scrollIntoView({ block: "nearest" });
  refresh();
}

function enterHome(id) {
  if (home) announce("Another home is now served at this address, and the page shows that one.");
  [home, lastEvent, identity.owner] = [id, 0, null];
  clearFeed();
}

async function loadSetting(moved) {
  const universe = await call("api/universe");
  const residents = await everyResident(universe.residents);
  setting = { ...universe, residents, scenery: sceneryOf(universe) };
  const found = residents.find(({ name }) => name.toLowerCase() === selected?.toLowerCase());
  if (selected && !found && !moved) announce(`There is no resident named “${selected}” now, so this is ${universe.default_resident}.`);
  keep(found?.name ?? universe.default_resident);
  conversation(!found || moved);
  searchAmong(residents);
  drawSetting();
}

async function loadDetails(now) {
  const [name, user, path] = [selected, actingUser(), residentPath(selected)];
  const since = new Date(now - DAY).toISOString();
  const loading = [call(`${path}/history?since=${since}`), call(`${path}/stats`), loadPersonal(name), loadLessons(name)];
  const [log, stats, personal, lessons] = await Promise.all(loading);
  if (name !== selected || user !== actingUser()) return;
  drawDay(name, log, now, setting.scenery);
  drawApprentice(stats, setting.residents.find((it) => it.name === name).timezone);
  drawPersonal(name, personal);
  drawLessons(name, lessons);
  byId("details").ariaBusy = null;
}

async function round(wanted) {
  const health = await call("health");
  if (health.status !== "ok") throw new ServerError("The server cannot reach its database.", 503);
  const [now, moved] = [Date.parse(health.now), Boolean(home) && health.home_id !== home];
  if (health.home_id !== home) enterHome(health.home_id);
  identity.owner ??= identity.token ? await isOwners(identity.token) : false;
  const events = await eventsAfter(lastEvent);
  lastEvent = events.at(-1)?.id ?? lastEvent;
  drawFeed(events, now);
  const whole = wanted || moved || events.length > 0 || Date.now() - loadedAt > RELOAD_MS;
  if (whole) await loadSetting(moved);
  await Promise.all([conversation().sync(whole), whole && loadDetails(now)]);
  drawInbox(conversation().inbox);
  if (whole) loadedAt = Date.now();
  write(byId("clock"), `${timeOfDay(now)} ${zoneLabel(ZONE)}${setting.speed === 1 ? "" : ` · ${Math.round(setting.speed)}×`}`);
  unlock();
  showLive();
  searchAmong(setting.residents);
}

function onError(error) {
  if (error.status !== 401) showFailure(error);
  else if (error.token === identity.token) lock(); // On a slow link, an earlier token's refusal comes late.
}

for (const label of document.querySelectorAll(".zone")) label.textContent = zoneLabel(ZONE);
watchFinder(select);
keepAsking(round, { onSlow: showSlow, onError });
