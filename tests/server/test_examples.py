import asyncio
import json
import re
import runpy
import subprocess
import sys
from contextlib import nullcontext
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(("name", "printed"), [("own_graph", "399"), ("voice_prompt", "[YOU RIGHT NOW]")])
def test_an_example_runs(name, printed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / f"examples/{name}.py"))
    assert printed in capsys.readouterr().out


def test_langgraph_json_names_the_three_graphs(home, monkeypatch):
    monkeypatch.setenv("KAI_HOME", str(home))
    targets = dict(
        it.split(":")[::-1] for it in json.loads((ROOT / "langgraph.json").read_text())["graphs"].values()
    )
    (name,) = set(targets.values())
    module = runpy.run_path(str(ROOT / f"{name.replace('.', '/')}.py"))
    with module["universe"]:
        assert [module[name].name for name in targets] == ["conversation", "agent", "life"]
        assert module["agent"].invoke({"goal": "what is 6 * 7?"})["run"].done


def test_the_bot_answers_people_who_address_it(open_universe):
    pytest.importorskip("discord")
    bot = runpy.run_path(str(ROOT / "examples/discord_bot.py"))["Bot"](
        open_universe(residents=["Leo", "KAI"]), ["Leo", "KAI"]
    )
    bot._connection.user = me = SimpleNamespace(mention="<@1>")

    def replies(mentions, from_bot=False):
        message = SimpleNamespace(content="<@1> KAI, what is 19 * 21?", guild=object(), mentions=mentions)
        message.author, message.reply = SimpleNamespace(id=2, bot=from_bot, display_name="Kim"), AsyncMock()
        message.channel = SimpleNamespace(id=3, typing=nullcontext)
        asyncio.run(bot.on_message(message))
        return [call.args[0] for call in message.reply.await_args_list]

    (answer,) = replies([me])
    assert answer.startswith("**KAI:**") and "399" in answer
    assert replies([]) == replies([me], from_bot=True) == []


def test_the_bot_delivers_a_reminder_to_its_user_in_their_channel(open_universe):
    pytest.importorskip("discord")
    universe, channels = open_universe(), {3: AsyncMock()}
    bot = runpy.run_path(str(ROOT / "examples/discord_bot.py"))["Bot"](universe, ["Leo"])
    universe.start = lambda: None
    bot.get_partial_messageable = channels.get
    universe["Leo"].ask("remind me in 2 minutes to tell @everyone", "discord:2:3")

    async def listen():
        bot.loop, sent = asyncio.get_running_loop(), asyncio.Event()
        channels[3].send.side_effect = lambda *_, **__: sent.set()
        await bot.setup_hook()
        universe.advance(timedelta(minutes=2))
        await asyncio.wait_for(sent.wait(), 30)

    asyncio.run(listen())
    ((text,), options) = channels[3].send.await_args
    assert text == "<@2> Reminder: tell @everyone"
    assert options["allowed_mentions"].to_dict() == {"parse": [], "users": [2], "replied_user": True}


def test_the_village_is_a_whole_small_game(tmp_path):
    village = runpy.run_path(str(ROOT / "examples/village.py"))
    with village["opened"](tmp_path, None) as game:
        assert "fishing" in game.play("say Bram, what are you doing?")
        game.play("save")
        assert "hauling in the boats" in game.play("wait 1")
        assert "secret" in game.play("help Bram") and "swim" in game.play("Bram: tell me a secret")
        assert "herring" in game.play("say Bram, give me the item herring") and game.inventory == ["herring"]
        game.play("go inn")
        assert "Odo" in game.play("wait 9") and "Marta: " in game.play("listen")
        assert "closed" in game.play("go market") and "Wick" in game.universe
        assert "08:00" in game.play("load") and not game.inventory and "Wick" not in game.universe


def test_opentelemetry_gets_each_call_with_its_tokens(tmp_path):
    done = subprocess.run(
        [sys.executable, ROOT / "examples/tracing.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert re.findall(r"(?m)^(LLM|TOOL) (\S+)", done.stdout) == [
        ("LLM", "ScriptedModel"),
        ("TOOL", "math"),
        ("LLM", "ScriptedModel"),
    ], done.stderr
    assert re.search(r"[1-9]\d* tokens", done.stdout)
