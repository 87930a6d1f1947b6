// The map. Each place holds its residents' labels, so a label cannot stray to another place or be hidden.

import { button, byId, el, redraw, set, write } from "../dom.js";
import { avatar, counted, residentColour } from "../look.js";
import { openScene } from "../talks/scene.js";
import { drawCrowd, openCrowd } from "./crowd.js";

// The more places there are, the fewer labels and names each has room for.
const SCALES = [
  { size: "large", places: 4, labels: 3, names: 9 },
  { size: "medium", places: 9, labels: 3, names: 9 },
  { size: "small", places: 16, labels: 1, names: 4 },
  { size: "tiny", places: Infinity, labels: 0, names: 1 },
];
const MOST_DOTS = 60;
const [PORTRAIT, RING] = [0.85, 0.6]; // A width and a radius, where the smallest picture's radius is 1.

// The count opens the list as it is at the click, which may be long after the place was last drawn.
const present = new Map();

// A position in the unit square, on a round picture.
function onDisc({ vitals }) {
  const [u, v] = vitals.position.map((it) => it * 2 - 1);
  return [u * Math.sqrt(1 - (v * v) / 2), v * Math.sqrt(1 - (u * u) / 2)];
}

// Portraits that would cover each other stand in a ring instead.
function apart(spots) {
  const touch = ([x, y], index) => spots.slice(0, index).some(([u, v]) => Math.max(Math.abs(x - u), Math.abs(y - v)) < PORTRAIT);
  const onRing = (_, index) => [Math.sin, Math.cos].map((of) => -RING * of((2 * Math.PI * index) / spots.length));
  return spots.some(touch) ? spots.map(onRing) : spots;
}

// The labels do the same for the keyboard, so a portrait is no button.
function dotsOf(here, small, onSelect) {
  const spots = here.map(onDisc);
  return (small ? spots : apart(spots)).map(([x, y], index) => {
    const { name } = here[index];
    const at = { "--x": x, "--y": y, title: name, onclick: () => onSelect(name) };
    return small ? el("i", { class: "speck", "--colour": residentColour(name), ...at }) : avatar(name, at);
  });
}

function label({ name, state }, { selected, onSelect }, whole) {
  const summary = `${name}, in ${state.location}: ${state.activity}. Feels ${state.mood}.`;
  const attributes = { title: summary, "aria-label": summary, "aria-pressed": name === selected, "data-key": name };
  return button(
    { class: whole ? "label" : "label brief", "--colour": residentColour(name), onclick: () => onSelect(name), ...attributes },
    el("b", {}, name),
    whole && el("i", {}, state.mood),
    whole && el("span", {}, state.activity),
  );
}

// A few residents get whole labels, some more get their names, and a crowd gets a count.
function labels(place, here, view) {
  if (here.length <= view.labels) return here.map((it) => label(it, view, true));
  const onclick = () => openCrowd(place, present.get(place.name), view.onSelect);
  const size = counted(here.length, "resident");
  const count = button({ class: "count", "aria-haspopup": "dialog", "aria-label": `${size} in ${place.name}`, "data-key": " ", onclick }, size);
  if (here.length <= view.names) return [...here.map((it) => label(it, view, false)), here.length > 1 && count];
  return [count, ...here.filter(({ name }) => name === view.selected).map((it) => label(it, view, view.labels > 0))];
}

function heading({ name }, closed, anyone) {
  const talk = { class: "talk", "aria-haspopup": "dialog", "aria-label": `Group chat in ${name}`, onclick: () => openScene(name) };
  return [el("h3", {}, name), closed && el("span", { class: "chip" }, "Closed"), anyone && button(talk, "Chat")];
}

function fill(node, place, here, view) {
  present.set(place.name, here);
  drawCrowd(place, here);
  const closed = view.closed.includes(place.name);
  node.classList.toggle("closed", closed);
  redraw(node.querySelector("header"), [closed, here.length > 0], () => heading(place, closed, here.length > 0));
  const [dots, roll] = [node.querySelector(".dots"), node.querySelector(".roll")];
  const dotted = here.slice(0, MOST_DOTS);
  const small = here.length > view.labels;
  redraw(dots, [small, dotted.map(({ name, vitals }) => [name, vitals.position])], () => dotsOf(dotted, small, view.onSelect));
  const told = here.map(({ name, state }) => [name, state.activity, state.mood, name === view.selected]);
  redraw(roll, told, () => labels(place, here, view));
}

function frame({ name, description = "" }, scenery) {
  const picture = el("div", { class: "picture", title: description }, scenery.picture(name), el("div", { class: "dots" }));
  const attributes = { class: "place", role: "group", "aria-label": name, "--place": scenery.colour(name) };
  return el("div", attributes, picture, el("div", {}, el("header"), el("div", { class: "roll" })));
}

export function drawMap({ worlds: atlas, closed_worlds: closed, residents, scenery }, { selected, onSelect }) {
  // With world presence off, a resident's place is a name that the atlas lacks.
  const names = [...new Set([...atlas.map(({ name }) => name), ...residents.map(({ state }) => state.location)])];
  const places = names.map((name, index) => atlas[index] ?? { name });
  const view = { selected, onSelect, closed, ...SCALES.find((scale) => places.length <= scale.places) };
  set(byId("map"), { "data-scenery": scenery.kind, "data-size": view.size });
  redraw(byId("places"), places, () => places.map((place) => frame(place, scenery)));
  places.forEach((place, index) => {
    fill(byId("places").children[index], place, residents.filter(({ state }) => state.location === place.name), view);
  });
  write(byId("census"), `${counted(residents.length, "resident")} · ${counted(places.length, scenery.noun)}`);
}
