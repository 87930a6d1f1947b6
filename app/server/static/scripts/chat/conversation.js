// One user's talk with one resident. It is drawn from the transcript, with the messages in flight below it.

import { button, el, redrawRows } from "../dom.js";
import { asUser, call, residentPath, streamed } from "../server/api.js";
import { actingUser } from "../server/identity.js";
import { refresh } from "../server/pulse.js";
import { atEnd, following, reveal, toEnd } from "./scrolling.js";
import { Sending } from "./sending.js";
import { exchange, isUnderWay, waits, wasPassedOn } from "./turn.js";
import { Unsent } from "./unsent.js";

const [PAGE, MOST] = [50, 10_000];
const OVERDUE_MS = 4000;
const SAFE = "Sending it again is safe: nothing is done twice.";
const ARRIVED = "That message had arrived, and its answer is above. Send it once more to repeat it.";
const POINTER = "A call waits for approval, which no message can give. Press Allow or Deny beside it. ";

export class Conversation {
  node = el("div");
  #turns = null;
  #last = PAGE;
  #sendings = new Map(); // By a number of their own, since two may have the same words.
  #view = { opened: new Set(), unfolded: new Set() };
  #counts = { sent: 0, asked: 0, drawn: 0 };
  #takenBack = new Set(); // A message leaves the box only once, since the user may type it again.
  #greeted = false;
  #user;
  #composer;

  constructor(name, user, place, composer) {
    [this.name, this.unsent, this.#user, this.#composer] = [name, new Unsent(place), user, composer];
  }

  // The turns that a message has led to. There are two after a hand-off.
  #turnsOf({ message, earlier }) {
    return (this.#turns ?? []).filter((turn) => turn.id > earlier && turn.message === message);
  }

  #isAnswered(sent) {
    const turn = this.#turnsOf(sent).at(-1);
    return Boolean(turn) && !isUnderWay(turn);
  }

  #begin(message) {
    const sending = new Sending(message);
    this.#sendings.set(++this.#counts.sent, sending);
    return sending;
  }

  async send(message) {
    const arrived = this.unsent.doubts.filter((it) => this.#isAnswered(it));
    for (const doubt of arrived) this.unsent.close(doubt.message);
    if (arrived.some((it) => it.message === message)) return this.#composer.caution(ARRIVED);
    for (const [number, it] of this.#sendings) if (it.refused && it.message !== message) this.#sendings.delete(number);
    const sending = [...this.#sendings.values()].find((it) => it.message === message && !it.replied) ?? this.#begin(message);
    const [signal, isFirstTry] = [sending.wait(), !this.unsent.doubt(message)];
    this.#draw();
    toEnd();
    try {
      if (!this.#turns) await this.sync();
      const { key, earlier } = this.unsent.open(message, this.#turns?.at(-1)?.id ?? 0);
      sending.earlier = earlier;
      const options = { body: { resident: this.name, message }, key, signal };
      const { reply } = await streamed("api/ask/stream", options, ({ text }) => following(() => sending.add(text)));
      await this.#finish(sending, reply);
    } catch (error) {
      if (signal.aborted) return;
      // After a 409 the server will never repeat this one, and after a 429 it has done nothing.
      if (error.status === 409 || (error.status === 429 && isFirstTry)) this.unsent.close(message);
      this.#fail(sending, error);
    }
    refresh();
  }

  async #finish(sending, { text, run }) {
    this.unsent.close(sending.message);
    sending.replied = true;
    await this.sync().catch(console.debug);
    following(() => sending.show(text));
    if (run?.erased_user) this.#composer.caution(text); // No transcript is left to hold it.
  }

  #fail(sending, error) {
    const retry = () => (this.#composer.takeBack(this, sending.message), this.send(sending.message));
    sending.refused = error.status >= 400 && error.status < 500;
    following(() => sending.fail(error.status ? error.message : `${error.message} ${SAFE}`, retry));
    this.#composer.giveBack(this, sending.message);
  }

  // The transcript stands in for a reply that was lost, or that hangs on a dead connection.
  #isSuperseded(sending) {
    if (sending.replied || !this.#isAnswered(sending)) return false;
    sending.overdueAt ??= Date.now() + OVERDUE_MS;
    return !sending.request || Date.now() >= sending.overdueAt;
  }

  #drop(number, sending) {
    this.#sendings.delete(number);
    sending.request?.abort();
    // Folding would take the text away from someone who has scrolled up to read it.
    if (sending.hasText && !atEnd()) for (const { id } of this.#turnsOf(sending)) this.#view.unfolded.add(id);
  }

  async #read() {
    const read = () => call(asUser(`${residentPath(this.name)}/transcript`, { last: this.#last }));
    const turns = await read();
    if (turns.length || this.#turns || this.#greeted || actingUser() !== this.#user) return turns;
    this.#greeted = true;
    const greeting = await call("api/greet", { body: { resident: this.name } }).catch(console.debug);
    return greeting?.text ? read() : turns;
  }

  async sync() {
    if (actingUser() !== this.#user) return;
    const [number, replied] = [++this.#counts.asked, [...this.#sendings.values()].filter((it) => it.replied)];
    const turns = await this.#read();
    // On a slow link, an older answer may come after a newer one.
    if (number < this.#counts.drawn || actingUser() !== this.#user) return;
    [this.#turns, this.#counts.drawn] = [turns, number];
    for (const [key, it] of this.#sendings) if (replied.includes(it) || this.#isSuperseded(it)) this.#drop(key, it);
    for (const doubt of this.unsent.doubts.filter((it) => this.#isAnswered(it) && !this.#takenBack.has(it.key))) {
      this.#takenBack.add(doubt.key);
      this.#composer.takeBack(this, doubt.message);
    }
    this.#draw();
  }

  #earlier() {
    const onclick = () => ((this.#last = Math.min(MOST, this.#last * 4)), refresh());
    return button({ class: "link", onclick }, "Show earlier messages");
  }

  #pointer() {
    const onclick = () => reveal([...this.node.querySelectorAll(".approval")].at(-1).closest(".turn"));
    return el("p", { class: "pointer" }, POINTER, button({ class: "link", onclick }, "Show the call"));
  }

  #draw() {
    const inFlight = [...this.#sendings.values()].flatMap((it) => this.#turnsOf(it));
    const turns = (this.#turns ?? [])
      .map((turn, index, all) => (wasPassedOn(turn, all[index - 1]) && !inFlight.includes(turn) ? { ...turn, message: "" } : turn))
      .filter((turn) => !inFlight.includes(turn));
    const rows = [
      this.#turns?.length >= this.#last && ["earlier", () => this.#earlier()],
      ...turns.map((turn) => [turn, () => exchange(this.name, turn, this.#view)]),
      ...[...this.#sendings].map(([number, { node }]) => [number, () => node]),
      turns.some(waits) && !waits(turns.at(-1)) && ["pointer", () => this.#pointer()],
    ];
    following(() => redrawRows(this.node, rows));
  }
}
