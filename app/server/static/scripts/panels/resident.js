// The selected resident: what it is doing, and how it feels.

import { byId, el, redraw, set, write } from "../dom.js";
import { avatar, capital, meter, residentColour, sentence, statusColour } from "../look.js";
import { duration, onThisClock } from "../time.js";

export function drawResident({ name, role, timezone, state, vitals }, scenery, now) {
  set(document.querySelector("main"), { "--resident": residentColour(name), "--place": scenery.colour(state.location) });
  set(byId("status"), { "--colour": statusColour(state.status) });
  byId("portrait").replaceWith(avatar(name, { id: "portrait" }));
  const texts = {
    name,
    role: capital(role),
    status: state.status,
    doing: `${capital(state.activity)}.`,
    because: `For ${duration(state.since_ms)}, because ${onThisClock(state.reason, timezone, now)}.`,
    "vitals-title": `How ${name} feels`,
  };
  for (const [id, text] of Object.entries(texts)) write(byId(id), text);
  const facts = { Where: state.location, Mood: capital(state.mood), Energy: `${Math.round(vitals.energy)} of 100` };
  redraw(byId("facts"), facts, () => Object.entries(facts).flatMap(([term, text]) => [el("dt", {}, term), el("dd", {}, text)]));
  redraw(byId("drives"), vitals.drives, () => Object.entries(vitals.drives).map(([drive, level]) => meter(sentence(drive), level)));
}
