// What a tab keeps of one conversation across a reload: the draft, and each message whose reply has not come.

export class Unsent {
  #place;
  #kept;

  constructor(place) {
    this.#place = `unsent ${place}`;
    this.#kept = JSON.parse(sessionStorage.getItem(this.#place)) ?? { draft: "", doubts: [] };
  }

  #save(change) {
    Object.assign(this.#kept, change);
    try {
      sessionStorage.setItem(this.#place, JSON.stringify(this.#kept));
    } catch (error) {
      console.debug(error); // A paste of megabytes does not fit, and then lasts only until a reload.
    }
  }

  get draft() {
    return this.#kept.draft;
  }

  set draft(draft) {
    this.#save({ draft });
  }

  get doubts() {
    return this.#kept.doubts;
  }

  doubt(message) {
    return this.doubts.find((it) => it.message === message);
  }

  // The same words keep the same key until a reply has come, so the server acts on them once.
  // `earlier` is the id of the last turn before it, which tells its turn from older ones with the same words.
  open(message, earlier) {
    const key = crypto.getRandomValues(new Uint32Array(4)).join("-"); // randomUUID needs HTTPS.
    if (!this.doubt(message)) this.#save({ doubts: [...this.doubts, { message, key, earlier }] });
    return this.doubt(message);
  }

  close(message) {
    this.#save({ doubts: this.doubts.filter((it) => it.message !== message) });
  }
}
