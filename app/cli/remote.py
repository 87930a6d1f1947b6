"""Reach a resident through the server that is running on its home, using the owner's token."""

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self
from urllib.parse import quote, urlencode

import httpx

from kaiverse.address import Address
from kaiverse.base.apprentice import Procedure, Stats
from kaiverse.base.errors import KaiverseError, UnavailableError
from kaiverse.base.later import Message
from kaiverse.base.lessons import Lesson
from kaiverse.base.life import DiaryEntry, MindEvent, Project, SelfState
from kaiverse.base.runs import Run
from kaiverse.base.transcript import HandOff, Line, Reply, Turn

BUSY_TRIES = 30


class Connection:
    def __init__(self, address: Address) -> None:
        self.url = address.url
        self._client = httpx.Client(
            base_url=address.url,
            headers={"Authorization": f"Bearer {address.token}", "Content-Type": "application/json"},
            timeout=httpx.Timeout(None, connect=5),  # Tools and models have time-outs of their own.
            trust_env=False,  # The token must not pass through a proxy.
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    @contextmanager
    def _response(
        self, method: str, path: str, body: dict[str, Any] | None = None
    ) -> Iterator[httpx.Response]:
        """Send a request. Retry while the server is busy, since a local command would also wait its turn."""
        content = None if body is None else json.dumps(body)
        try:
            for tries_left in reversed(range(BUSY_TRIES)):
                with self._client.stream(method, path, content=content) as response:
                    if response.is_success:
                        yield response
                        return
                    # A longer wait is one of the owner's limits, and not a busy moment.
                    if response.headers.get("Retry-After") != "1" or not tries_left:
                        raise KaiverseError(_cause(response))
                time.sleep(float(response.headers["Retry-After"]))
        except httpx.TransportError as error:
            raise UnavailableError(f"Lost the server at {self.url}: {error}") from None

    def get(self, path: str, **query: str | int | None) -> Any:
        given = {name: value for name, value in query.items() if value is not None}
        with self._response("GET", f"{path}?{urlencode(given, errors='replace')}") as response:
            return json.loads(response.read())

    def post(self, path: str, **body: object) -> Any:
        with self._response("POST", path, body) as response:
            return json.loads(response.read() or "null")

    def delete(self, path: str) -> None:
        with self._response("DELETE", path) as response:
            response.read()

    def stream(self, method: str, path: str, body: dict[str, Any] | None = None) -> Iterator[Any]:
        """Yield the data of each server-sent event."""
        with self._response(method, path, body) as response:
            rest = b""
            for chunk in response.iter_bytes():  # Not `iter_lines`, which also splits at U+2028.
                *lines, rest = (rest + chunk).split(b"\n")
                yield from (json.loads(line[5:]) for line in lines if line.startswith(b"data:"))

    def states(self, limit: int) -> list[tuple[str, SelfState]]:
        return [(it["name"], SelfState(**it["state"])) for it in self.get("/api/residents", limit=limit)]

    def residents(self) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        while page := self.get("/api/residents", offset=len(found)):
            found += page
        return found

    def events(self) -> Iterator[MindEvent]:
        return map(MindEvent.model_validate, self.stream("GET", "/api/events"))


def _cause(response: httpx.Response) -> str:
    if response.headers.get("Content-Type") == "application/json":
        return str(json.loads(response.read())["detail"])
    return f"The server failed with HTTP {response.status_code}. Its log has the cause."


def _quoted(text: str) -> str:
    return quote(text, safe="", errors="replace")


class RemoteUniverse:
    """The methods of `Universe` that the commands use, over HTTP."""

    def __init__(self, server: Connection) -> None:
        self._server = server

    def _resident_or_default(self, name: str | None) -> "RemoteResident":
        return RemoteResident(self._server, name)

    def hand_offs(self) -> list[HandOff]:
        return [HandOff(**it) for it in self._server.get("/api/hand-offs")]

    def scene(self, *, place: str) -> "RemoteScene":
        return RemoteScene(self._server, place)


class RemoteScene:
    def __init__(self, server: Connection, place: str) -> None:
        self._server, self._place = server, place

    def say(self, text: str, user: str | None) -> list[Line]:
        return [
            Line(**it) for it in self._server.post("/api/scenes/say", place=self._place, text=text, user=user)
        ]

    def play(self) -> list[Line]:
        return [Line(**it) for it in self._server.post("/api/scenes/play", place=self._place)]


class RemoteResident:
    """The methods of `Resident` that the commands use, over HTTP."""

    def __init__(self, server: Connection, name: str | None) -> None:
        self._server = server
        wanted = name or server.get("/api/universe")["default_resident"]
        self._path = f"/api/residents/{_quoted(wanted)}"
        self.name: str = server.get(f"{self._path}/profile")["name"]

    @property
    def state(self) -> SelfState:
        return SelfState(**self._server.get(f"{self._path}/state"))

    def projects(self) -> list[Project]:
        return [Project(**it) for it in self._server.get(f"{self._path}/projects")]

    def diary(self, days: int = 7) -> list[DiaryEntry]:
        return [DiaryEntry(**it) for it in self._server.get(f"{self._path}/diary", days=days)]

    def answer_as_person(self, text: str, user: str | None = None, *, thread: str | None = None) -> None:
        self._server.post(f"{self._path}/answer-as-person", text=text, user=user, thread=thread)

    def hand_back(self, user: str | None = None, *, thread: str | None = None) -> None:
        self._server.post(f"{self._path}/hand-back", user=user, thread=thread)

    def greet(self, user: str | None = None, *, thread: str | None = None) -> str:
        return str(self._server.post("/api/greet", resident=self.name, user=user, thread=thread)["text"])

    def ask(
        self,
        message: str,
        user: str | None = None,
        *,
        thread: str | None = None,
        on_text: Callable[[str], object] | None = None,
    ) -> Reply:
        body = {"message": message, "resident": self.name, "user": user, "thread": thread}
        if on_text is None:
            return Reply(**self._server.post("/api/ask", **body))
        for event in self._server.stream("POST", "/api/ask/stream", body):
            if "reply" in event:
                return Reply(**event["reply"])
            if "detail" in event:
                raise KaiverseError(event["detail"])
            on_text(event["text"])
        raise UnavailableError("The server stopped before it had answered.")

    def run(
        self, goal: str, user: str | None = None, max_steps: int | None = None, *, thread: str | None = None
    ) -> Run:
        body = {"goal": goal, "resident": self.name, "user": user, "thread": thread, "max_steps": max_steps}
        return Run(**self._server.post("/api/agent/run", **body))

    def approve(self, run_id: str, approved: bool = True, step: int | None = None) -> Run:
        path = f"{self._path}/runs/{_quoted(run_id)}/approve"
        return Run(**self._server.post(path, approved=approved, step=step))

    def runs(self, user: str | None = None, limit: int = 20) -> list[Run]:
        return [Run(**it) for it in self._server.get(f"{self._path}/runs", user=user, limit=limit)]

    def transcript(self, user: str | None = None, thread: str | None = None) -> list[Turn]:
        return [Turn(**it) for it in self._server.get(f"{self._path}/transcript", user=user, thread=thread)]

    def inbox(self, user: str | None = None, after: int = 0) -> list[Message]:
        return [Message(**it) for it in self._server.get(f"{self._path}/inbox", user=user, after=after)]

    def feedback(self, run_id: str, good: bool, note: str | None = None) -> None:
        self._server.post(f"{self._path}/runs/{_quoted(run_id)}/feedback", good=good, note=note)

    def teach_many(self, rows: Sequence[Mapping[str, Any]]) -> None:
        self._server.post(f"{self._path}/lessons", rows=rows)

    def lessons(self, *, every: bool = False) -> list[Lesson]:
        return [Lesson(**it) for it in self._server.get(f"{self._path}/lessons", every=int(every))]

    def edit_lesson(self, lesson_id: str, **changes: Any) -> None:
        self._server.post(f"{self._path}/lessons/{_quoted(lesson_id)}", **changes)

    def delete_lesson(self, lesson_id: str) -> None:
        self._server.delete(f"{self._path}/lessons/{_quoted(lesson_id)}")

    def stats(self, days: int = 30) -> Stats:
        return Stats(**self._server.get(f"{self._path}/stats", days=days))

    def procedures(self) -> list[Procedure]:
        return [Procedure(**it) for it in self._server.get(f"{self._path}/procedures")]

    def delete_procedure(self, name: str) -> None:
        self._server.delete(f"{self._path}/procedures/{_quoted(name)}")
