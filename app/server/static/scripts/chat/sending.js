// A message that the transcript does not hold yet, with its reply: awaited, arriving in pieces, or lost.

import { button, el } from "../dom.js";
import { ownMessage } from "./turn.js";

export class Sending {
  #bubble = el("article", { class: "turn" });
  #streamed = el("p");
  request = null; // The AbortController of the request that is under way.
  earlier = Infinity; // The id of the last turn before it, once that is known.
  replied = false;
  refused = false;
  overdueAt = null;

  constructor(message) {
    this.message = message;
    this.node = el("div", { class: "exchange" }, ownMessage(message), this.#bubble);
  }

  get hasText() {
    return Boolean(this.#streamed.textContent);
  }

  wait() {
    this.request?.abort();
    [this.request, this.refused] = [new AbortController(), false];
    this.#streamed.replaceChildren();
    this.#bubble.ariaBusy = true;
    this.#bubble.replaceChildren(this.#streamed);
    return this.request.signal;
  }

  add(piece) {
    this.#streamed.append(piece);
  }

  // The reply came, and the transcript cannot be had just now.
  show(text) {
    this.#bubble.ariaBusy = null;
    this.#streamed.replaceChildren(text);
  }

  fail(reason, retry) {
    this.request = this.#bubble.ariaBusy = null;
    const again = el("footer", {}, el("span", { class: "choice" }, button({ onclick: retry }, "Send again")));
    this.#bubble.replaceChildren(...(this.hasText ? [this.#streamed] : []), el("p", { class: "error" }, reason), again);
  }
}
