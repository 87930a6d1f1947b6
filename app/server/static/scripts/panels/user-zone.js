// Have the server read a named user's times on the browser's clock, and say so wherever it does not.

import { byId, write } from "../dom.js";
import { asUser, call } from "../server/api.js";
import { actingUser } from "../server/identity.js";
import { ZONE, minutesAhead, zoneLabel } from "../time.js";

const SETTINGS = "api/user-data/settings";

const offered = new Set();

const isNamed = (user) => user !== null && user !== "anonymous";

// Gives the user's stored zone, or "". The browser's settings fill only those that are not set, once a visit.
export async function loadUserZone(home) {
  const user = actingUser();
  if (!isNamed(user)) return "";
  const [stored, place] = [await call(asUser(SETTINGS)), JSON.stringify([home, user])];
  if (offered.has(place)) return stored.timezone;
  for (const [key, value] of Object.entries({ timezone: ZONE, language: navigator.language })) {
    if (stored[key]) continue;
    try {
      await call(SETTINGS, { body: { user, [key]: value } });
      stored[key] = value;
    } catch (error) {
      if (error.status === 429) return stored.timezone; // The server is busy, and the next round tries again.
      if (error.status !== 422) throw error; // It does not know this zone or language.
    }
  }
  offered.add(place);
  return stored.timezone;
}

// A user with no zone gets the resident's.
export function drawUserZone(zone, resident, now) {
  const readIn = zone || resident.timezone;
  const advice = isNamed(actingUser()) ? "" : " Give your name to use your own.";
  write(byId("other-zone"), minutesAhead(readIn, now) ? `Times that you write are read in ${zoneLabel(readIn)}.${advice}` : "");
}
