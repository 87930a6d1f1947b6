"""Post a silent message to a Discord webhook when a resident moves, falls asleep or wakes.

Only the process that ticks posts, and a scratch copy never does. The feed stops if the webhook is deleted.
"""

import logging
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress

import httpx

from kaiverse.base.errors import InputError
from kaiverse.base.life import ASLEEP, MindEvent, SelfState
from kaiverse.storage.feeds import EventStore
from kaiverse.world.simulation.life import Life

MAX_CONTENT = 2_000
"""Discord's limit on a message's length. We count UTF-16 units, which never undercounts."""
MAX_LINE_CHARS = 400
SILENT = 1 << 2 | 1 << 12
"""The message flags SUPPRESS_EMBEDS and SUPPRESS_NOTIFICATIONS."""
GAP_SECONDS = 2.0
"""The minimum time between posts. Changes within that time are sent in one post."""
RETRY_SECONDS = 30.0
MAX_WAIT_SECONDS = 86_400.0

log = logging.getLogger("kaiverse")


def _checked_url(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        if (parsed := httpx.URL(url.strip())).scheme in ("http", "https") and parsed.host:
            return parsed
    raise InputError("discord_webhook must be a URL, such as https://discord.com/api/webhooks/ID/TOKEN.")


def _plain(text: str) -> str:
    """Shorten the text to one line, and escape Discord's markup."""
    return re.sub(r"[\\*_~`|>#\[\]<@:-]", r"\\\g<0>", " ".join(text.split())[:MAX_LINE_CHARS])


def _wait_asked(response: httpx.Response) -> float:
    """The seconds that Discord wants before the next post."""
    asked: list[object] = []
    if response.headers.get("X-RateLimit-Remaining") == "0":
        asked.append(response.headers.get("X-RateLimit-Reset-After"))
    if response.status_code == 429:
        asked.append(response.headers.get("Retry-After"))
        with suppress(ValueError, AttributeError):
            asked.append(response.json().get("retry_after"))
    seconds = []
    for value in asked:
        with suppress(ValueError):
            seconds.append(float(str(value)))
    return min(max(seconds, default=RETRY_SECONDS if asked else 0), MAX_WAIT_SECONDS)


class DiscordFeed:
    """Posts from a background thread. Only the latest unsent line of each resident is kept."""

    def __init__(self, url: str, states: Mapping[str, SelfState], leading: Callable[[], bool]) -> None:
        self._url, self._leading = _checked_url(url), leading
        self._seen = {name: (state.location, state.status in ASLEEP) for name, state in states.items()}
        self._waiting: dict[str, str] = {}
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._failing = False
        self._thread = threading.Thread(target=self._run, name="kaiverse-discord", daemon=True)
        self._thread.start()

    def on_event(self, event: MindEvent) -> None:
        if event.kind != "presence":
            return
        now = (event.data["location"], event.data["status"] in ASLEEP)
        before, self._seen[event.resident] = self._seen.get(event.resident), now
        # Servers that share a database all get each event, so only the leader posts.
        if now != before and self._leading():
            with self._lock:
                self._waiting[event.resident] = _plain(event.text)

    def close(self) -> None:
        self._closing.set()
        self._thread.join(GAP_SECONDS)

    def _run(self) -> None:
        asked: float | None = 0
        with httpx.Client(timeout=10) as client:
            while asked is not None and not self._closing.wait(max(asked, GAP_SECONDS)):
                asked = self._post(client)
            if asked == 0:
                self._post(client)

    def _next_lines(self) -> dict[str, str]:
        lines, size = {}, 0
        with self._lock:
            for name, line in self._waiting.items():
                size += len(line.encode("utf-16-le")) // 2 + 1
                if size > MAX_CONTENT:
                    break
                lines[name] = line
        return lines

    def _post(self, client: httpx.Client) -> float | None:
        """Send the lines that fit in one message. Return the seconds to wait, or None to stop for good."""
        if not (lines := self._next_lines()):
            return 0
        message = {"content": "\n".join(lines.values()), "allowed_mentions": {"parse": []}, "flags": SILENT}
        try:
            response = client.post(self._url, json=message)
        except httpx.HTTPError as error:
            return self._failed(type(error).__name__)
        if response.status_code in (401, 403, 404):  # Discord bans an address that keeps trying these.
            log.warning("Discord refused the webhook (HTTP %d), so the feed stops.", response.status_code)
            return None
        if response.is_server_error:
            return self._failed(f"HTTP {response.status_code}")
        if response.status_code != 429:
            self._settle(lines, response)
        return _wait_asked(response)

    def _settle(self, lines: Mapping[str, str], response: httpx.Response) -> None:
        if not response.is_success:
            log.warning("Discord did not take a presence message (HTTP %d).", response.status_code)
        self._failing = False
        with self._lock:
            self._waiting = {name: line for name, line in self._waiting.items() if lines.get(name) != line}

    def _failed(self, cause: str) -> float:
        """Warn once, without the secret URL, and return the seconds to wait before retrying."""
        if not self._failing:
            log.warning("Cannot reach the Discord webhook (%s). It will be tried again.", cause)
        self._failing = True
        return RETRY_SECONDS


@contextmanager
def feeding(webhook: str, life: Life, events: EventStore) -> Iterator[None]:
    """Post the residents' changes for as long as this is open."""
    states = {sheet.name: life.state(sheet.name) for sheet in life.cast.values()}
    with closing(DiscordFeed(webhook, states, lambda: life.leading)) as feed:
        unsubscribe = events.subscribe(feed.on_event)
        try:
            yield
        finally:
            unsubscribe()
