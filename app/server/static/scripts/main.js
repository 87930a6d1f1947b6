// Keeps the page in step with the server: on each event, and every few seconds for the drives.

import { talkTo } from "./chat/chat.js";
import { byId, write } from "./dom.js";
import { drawMap } from "./map/map.js";
import { sceneryOf } from "./map/scenery.js";
import { drawApprentice } from "./panels/apprentice.js";
import { drawDay, loadDay } from "./panels/day.js";
import { drawDiary, loadDiary } from "./panels/diary.js";
import { checkToken, lock, unlock, watchDoor } from "./panels/door.js";
import { clearFeed, drawFeed } from "./panels/feed.js";
import { searchAmong, watchFinder } from "./panels/finder.js";
import { drawLessons, loadLessons } from "./panels/lessons.js";
import { announce, showFailure, showLive, showSlow } from "./panels/notices.js";
import { clearPersonal, drawPersonal, loadPersonal } from "./panels/personal.js";
import { drawResident } from "./panels/resident.js";
import { drawSpending } from "./panels/spending.js";
import { clearUnread, drawUnread, loadUnread } from "./panels/unread.js";
import { drawUserZone, loadUserZone } from "./panels/user-zone.js";
import { call, everyResident, residentPath, ServerError } from "./server/api.js";
import { eventsAfter } from "./server/events.js";
import { actingUser, identity } from "./server/identity.js";
import { keepAsking, refresh } from "./server/pulse.js";
import { drawHandOffs, loadHandOffs, syncThread } from "./talks/hand-offs.js";
import { syncScene } from "./talks/scene.js";
import { ZONE, timeOfDay, zoneLabel } from "./time.js";

const RELOAD_MS = 5000;

let selected = new URLSearchParams(location.search).get("resident");
let home, setting, shownTo;
let lastEvent = 0;
let loadedAt = 0;
let tokenIsInDoubt = false;

const conversation = (withDraft) => talkTo({ home, user: actingUser(), name: selected }, withDraft);
const viewer = () => JSON.stringify([home, actingUser(), identity.owner]);
const homeAndUser = () => JSON.stringify([home, actingUser()]);
const named = (name) => setting.residents.find((it) => it.name === name);
const pace = (speed) => (speed === 1 ? "" : speed === 0 ? " · standing still" : ` · ${Math.round(speed)}×`);

function keep(name) {
  selected = name;
  history.replaceState(null, "", `?${new URLSearchParams({ resident: name })}`);
}

function drawSetting() {
  drawMap(setting, { selected, onSelect: select });
  drawResident(named(selected), setting.scenery, setting.now);
  drawUnread(setting.residents, selected, select);
}

function select(name) {
  if (!named(name)) return announce(`There is no resident named “${name}” any more.`);
  if (name !== selected) byId("details").ariaBusy = true;
  keep(name);
  conversation();
  drawSetting();
  byId("resident").focus({ preventScroll: true });
  byId("side").scrollIntoView({ block: "nearest" });
  refresh();
}

// What belongs to the last user leaves the page at once, however slow the server is.
function changeViewer() {
  if (viewer() === shownTo) return;
  const sameHome = shownTo && JSON.parse(shownTo)[0] === home;
  shownTo = viewer();
  clearPersonal();
  clearUnread(homeAndUser());
  drawLessons(selected, null);
  drawHandOffs(null);
  drawSpending([]);
  if (sameHome && setting) conversation();
}

function enterHome(id) {
  if (home) announce("Another home, or a scratch copy of one, is now served at this address, and the page shows that one.");
  [home, lastEvent, identity.owner] = [id, 0, null];
  clearFeed();
}

async function loadSetting(moved) {
  const [universe, userZone] = await Promise.all([call("api/universe"), loadUserZone(home)]);
  const residents = await everyResident(universe.residents);
  setting = { ...universe, residents, scenery: sceneryOf(universe) };
  const found = residents.find(({ name }) => name.toLowerCase() === selected?.toLowerCase());
  if (selected && !found && !moved) announce(`There is no resident named “${selected}” now, so this is ${universe.default_resident}.`);
  keep(found?.name ?? universe.default_resident);
  conversation(!found || moved);
  searchAmong(residents);
  drawSetting();
  drawUserZone(userZone, named(selected), universe.now);
}

async function loadDetails(now) {
  const [name, asked] = [selected, viewer()];
  const loading = [loadDay(name, now), loadDiary(name), call(`${residentPath(name)}/stats`), loadPersonal(name, now), loadLessons(name), loadHandOffs(), loadUnread()];
  const [log, diary, stats, personal, lessons, handOffs] = await Promise.all(loading);
  if (name !== selected || asked !== viewer()) return;
  drawDay(named(name), log, now, setting.scenery);
  drawDiary(name, diary, now);
  drawApprentice(stats, named(name).timezone);
  drawSpending(stats.spending);
  drawPersonal(name, personal);
  drawLessons(name, lessons);
  drawHandOffs(handOffs);
  drawUnread(setting.residents, name, select);
  byId("details").ariaBusy = null;
}

async function loadEvents(now) {
  const { events, turnedBack } = await eventsAfter(lastEvent);
  if (turnedBack) {
    lastEvent = 0;
    clearFeed();
    clearUnread(homeAndUser());
  }
  lastEvent = events.at(-1)?.id ?? lastEvent;
  drawFeed(events, now);
  return turnedBack || events.length > 0;
}

async function round(wanted) {
  const health = await call("health");
  if (health.status !== "ok") throw new ServerError("The server cannot reach its database.", 503);
  const [now, moved] = [Date.parse(health.now), Boolean(home) && health.home_id !== home];
  if (health.home_id !== home) enterHome(health.home_id);
  if (identity.owner === null || tokenIsInDoubt) await checkToken();
  changeViewer();
  const whole = (await loadEvents(now)) || wanted || moved || Date.now() - loadedAt > RELOAD_MS;
  if (whole) await loadSetting(moved);
  await Promise.all([conversation().sync(), syncScene(), syncThread(), whole && loadDetails(now)]);
  if (whole) loadedAt = Date.now();
  tokenIsInDoubt = false;
  write(byId("clock"), `${timeOfDay(now)} ${zoneLabel(ZONE)}${pace(setting.speed)}`);
  unlock();
  showLive();
  searchAmong(setting.residents);
}

function onError(error) {
  const mayBeTheToken = error.status === 403 && identity.owner && !tokenIsInDoubt;
  tokenIsInDoubt = true; // The server may have started again, with a new token for the owner.
  if (mayBeTheToken) return refresh();
  if (error.status !== 401) showFailure(error);
  else if (error.token === identity.token) lock(); // On a slow link, an earlier token's refusal comes late.
}

for (const label of document.querySelectorAll(".zone")) label.textContent = zoneLabel(ZONE);
watchDoor(changeViewer);
watchFinder(select);
keepAsking(round, { onSlow: showSlow, onError });
