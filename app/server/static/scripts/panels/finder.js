// Find a resident by name.

import { button, byId, el, empty, redraw } from "../dom.js";
import { avatar } from "../look.js";

const SHOWN = 8;

const [input, list] = [byId("find"), byId("found")];
const sameLetters = new Intl.Collator("en", { sensitivity: "base", usage: "search" });
const alphabet = new Intl.Collator("en", { numeric: true });
let residents, onSelect;
let shown = SHOWN;

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/\s+/g, " ").trim();

// Lower is better, and -1 is no match. The collator also knows letters such as ø and ł, which have no mark to strip.
function rank(name, typed) {
  const [whole, part] = [plain(name), plain(typed)];
  const standsAt = (start) => sameLetters.compare(whole.slice(start, start + part.length), part) === 0;
  const starts = Array.from(whole.split("").keys()).filter(standsAt);
  return [
    name.toLowerCase() === typed.toLowerCase(),
    sameLetters.compare(whole, part) === 0,
    starts[0] === 0,
    starts.some((start) => whole[start - 1] === " "),
    starts.length > 0,
  ].indexOf(true);
}

function close() {
  input.value = "";
  list.hidden = true;
}

function match({ name, state }) {
  const onclick = () => (close(), onSelect(name));
  return el("li", {}, button({ onclick, "data-key": name }, avatar(name), el("b", {}, name), el("small", {}, state.location)));
}

function showMore(event) {
  event.stopPropagation(); // The button is about to leave the page, and would count as a click outside.
  const next = shown;
  search(Infinity);
  list.querySelectorAll("button")[next]?.focus();
}

function search(most = SHOWN) {
  const typed = input.value.trim();
  const found = (typed ? (residents ?? []) : [])
    .map((resident) => ({ ...resident, rank: rank(resident.name, typed) }))
    .filter((it) => it.rank >= 0)
    .sort((a, b) => a.rank - b.rank || alphabet.compare(a.name, b.name));
  shown = most;
  const [listed, more] = [found.slice(0, shown), Math.max(0, found.length - shown)];
  const unsure = !residents || document.body.dataset.link === "lost";
  redraw(list, [listed.map(({ name, state }) => [name, state.location]), more, unsure], () => [
    ...listed.map(match),
    more > 0 && el("li", {}, button({ class: "more", "data-key": " ", onclick: showMore }, `${more} more`)),
    unsure ? empty("The server has not answered, so names may be missing.") : !found.length && empty("Nobody has that name."),
  ]);
  list.hidden = !typed;
}

function steer(event) {
  const stops = [input, ...list.querySelectorAll("button")];
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (move) {
    event.preventDefault();
    stops.at((stops.indexOf(event.target) + move) % stops.length).focus();
  } else if (event.key === "Escape") {
    close();
    input.focus();
  } else if (event.key === "Enter" && event.target === input && input.value && !event.isComposing) {
    event.preventDefault();
    list.querySelector("button")?.click();
  }
}

export function searchAmong(everyone) {
  residents = everyone;
  if (!list.hidden) search(shown);
}

export function watchFinder(select) {
  onSelect = select;
  input.addEventListener("input", () => search());
  input.parentElement.addEventListener("keydown", steer);
  document.addEventListener("click", ({ target }) => input.parentElement.contains(target) || close());
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.closest("input, textarea, dialog")) return;
    event.preventDefault();
    input.focus();
  });
}
