// The chat panel: the box to write in, and the conversation that is on show.

import { byId, isSecondClick, write } from "../dom.js";
import { Conversation } from "./conversation.js";
import { following, toEnd } from "./scrolling.js";

const MAX_CHARACTERS = 10_000; // The server's limit.

const box = byId("message");
const conversations = new Map();
let current;

const caution = (text) => following(() => write(byId("caution"), text));

function excess() {
  const length = [...box.value.trim()].length;
  const [has, most] = [length, MAX_CHARACTERS].map((it) => it.toLocaleString("en"));
  return length > MAX_CHARACTERS ? `This message has ${has} characters, and the limit is ${most}. Shorten it to send it.` : "";
}

function fit() {
  caution(excess());
  following(() => {
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight + box.offsetHeight - box.clientHeight}px`;
  });
}

function setDraft(conversation, text) {
  conversation.unsent.draft = text;
  if (conversation !== current) return;
  box.value = text;
  fit();
}

const composer = {
  caution,
  giveBack: (conversation, message) => conversation.unsent.draft || setDraft(conversation, message),
  takeBack: (conversation, message) => conversation.unsent.draft.trim() === message && setDraft(conversation, ""),
};

function opened(name, user, place) {
  const conversation = new Conversation(name, user, place, composer);
  // A reload may have cut off a message. It comes back to the box, until the transcript shows that it arrived.
  const doubt = conversation.unsent.doubts.at(-1);
  if (doubt) composer.giveBack(conversation, doubt.message);
  return conversation;
}

// Show the talk of this user with this resident of this home. `withDraft` brings along what is in the box.
export function talkTo({ home, user, name }, withDraft = false) {
  const place = JSON.stringify([home, user, name]);
  if (!conversations.has(place)) conversations.set(place, opened(name, user, place));
  if (current === conversations.get(place)) return current;
  const typed = withDraft || !current ? box.value : "";
  current = conversations.get(place);
  byId("turns").replaceChildren(current.node);
  box.placeholder = `Ask ${name}, or give a task`;
  setDraft(current, typed || current.unsent.draft);
  toEnd();
  return current;
}

function submit(event) {
  event.preventDefault();
  const message = box.value.trim();
  if (!message || excess()) return;
  if (!current) return caution("Nothing was sent, as the server has not let this page in yet.");
  setDraft(current, "");
  current.send(message);
}

byId("composer").addEventListener("submit", submit);
box.addEventListener("keydown", (event) => void (event.key === "Enter" && !event.shiftKey && !event.isComposing && submit(event)));
box.addEventListener("input", () => {
  if (current) current.unsent.draft = box.value;
  fit();
});

byId("openers").addEventListener("click", (event) => {
  if (!event.target.matches("button") || !current || isSecondClick(event)) return;
  current.send(event.target.textContent);
  box.focus();
});

// A resident that was just picked has the focus, so "/" searches again, and any other letter begins a message.
byId("resident").addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  if ([...key].length === 1 && key !== "/" && !ctrlKey && !metaKey) box.focus();
});
