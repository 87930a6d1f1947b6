// The group chat of one place.

import { approval } from "../chat/choices.js";
import { byId, closeOnBackdrop, el, write } from "../dom.js";
import { call, streamed } from "../server/api.js";
import { actingUser } from "../server/identity.js";
import { drawLines, line, lineRows, note } from "./lines.js";

const SHOWN = 200;
const UNNAMED = "someone"; // As in nodes/scene/hear.py.

const [dialog, box] = [byId("scene"), byId("scene-text")];
// `arriving` holds the lines of a request that is under way. `runs` are those that asked this user for approval.
let scene;

function runRow({ speaker, run }) {
  const onResumed = (resumed) => {
    scene.runs = scene.runs.map((it) => (it.run.id === run.id ? { speaker, run: resumed } : it));
    draw();
  };
  const buttons = () => run.status === "needs_approval" && el("footer", {}, approval(speaker, run.id, run.steps.length, onResumed));
  return [run, () => line({ speaker, text: run.outcome }, buttons())];
}

function draw() {
  const { lines, arriving, runs } = scene;
  const me = actingUser() ?? UNNAMED;
  const isShownAsRun = ({ speaker, text }) => runs.some((it) => it.speaker === speaker && it.run.outcome === text);
  const said = [...(lines ?? []).slice(-SHOWN).filter((it) => !isShownAsRun(it)), ...(arriving ?? [])];
  drawLines(byId("scene-lines"), [
    ...lineRows(said.map(({ speaker, text, by_user }) => ({ speaker, text, mine: by_user && speaker === me }))),
    ...runs.map(runRow),
    arriving ? note("They are talking…") : lines?.length === 0 && note("Nothing has been said here yet."),
  ]);
}

async function read(mine) {
  const reading = (mine.reading = call("api/scenes/transcript", { body: { place: mine.place } }));
  const lines = await reading.catch(({ message }) => write(byId("scene-error"), message));
  if (lines && reading === mine.reading) mine.lines = lines;
}

// Other users' lines show too. A request under way draws its own.
export async function syncScene() {
  if (!dialog.open || scene.arriving) return;
  await read(scene);
  draw();
}

async function exchange(arriving, request) {
  const mine = scene;
  if (mine.arriving) return;
  Object.assign(mine, { arriving, reading: null, runs: mine.runs.filter(({ run }) => run.status === "needs_approval") });
  write(byId("scene-error"), "");
  draw();
  try {
    mine.runs.push(...(await request(mine.place)).filter(({ run }) => run?.status === "needs_approval"));
  } catch (error) {
    if (mine === scene) write(byId("scene-error"), error.message);
    // With no status, the line may have been heard, and the transcript will say.
    if (mine === scene && error.status) box.value ||= arriving[0]?.text ?? "";
  }
  await read(mine);
  mine.arriving = null;
  draw();
}

function say(event) {
  event.preventDefault();
  const text = box.value.trim();
  if (!text || scene.arriving) return;
  box.value = "";
  const arriving = [{ speaker: actingUser() ?? UNNAMED, text, by_user: true }];
  function onPiece(piece) {
    const last = arriving.at(-1);
    if (!last.by_user && last.speaker === piece.speaker) last.text += piece.text;
    else arriving.push(piece);
    draw();
  }
  exchange(arriving, async (place) => (await streamed("api/scenes/say/stream", { body: { place, text } }, onPiece)).lines);
}

export function openScene(place) {
  // A call that waits for approval keeps its buttons when the dialog is opened again.
  if (scene?.place !== place || scene.user !== actingUser()) scene = { place, user: actingUser(), lines: null, arriving: null, runs: [] };
  write(byId("scene-title"), `Group chat in ${place}`);
  write(byId("scene-error"), "");
  dialog.showModal();
  draw();
  syncScene();
}

byId("scene-composer").addEventListener("submit", say);
byId("scene-play").addEventListener("click", () => exchange([], (place) => call("api/scenes/play", { body: { place } })));
closeOnBackdrop(dialog);
