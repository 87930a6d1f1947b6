// Calls to the server. EventSource cannot send a token, so streams are read through fetch.

import { identity } from "./identity.js";

const PATIENCE_MS = 30_000;
const PAGE = 500;
const REFUSED = "The server does not accept your token. Enter it again at the top right.";

// `status` is 0 when no answer came, and then the server may or may not have acted.
export class ServerError extends Error {
  constructor(message, status = 0, token = "") {
    super(message);
    Object.assign(this, { status, token });
  }
}

export const residentPath = (name) => `api/residents/${encodeURIComponent(name)}`;

export const asUser = (url, query = {}) => `${url}?${new URLSearchParams({ ...query, ...(identity.user && { user: identity.user }) })}`;

function lost() {
  throw new ServerError("The connection was lost.");
}

// A POST has no time limit, since a model or a tool may take minutes.
export async function request(url, { method, body, key, headers = {}, token = identity.token, signal } = {}) {
  const response = await fetch(url, {
    method: method ?? (body ? "POST" : "GET"),
    body: body && JSON.stringify({ user: identity.user || null, ...body }),
    signal: signal ?? (body ? undefined : AbortSignal.timeout(PATIENCE_MS)),
    headers: {
      ...headers,
      ...(token && { Authorization: `Bearer ${token}` }),
      ...(body && { "Content-Type": "application/json" }),
      ...(key && { "Idempotency-Key": key }),
    },
  }).catch(() => {
    throw new ServerError("The server cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401) throw new ServerError(REFUSED, 401, token); // The server's own words are for programs.
  const problem = await response.json().catch(() => ({}));
  throw new ServerError(problem.detail ?? `The server answered with HTTP ${response.status}.`, response.status, token);
}

export async function call(url, options) {
  const response = await request(url, options);
  return response.status === 204 ? null : response.json().catch(lost);
}

// The frames of a stream of server-sent events. Leaving the loop closes the connection.
export async function* frames(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let rest = "", read; !(read = await reader.read().catch(lost)).done; ) {
      const blocks = (rest + read.value).split("\n\n");
      rest = blocks.pop();
      for (const lines of blocks.map((block) => block.split("\n"))) {
        const field = (name) => lines.find((line) => line.startsWith(`${name}: `))?.slice(name.length + 2);
        yield { id: Number(field("id")), data: JSON.parse(field("data") ?? "null") };
      }
    }
    lost();
  } finally {
    reader.cancel().catch(console.debug);
  }
}

// Post, give each piece of the answer to `onPiece`, and return the last frame, which holds the whole.
export async function streamed(url, options, onPiece) {
  for await (const { data } of frames(await request(url, options))) {
    if (!data) continue; // A comment that keeps a quiet stream open.
    if (data.detail) throw new ServerError(data.detail, 500);
    if (!("text" in data)) return data;
    onPiece(data);
  }
}

export async function everyResident(count) {
  const pages = Array.from({ length: Math.ceil(count / PAGE) }, (_, page) => `api/residents?limit=${PAGE}&offset=${page * PAGE}`);
  return (await Promise.all(pages.map((url) => call(url)))).flat();
}

// Whether a call gets past the refusal with this status.
const passes = (calling, status) => calling.then(() => true, (error) => (error.status === status ? false : Promise.reject(error)));

// Gives "owner", "client" or "useless". A server with no token of its own lets any token in, as if none were
// sent. One that has a token throws a 401 for a wrong one.
export async function kindOfToken(token) {
  await call("api/universe", { token });
  if (!token) return "client";
  if (await passes(call("api/hand-offs", { token }), 403)) return "owner";
  return (await passes(call("api/universe", { token: "" }), 401)) ? "useless" : "client";
}
