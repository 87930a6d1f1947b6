// The dialog that asks for a name and a token. It stays open until the server has accepted them.

import { byId, write } from "../dom.js";
import { kindOfToken } from "../server/api.js";
import { actingUser, become, identity } from "../server/identity.js";
import { refresh } from "../server/pulse.js";
import { announce, showLocked } from "./notices.js";

const MAX_NAME = 256;
const OPEN_TO_ALL = "You are the owner, with no name: the facts that you tell are open to all users.";
const SHARED = "What you tell is kept under “anonymous”, which everyone with no name shares.";
const NOT_THE_OWNERS = "That is not the owner’s token, and this server needs no other.";
const NO_LONGER_OWNER = "The server no longer accepts your token, so you are not the owner now. Its new one is in the home’s store/server.json.";

const door = byId("door");
let refusal = "";
let attempt, onChange;

const keeping = () => (identity.user ? `What you tell is kept under “${identity.user}”.` : identity.owner ? OPEN_TO_ALL : SHARED);

function say(text, isError = true) {
  write(byId("verdict"), text);
  byId("verdict").classList.toggle("error", isError);
}

function refuse(reason) {
  say(reason);
  byId("token").select();
}

function hint() {
  const [user, token] = [byId("user").value.trim(), byId("token").value.trim()];
  const unchecked = "With no name, facts are shared by all who give none. With the owner’s token they are open to all users.";
  const nameless = token !== identity.token || refusal ? unchecked : identity.owner ? OPEN_TO_ALL : SHARED;
  write(byId("user-hint"), user ? "What you tell a resident is kept under this name." : nameless);
}

function open() {
  byId("user").value = identity.user;
  byId("token").value = identity.token;
  say(refusal);
  hint();
  door.showModal();
  if (refusal) byId("token").select();
}

async function enter(event) {
  event.preventDefault();
  const given = (attempt = { user: byId("user").value.trim(), token: byId("token").value.trim() });
  if ([...given.user].length > MAX_NAME) return say(`A name has at most ${MAX_NAME} characters.`);
  if (!/^[!-~]*$/.test(given.token)) return say("That token is wrong: a token is ASCII, with no spaces.");
  say("Checking…", false);
  try {
    const kind = await kindOfToken(given.token);
    if (given !== attempt) return;
    if (kind === "useless") return refuse(NOT_THE_OWNERS);
    become({ ...given, owner: kind === "owner" });
    door.close();
    unlock();
    onChange();
    refresh();
  } catch (error) {
    if (given !== attempt) return;
    if (error.status !== 401) return say(`${error.message} The token was not checked.`);
    refuse(given.token ? "That token is wrong." : "This server needs its token.");
  }
}

// Find out whose the stored token is. A restart may have given the owner a new one.
export async function checkToken() {
  const { token } = identity;
  const kind = token ? await kindOfToken(token) : "client";
  if (token !== identity.token) return;
  if (kind === "useless") announce(NO_LONGER_OWNER);
  become({ owner: kind === "owner", token: kind === "useless" ? "" : token });
  drawIdentity();
}

// The dialog opens by itself once. After Escape, the notice has a button that opens it.
export function lock() {
  const first = !refusal;
  refusal = identity.token ? "The server no longer accepts your token." : "This server needs its token.";
  showLocked(refusal);
  if (first && !door.open) open();
}

export function unlock() {
  refusal = "";
  drawIdentity();
}

function drawIdentity() {
  write(byId("identity"), actingUser() ?? "Owner");
  write(byId("keeping"), keeping());
  byId("keeping").classList.toggle("warning", actingUser() === null);
}

// `changed` is called as soon as the page may be someone else's.
export function watchDoor(changed) {
  onChange = changed;
  byId("identity").addEventListener("click", open);
  byId("trouble").lastElementChild.addEventListener("click", open);
  byId("leave").addEventListener("click", () => ((attempt = null), door.close()));
  door.addEventListener("input", hint);
  door.addEventListener("cancel", () => (attempt = null));
  door.querySelector("form").addEventListener("submit", enter);
}
