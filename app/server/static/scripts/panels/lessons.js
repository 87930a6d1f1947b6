// What the selected resident has learned. Lessons hold users' words, so only the owner sees them.

import { button, byId, el, isSecondClick, redraw, write } from "../dom.js";
import { counted } from "../look.js";
import { call, residentPath } from "../server/api.js";
import { identity } from "../server/identity.js";
import { refresh } from "../server/pulse.js";

const SHOWN = 100;
const SOURCES = {
  taught: "Taught",
  feedback: "From a good rating",
  offer: "From a confirmed offer",
  error: "From an error",
  correction: "From a correction",
  rating: "From feedback",
};

export const loadLessons = (name) => (identity.owner ? call(`${residentPath(name)}/lessons`) : null);

function about({ source, user, shared, trusted, helped, failed, state }) {
  const whose = user === null ? "yours" : `${user}’s${shared ? ", shared" : ""}`;
  const parts = [SOURCES[source], whose, `helped ${helped}, failed ${failed}`, !trusted && "untrusted", state !== "in use" && state];
  return parts.filter(Boolean).join(" · ");
}

function row(name, lesson) {
  const url = `${residentPath(name)}/lessons/${lesson.id}`;
  const editable = lesson.note || JSON.stringify(lesson.arguments);
  const text = el("p", {}, lesson.note || `“${lesson.request}” → ${lesson.tool ? `${lesson.tool} ${editable}` : "no call"}`);
  const failure = el("small", { class: "error", role: "alert" });
  const field = el("textarea", { "aria-label": lesson.note ? "Note" : "Arguments, as JSON", rows: 3 }, editable);

  async function send(options) {
    try {
      await call(url, options());
      stopEditing();
    } catch (error) {
      failure.textContent = error.message;
    }
    refresh();
  }
  // The API's other requests name a user, and this one takes none.
  const change = (fields) => send(() => ({ body: { user: undefined, ...fields() } }));
  const control = (label, act) => button({ "data-key": `${label} ${lesson.id}`, onclick: (event) => isSecondClick(event) || act() }, label);
  const save = () => change(() => (lesson.note ? { note: field.value } : { arguments: JSON.parse(field.value) }));
  const editor = el("div", { class: "editor" }, field, control("Save", save), control("Cancel", stopEditing));
  function stopEditing() {
    editor.remove();
    failure.textContent = "";
  }
  function edit() {
    text.after(editor);
    field.focus();
  }
  return el(
    "li",
    {},
    el("div", {}, text, el("small", {}, about(lesson)), failure),
    lesson.user !== null && control(lesson.shared ? "Unshare" : "Share", () => change(() => ({ shared: !lesson.shared }))),
    (lesson.note || lesson.tool) && control("Edit", edit),
    control("Delete", () => send(() => ({ method: "DELETE" }))),
  );
}

export function drawLessons(name, lessons) {
  const list = byId("learned");
  byId("lessons").hidden = !lessons;
  // A poll must not wipe what the owner is typing.
  if (lessons && list.dataset.resident === name && list.querySelector(".editor")) return;
  list.dataset.resident = name;
  const shown = lessons?.slice(0, SHOWN) ?? [];
  write(byId("lesson-count"), lessons?.length > SHOWN ? `The latest ${SHOWN} of ${lessons.length}` : counted(shown.length, "lesson"));
  const none = el("li", { class: "empty" }, "Nothing yet. Lessons come from teaching, feedback, corrections and errors.");
  redraw(list, [name, shown], () => (shown.length ? shown.map((it) => row(name, it)) : [none]));
}
