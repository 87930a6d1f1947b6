import json
import threading
import time
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from kaiverse import KaiverseError
from kaiverse import discord_feed as presence
from kaiverse.scratch import scratch_universe


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.posts.append((time.monotonic(), body))
        status, headers, text = self.server.answers.pop(0) if self.server.answers else (204, {}, "")
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def discord(monkeypatch):
    monkeypatch.setattr(presence, "GAP_SECONDS", 0.05)
    monkeypatch.setattr(presence, "RETRY_SECONDS", 0.05)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Webhook) as mock:
        mock.posts, mock.answers = [], []
        mock.url = f"http://127.0.0.1:{mock.server_port}/api/webhooks/1/hush"
        mock.text = lambda: "\n".join(body["content"] for _, body in mock.posts)
        threading.Thread(target=mock.serve_forever, args=(0.02,), daemon=True).start()
        yield mock
        mock.shutdown()


def _arrive(universe, name, world, activity="walking", status="Idle"):
    data = {"location": world, "status": status, "activity": activity}
    universe._core.events.publish("presence", name, f"{name}, in {world}: {activity}.", data)


def test_a_day_gives_a_few_silent_lines(open_universe, discord, until):
    universe = open_universe(discord_webhook=discord.url)
    universe.advance(timedelta(hours=16))
    until(lambda: universe["Leo"].state.location in discord.text())
    for _, body in discord.posts:
        assert (body["allowed_mentions"], body["flags"]) == ({"parse": []}, 4100)


def test_only_a_move_or_sleep_is_news(open_universe, discord, until):
    universe = open_universe(discord_webhook=discord.url, residents=[{"name": "Leo"}, {"name": "X"}])
    _arrive(universe, "Leo", universe["Leo"].state.location, "whistling")
    _arrive(universe, "X", universe["X"].state.location, "*dozing* @everyone", "Sleeping")
    until(discord.text)
    assert discord.text().endswith(r"\*dozing\* \@everyone.")
    assert "whistling" not in discord.text()


def test_a_crowd_is_split_within_the_limit(open_universe, discord, until):
    universe = open_universe(discord_webhook=discord.url)
    for number in range(40):
        _arrive(universe, f"R{number}", "The Forge", "🙂" * 900)
    until(lambda: discord.text().count("The Forge") == 40)
    assert max(len(body["content"].encode("utf-16-le")) // 2 for _, body in discord.posts) <= 2000


@pytest.mark.parametrize(
    ("answer", "least"),
    [
        ((429, {}, '{"retry_after": 0.4}'), 0.4),
        ((429, {"Retry-After": "0.4"}, "<html>"), 0.4),
        ((204, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset-After": "0.4"}, ""), 0.4),
        ((502, {}, ""), 0.05),
    ],
)
def test_it_waits_as_asked_and_loses_nothing(open_universe, discord, until, answer, least):
    discord.answers.append(answer)
    universe = open_universe(discord_webhook=discord.url)
    _arrive(universe, "A", "The Forge")
    until(lambda: discord.posts)
    _arrive(universe, "B", "The Forge")
    until(lambda: "B, in" in discord.text())
    assert discord.posts[1][0] - discord.posts[0][0] >= least
    assert discord.text().count("A, in") == (1 if answer[0] == 204 else 2)


def test_a_deleted_webhook_is_not_tried_again(open_universe, discord, until, caplog):
    discord.answers.append((404, {}, ""))
    universe = open_universe(discord_webhook=discord.url)
    _arrive(universe, "A", "The Forge")
    until(lambda: "feed stops" in caplog.text)
    _arrive(universe, "B", "The Forge")
    universe.close()
    assert len(discord.posts) == 1
    assert "hush" not in caplog.text


def test_a_scratch_copy_and_a_follower_post_nothing(open_universe, discord, home, monkeypatch):
    monkeypatch.setenv("KAI_DISCORD_WEBHOOK", discord.url)
    with scratch_universe(home) as copy:
        _arrive(copy, "A", "The Forge")
    with open_universe() as follower:
        follower._core.life.lead(False)
        _arrive(follower, "A", "The Forge")
    assert discord.posts == []


def test_a_webhook_must_be_a_url(open_universe):
    with pytest.raises(KaiverseError, match="discord_webhook must be a URL"):
        open_universe(discord_webhook="general")
