"""A game engine over HTTP, and group chats, pictures and formats under /v1."""

import json
from base64 import b64encode

from typer.testing import CliRunner

from kaiverse import CurrentUser, tool
from kaiverse.cli import app
from kaiverse.testing import ScriptedModel, call

INN = {"builtin_worlds": False, "worlds": ["Inn", "Quay"], "residents": [{"name": "Bram"}, {"name": "Marta"}]}


def test_only_the_owner_moves_time_saves_and_loads(serve):
    served = serve(**INN)
    steps = [
        ("save", {"name": "a"}),
        ("clock/advance", {"minutes": 90}),
        ("worlds/close", {"name": "quay"}),
        ("residents", {"name": "Pia"}),
        ("residents/Bram/regard", {"by": 0.5, "colleague": "Pia"}),
        ("residents/Marta/remove", {}),
    ]
    for path, body in [*steps, ("load", {"name": "a"})]:
        assert served.http.post(f"/api/{path}", json=body).status_code == 403
    assert all(
        served.http.post(f"/api/{path}", json=body, headers=served.owner).is_success for path, body in steps
    )
    seen = served.http.get("/api/universe").json()
    assert (seen["now"], seen["speed"], seen["closed_worlds"]) == ("2027-03-01T13:30:00Z", 0, ["Quay"])
    assert served.post("/api/load", served.owner, name="a").json() == {"now": "2027-03-01T12:00:00Z"}
    assert [it["name"] for it in served.http.get("/api/residents").json()] == ["Bram", "Marta"]
    for path, body in (("save", {"name": "../a"}), ("load", {"name": "b"}), ("residents", {"card": "x.png"})):
        assert served.http.post(f"/api/{path}", json=body, headers=served.owner).status_code == 422


def test_a_scene_over_http_and_from_the_command_line(serve, home):
    model = ScriptedModel("Aye. So it is.")
    served = serve(model=model, **INN)
    said = {"place": "Inn", "text": "Marta, is it late?", "user": "u", "context": "A bell rings."}
    with served.http.stream("POST", "/api/scenes/say/stream", json=said) as response:
        events = [json.loads(it[5:]) for it in response.iter_lines() if it.startswith("data:")]
    assert (
        events[0] == {"speaker": "Marta", "text": "Aye."}
        and events[-1]["lines"][0]["text"] == "Aye. So it is."
    )
    assert "A bell rings." in model.prompts[-1]
    assert len(served.post("/api/scenes/play", place="Inn", turns=3).json()) == 3
    chat = CliRunner().invoke(app, ["chat", "--home", str(home), "--place", "inn"], input="Bram, hello\n")
    assert "Bram> Aye." in chat.output
    assert len(served.post("/api/scenes/transcript", place="Inn").json()) == 7
    assert "bell" not in served.universe.export_user("u")


def test_the_owner_answers_a_waiting_thread_by_command(serve, home):
    served = serve(
        residents=[{"name": "Leo", "hands_off_to": ["a person"]}],
        model=ScriptedModel(call("hand_off", to="a person")),
    )
    served.post("/api/ask", message="get me a human", user="u")
    assert served.http.get("/api/hand-offs").status_code == 403
    command = ["hand-offs", "--home", str(home)]
    assert "resident Leo, user u" in CliRunner().invoke(app, command).output
    CliRunner().invoke(app, [*command, "--user", "u", "--answer", "Here I am.", "--back"])
    assert served.universe["Leo"].inbox("u")[0].text == "Here I am." and not served.universe.hand_offs()


def test_a_group_chat_keeps_each_name_and_repeats_no_effect(serve):
    poured = []

    @tool(trusted=True)
    def pour_ale(user: CurrentUser) -> str:
        """Pour an ale."""
        poured.append(user)
        return "Poured."

    def answer(messages):
        return call("pour_ale") if messages[-1].text.endswith("pour me an ale") else "There."

    model = ScriptedModel(answer)
    served = serve(model=model, tools=[pour_ale], **INN)
    served.universe["Marta"].memory.remember("My usual ale is zqstout.", "Lee")
    chat = [
        {"role": "user", "name": "Kim", "content": "Evening."},
        {"role": "assistant", "name": "Bram", "content": "Hm."},
        {"role": "user", "name": "Lee", "content": "pour me an ale"},
    ]

    def reply(messages):
        return served.post("/v1/chat/completions", model="Marta", messages=messages).json()["choices"][0][
            "message"
        ]

    first = reply(chat)
    assert first["content"] == "There." and poured == ["Lee"]
    assert "Kim (a user): Evening." in model.prompts[0] and "Bram: Hm." in model.prompts[0]
    assert "zq" not in "".join(model.prompts)
    assert "Nothing was done just now" in reply(chat)["content"] and poured == ["Lee"]
    reply([*chat, first, chat[-1]])
    assert poured == ["Lee", "Lee"]


def test_v1_passes_on_pictures_and_honours_a_format(serve):
    model = ScriptedModel("A cat.", "Well, a cat.", '{"animal": "cat"}')
    served = serve(model=model)
    url = "data:image/png;base64," + b64encode(b"\x89PNG" + bytes(1_100_000)).decode()
    shown = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]}
    history = [
        shown,
        {"role": "assistant", "content": "Nice."},
        {"role": "user", "content": "what was it?", "name": "Kim"},
    ]
    assert served.post("/v1/chat/completions", model="Leo", messages=history).is_success
    assert model.requests[-1][-1].content[-1]["image_url"]["url"] == url and '"Kim"' in model.prompts[-1]
    wanted = {
        "type": "json_schema",
        "json_schema": {"name": "a", "schema": {"type": "object", "required": ["animal"]}},
    }
    messages = [{"role": "user", "content": "what are you doing?"}]
    answer = served.post(
        "/v1/chat/completions", model="Leo", messages=messages, response_format=wanted
    ).json()
    assert json.loads(answer["choices"][0]["message"]["content"]) == {"animal": "cat"}
    shown["content"][0]["image_url"]["url"] = "pictures/mine.png"
    served.post("/v1/chat/completions", model="Leo", messages=[shown])
    assert "must be sent as a data URL" in model.prompts[-1]
    assert served.post("/api/ask", message="and this?", images=["pictures/mine.png"]).status_code == 422
    assert "Chat Completions" in served.post("/v1/responses", input="hi").json()["error"]["message"]


def test_past_a_limit_http_gives_429_and_only_the_owner_sees_who_spent(serve):
    served = serve(model=ScriptedModel("Hello."), limits={"user_tokens_per_day": 10})
    statuses = [served.post("/api/ask", message="hello", user=user) for user in "uuv"]
    assert [it.status_code for it in statuses] == [200, 429, 200] and statuses[1].headers[
        "Retry-After"
    ] == "43200"
    chat = {"model": "Leo", "user": "u", "messages": [{"role": "user", "content": "hi"}]}
    assert served.post("/v1/chat/completions", **chat).status_code == 429
    for headers, users in ((None, {None}), (served.owner, {None, "u", "v"})):
        assert {
            it["user"]
            for it in served.http.get("/api/residents/Leo/stats", headers=headers).json()["spending"]
        } == users
