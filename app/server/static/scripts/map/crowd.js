// The list of everyone in one place, which opens from the place's count.

import { button, byId, closeOnBackdrop, el, redrawRows, write } from "../dom.js";
import { avatar, counted } from "../look.js";

const dialog = byId("crowd");
const alphabet = new Intl.Collator("en", { numeric: true });
let shown, onSelect;

function row([name, mood, activity]) {
  const onclick = () => (dialog.close(), onSelect(name));
  return el("li", {}, button({ onclick, "data-key": name }, avatar(name), el("b", {}, name), el("i", {}, mood), el("small", {}, activity)));
}

// The list follows its place for as long as it is open.
export function drawCrowd({ name, description = "" }, residents) {
  if (!dialog.open || name !== shown) return;
  write(byId("crowd-title"), `${name} · ${counted(residents.length, "resident")}`);
  write(byId("crowd-about"), description);
  const told = residents.map(({ name, state }) => [name, state.mood, state.activity]).sort(([a], [b]) => alphabet.compare(a, b));
  redrawRows(byId("crowd-list"), told.map((it) => [it, () => row(it)]));
}

export function openCrowd(place, residents, select) {
  [shown, onSelect] = [place.name, select];
  dialog.showModal();
  drawCrowd(place, residents);
  byId("crowd-list").scrollTop = 0;
}

closeOnBackdrop(dialog);
