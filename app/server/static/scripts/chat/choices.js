// The buttons that approve or rate a run.

import { button, el, isSecondClick } from "../dom.js";
import { call, residentPath } from "../server/api.js";
import { refresh } from "../server/pulse.js";

const runPath = (name, id) => `${residentPath(name)}/runs/${encodeURIComponent(id)}`;

// Two buttons, which both go busy at the first press. After an error they can be tried again.
// They are never `disabled`, which would drop the focus. `made` is the index of one that was pressed before.
function choice(id, labels, notes, send, made = -1) {
  const note = el("span", { role: "status" });
  function show(pressed, text) {
    note.textContent = text;
    buttons.forEach((each, index) => ([each.ariaDisabled, each.ariaPressed] = [pressed >= 0 || null, index === pressed || null]));
  }
  async function press(event, index) {
    if (isSecondClick(event) || buttons[index].ariaDisabled) return;
    show(index, "Sending…");
    await send(index === 0).then(() => show(index, notes[index]), (error) => show(-1, error.message));
    refresh();
  }
  const buttons = labels.map((label, index) => button({ "data-key": `${label} ${id}`, onclick: (event) => press(event, index) }, label));
  show(made, notes[made] ?? "");
  return el("span", { class: "choice" }, note, ...buttons);
}

// The answer names its call by the number of steps before it, so it cannot approve a later one.
export function approval(name, id, step, onResumed = () => {}) {
  const send = (approved) => call(`${runPath(name, id)}/approve`, { body: { approved, step }, key: `${id}-${step}-${approved}` }).then(onResumed);
  const buttons = choice(`${id} ${step}`, ["Allow", "Deny"], ["Allowed", "Denied"], send);
  buttons.classList.add("approval");
  return buttons;
}

export function rating(name, id, stored) {
  const send = (good) => call(`${runPath(name, id)}/feedback`, { body: { good } });
  return choice(id, ["Good", "Bad"], ["Noted", "Noted"], send, ["good", "bad"].indexOf(stored));
}
