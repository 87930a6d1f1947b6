"""A loopback server that speaks the OpenAI, Anthropic, Gemini and Ollama wire formats."""

import json
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import takewhile

import pytest

from kaiverse.testing import ScriptedCall

READ, WRITTEN = 11, 7  # The token counts that every answer reports.
CUT = "✂"  # Ends an answer that reached the limit of tokens.
DROP = "↯"  # The word at which a stream's connection is dropped.
ENDINGS = {'"stop"': '"length"', '"end_turn"': '"max_tokens"', '"STOP"': '"MAX_TOKENS"'}
ENDINGS |= {'n": "tool_calls"': 'n": "length"', 'n": "tool_use"': 'n": "max_tokens"'}
SIGNATURE = "c2lnbmVk"  # Of the thoughts that come with calls. The provider needs it back.
PORTS = (
    set()
)  # Of every test's server so far: litellm's logging thread may ask Ollama of a model after a test.


def events(items, named=False):
    return [f"event: {item.get('type')}\n" * named + f"data: {json.dumps(item)}\n\n" for item in items]


def openai(pieces, stream, calls):
    head = {"id": "c1", "created": 1, "model": "gpt-4o-mini"}
    usage = {"prompt_tokens": READ, "completion_tokens": WRITTEN, "total_tokens": READ + WRITTEN}
    ending = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    # Some servers give no id, or the same one each time.
    made = [
        {"id": "c" if at < 2 else None, "type": "function", "function": it._asdict()}
        for at, it in enumerate(calls)
    ]
    if not stream:
        message = {"role": "assistant", "content": "".join(pieces)}
        message |= {"tool_calls": made, "reasoning_content": SIGNATURE} if calls else {}
        return {
            **head,
            "object": "chat.completion",
            "choices": [ending | {"message": message}],
            "usage": usage,
        }
    head["object"] = "chat.completion.chunk"
    deltas = [{"reasoning_content": SIGNATURE}] * bool(calls) + [{"content": piece} for piece in pieces]
    for at, (name, arguments) in enumerate(calls):
        parts = [made[at] | {"function": {"name": name, "arguments": ""}}]
        parts += [{"function": {"arguments": half}} for half in (arguments[:3], arguments[3:])]
        deltas += [{"tool_calls": [part | {"index": at}]} for part in parts]
    chunks = [{**head, "choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    last = {**head, "choices": [ending | {"delta": {}}], "usage": usage}
    return [*events([*chunks, last]), "data: [DONE]\n\n"]


def anthropic(pieces, stream, calls):
    usage = {"input_tokens": READ, "output_tokens": WRITTEN}
    head = {"id": "m1", "type": "message", "role": "assistant", "model": "claude-haiku-4-5", "usage": usage}
    ending = {"stop_reason": "tool_use" if calls else "end_turn"}
    thought = {"type": "thinking", "thinking": "Hm.", "signature": SIGNATURE}
    uses = [{"type": "tool_use", "id": f"toolu_{at}", "name": it.name} for at, it in enumerate(calls)]
    if not stream:
        uses = [use | {"input": json.loads(it.arguments)} for use, it in zip(uses, calls, strict=True)]
        content = [thought] * bool(calls) + [{"type": "text", "text": "".join(pieces)}, *uses]
        return {**head, "content": content, **ending}
    thinking = [
        {"type": "thinking_delta", "thinking": "Hm."},
        {"type": "signature_delta", "signature": SIGNATURE},
    ]
    blocks = [({"type": "thinking", "thinking": ""}, thinking)] * bool(calls)
    blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": it} for it in pieces]))
    for use, (_, arguments) in zip(uses, calls, strict=True):
        halves = [{"type": "input_json_delta", "partial_json": it} for it in (arguments[:3], arguments[3:])]
        blocks.append((use | {"input": {}}, halves))
    items = [{"type": "message_start", "message": {**head, "content": []}}]
    for at, (block, deltas) in enumerate(blocks):
        items.append({"type": "content_block_start", "index": at, "content_block": block})
        items += [{"type": "content_block_delta", "index": at, "delta": delta} for delta in deltas]
        items.append({"type": "content_block_stop", "index": at})
    items += [{"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"}]
    return events(items, named=True)


def gemini(pieces, stream, calls):
    def candidate(text, *parts, **more):
        return {"candidates": [{"content": {"role": "model", "parts": [{"text": text}, *parts]}, **more}]}

    usage = {"promptTokenCount": READ, "candidatesTokenCount": WRITTEN, "totalTokenCount": READ + WRITTEN}
    made = [{"functionCall": {"name": it.name, "args": json.loads(it.arguments)}} for it in calls]
    made[:1] = [it | {"thoughtSignature": SIGNATURE} for it in made[:1]]
    last = candidate("" if stream else "".join(pieces), *made, finishReason="STOP") | {"usageMetadata": usage}
    return events([*map(candidate, pieces), last]) if stream else last


def ollama(pieces, stream, calls):
    def line(text, **more):
        return {"model": "tiny", "message": {"role": "assistant", "content": text, **more}, "done": False}

    ending = {"done": True, "done_reason": "stop", "prompt_eval_count": READ, "eval_count": WRITTEN}
    made = [{"function": {"name": it.name, "arguments": json.loads(it.arguments)}} for it in calls]
    if not stream:
        return line("".join(pieces), **{"tool_calls": made} if calls else {}) | ending
    lines = [*map(line, pieces), *(line("", tool_calls=[it]) for it in made), line("") | ending]
    return [json.dumps(item) + "\n" for item in lines]


FORMATS = {
    "/chat/completions": openai,
    "/messages": anthropic,
    "enerateContent": gemini,
    "/api/chat": ollama,
    "/api/embed": lambda *_: {"embeddings": [[3.0, 4.0]], "prompt_eval_count": READ},
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        # After a fallback to Ollama, litellm's logging thread asks it about the first model.
        if self.path == "/api/show":
            self.reply(404, {"error": "model not found"})
            return
        if self.path == "/tokenize":  # As llama.cpp's server answers, with a token for each character.
            self.reply(200, {"tokens": [{"id": ord(it), "piece": it} for it in body["content"]]})
            return
        answer = server.script[min(len(server.requests), len(server.script) - 1)]
        server.requests.append(body)
        server.headers.append(str(self.headers))
        wire = next((wire for mark, wire in FORMATS.items() if mark in self.path), None)
        if answer is None:
            server.closing.wait()
        elif isinstance(answer, int) or wire is None:
            self.reply(answer if wire else 404, {"error": {"type": "error", "message": f"Refused: {body}"}})
        elif isinstance(answer, Exception):
            self.reply(400, {"error": {"type": "invalid_request_error", "message": str(answer)}})
        else:
            parts = answer if isinstance(answer, list) else [answer]
            text = "".join(it for it in parts if isinstance(it, str))
            words, calls = (
                re.findall(r"\S+\s*", text.removesuffix(CUT)),
                [it for it in parts if isinstance(it, ScriptedCall)],
            )
            content = wire(words, body.get("stream") or "stream" in self.path, calls)
            if wire is openai and body.get("stream") and not body.get("stream_options"):
                content = [re.sub(r', "usage": {.*?}', "", line) for line in content]
            self.reply(200, content, cut=text.endswith(CUT))

    def reply(self, status, content, cut=False):
        streamed = isinstance(content, list)
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        if streamed:
            content = takewhile(lambda event: json.dumps(DROP)[1:-1] not in event, content)
        text = "".join(content) if streamed else json.dumps(content)
        for ended, cut_off in ENDINGS.items() if cut else ():
            text = text.replace(ended, cut_off)
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider(monkeypatch):
    """Answers from `script` in turn. It alone can be reached.

    An item is text, a call, a list of those, an HTTP status, an exception (sent as a 400), or None to hang.
    """
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.script, server.requests, server.closing = ["Hello there."], [], threading.Event()
    server.headers = []
    server.url = f"http://127.0.0.1:{server.server_port}"
    PORTS.add(server.server_port)
    strays, resolve = [], socket.getaddrinfo

    def only_here(host, port, *args, **kwargs):
        if (host, port) not in (server.server_address, (b"127.0.0.1", server.server_port)):
            strays.append((host, port))
            raise OSError("not the test's server")
        return resolve(host, port, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", only_here)
    monkeypatch.setattr("kaiverse.language.model.backends.FIRST_PAUSE", 0)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.closing.set()
    server.shutdown()
    server.server_close()
    assert [(host, port) for host, port in strays if host != "127.0.0.1" or port not in PORTS] == []
