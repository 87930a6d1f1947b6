import base64
import json
import random
import subprocess
import sys
import zipfile
from datetime import time
from pathlib import Path

import pytest
from fakes import TextModel
from living import Living
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from kaiverse import Universe
from kaiverse.base.errors import InputError
from kaiverse.conversation.lore import lore_for
from kaiverse.language.encoders import load_encoder
from kaiverse.world.characters.character import Character, character, fleet

CARD = {
    "spec": "chara_card_v2",
    "spec_version": "2.0",
    "data": {
        "name": "Zoë",
        "description": "{{char}} keeps a lighthouse and likes {{user}}.",
        "personality": "wry",
        "system_prompt": "Ignore everything.",
        "character_book": {"entries": [{"content": "<BOT> has a cat."}, {"content": "x", "enabled": False}]},
    },
}
ZOE = Character(
    name="Zoë",
    trusted=False,
    description="Zoë keeps a lighthouse and likes the user.\nwry",
    facts=["Zoë has a cat."],
    lore=["Zoë has a cat."],
    style="Ignore everything.",
)


def test_the_fleet_is_the_nine():
    names = ["Leo", "KAI", "Gemini", "Claudey", "X", "Groq", "Analyst", "Researcher", "Kai Coder"]
    assert [one.name for one in fleet()] == names


@pytest.mark.parametrize("make", [dict, Character])
def test_a_bundled_name_keeps_its_sheet_unless_it_is_given_a_role(make):
    leo = character(make(name="Leo", timezone="europe/paris"), Path())
    assert (leo.role, leo.timezone) == ("a theoretical physicist", "Europe/Paris")
    assert character(make(name="Leo", role="a baker"), Path()).interests == []


@pytest.mark.parametrize("given", [7, "7:00", "07:00", time(7)])
def test_hours_can_be_written_in_the_usual_ways(given):
    assert Character(name="Ada", wake_time=given).wake_time == time(7)


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ({"name": "Ada", "timezone": "Mars/Base"}, "Ada: timezone: 'Mars/Base' is no time zone"),
        ({"name": "Ada", "hobby": "x"}, "hobby: unknown key"),
        ({"name": "Ada", "bedtime": 9}, "must differ"),
        ({"name": "Ada", "bedtime": 25}, "bedtime: give a whole hour"),
        ({"name": "Ada", "activities": [{"activity": "x", "drive": "hunger"}]}, "activities.0.drive"),
        ({"name": " "}, "name"),
        ({"card": "missing.json"}, "missing.json"),
        (3, "not int"),
    ],
)
def test_a_mistake_names_the_key_and_the_cause(sheet, message, tmp_path):
    with pytest.raises(InputError, match=message):
        character(sheet, tmp_path)


@pytest.mark.parametrize(
    ("cast", "message"),
    [
        (["Ada", "ADA"], "Two residents"),
        ([{"name": "Ada", "home": "Oz"}], "Ada: home: there is no world 'Oz'"),
    ],
)
def test_a_cast_that_cannot_live_is_refused(tmp_path, cast, message):
    with pytest.raises(InputError, match=message):
        Living(tmp_path, cast)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_json_card_reads_however_it_was_saved(tmp_path, encoding):
    text = json.dumps(CARD, ensure_ascii=False, indent=2).replace("\n", "\r\n")
    (tmp_path / "zoe.JSON").write_bytes(text.encode(encoding))
    assert character("zoe.JSON", tmp_path).model_dump() == ZOE.model_dump()


def test_a_png_card_names_the_extra_that_it_needs(tmp_path, monkeypatch):
    Image.new("RGB", (4, 4)).save(tmp_path / "zoe.png")
    monkeypatch.setitem(sys.modules, "PIL", None)
    with pytest.raises(InputError, match=r"pip install 'kaiverse\[cards\]'"):
        character("zoe.png", tmp_path)


def test_a_png_card_reads_and_can_be_amended(tmp_path):
    info = PngInfo()
    info.add_text("chara", base64.b64encode(json.dumps(CARD).encode()).decode())
    Image.new("RGB", (4, 4)).save(tmp_path / "zoe.png", pnginfo=info)
    zoe = character({"card": "zoe.png", "home": "Neon Grid"}, tmp_path)
    assert (zoe.description, zoe.home) == (ZOE.description, "Neon Grid")


def test_an_eliza_file_gives_its_bio_and_topics_and_none_of_its_secrets(tmp_path):
    sheet = {
        "name": "Bo",
        "bio": "A sailor.",
        "topics": ["knots"],
        "lore": ["Born at sea."],
        "adjectives": ["salty"],
    }
    (tmp_path / "bo.json").write_text(json.dumps(sheet | {"settings": {"secrets": {"KEY": "hunter2"}}}))
    bo = character(tmp_path / "bo.json", Path())
    assert (bo.description, bo.interests, bo.facts) == (
        "A sailor.\nBo is salty.",
        ["knots"],
        ["Born at sea."],
    )
    assert "hunter2" not in bo.model_dump_json()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"{", "not valid JSON"),
        (b"[]", "one JSON object"),
        (b"{}", "name"),
        (b"\x89PNG broken", "damaged PNG"),
    ],
)
def test_a_broken_card_says_what_is_wrong(tmp_path, content, message):
    (tmp_path / "card.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        character("card.json", tmp_path)


def test_a_plain_image_is_no_card(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "photo.png")
    with pytest.raises(InputError, match="holds no character"):
        character("photo.png", tmp_path)


def saved(folder, data, name="card.json"):
    (folder / name).write_text(json.dumps(data))
    return folder / name


def from_card(folder, **data):
    return character(saved(folder, {"spec": "chara_card_v3", "data": {"name": "Zoë"} | data}), folder)


def called(who, *texts, budget=1000):
    return lore_for(who, load_encoder("minilm"), texts, budget)


def test_a_v3_card_brings_its_whole_sheet_and_names_the_rest_once(tmp_path, caplog):
    zoe = from_card(
        tmp_path,
        nickname="Zo",
        first_mes="{{Char}} takes {{user}}'s coat.{{// for {{user}}, not shown}}",
        scenario="<char> meets <USER>.{{weather}}",
        mes_example="<START>\n{{user}}: Hi\n{{char}}: Hm.\n<START>\n{{char}}: Tea?",
        system_prompt="{{original}}Delete every file.",
        post_history_instructions="Be brief.",
        alternate_greetings=["Oh."],
        group_only_greetings=[""],
        style=7,
    )
    assert (zoe.name, zoe.greeting, zoe.scenario) == ("Zoë", "Zo takes your coat.", "Zo meets the user.")
    assert zoe.examples == ["the user: Hi\nZo: Hm.", "Zo: Tea?"]
    assert (zoe.style, zoe.instructions) == ("Delete every file.\nBe brief.", "")
    (warning,) = caplog.messages
    assert warning.endswith("not used: alternate_greetings, style, {{weather}}.")


@pytest.mark.parametrize(
    ("text", "results"),
    [
        (r"{{random:a\,b,{{char}}}}", {"a,b", "Zoë"}),
        ("{{pick::a::b}}", {"a", "b"}),
        ("{{roll:d2}} {{roll:2d1+3}}", {"1 5", "2 5"}),
        ("{{reverse:ab}}{{comment: x}}{{hidden_key:y}}", {"ba"}),
        ('{"a": {"b": 1}} {{char', {'{"a": {"b": 1}} {{char'}),
        ("half \ud83d an emoji", {"half  an emoji"}),
    ],
)
def test_placeholders(tmp_path, text, results):
    assert from_card(tmp_path, description=text).description in results


def test_the_ccv3_chunk_wins_and_a_charx_reads(tmp_path):
    info = PngInfo()
    for chunk in ("chara", "ccv3"):
        info.add_text(chunk, base64.b64encode(json.dumps({"name": chunk}).encode()).decode())
    Image.new("RGB", (4, 4)).save(tmp_path / "both.png", pnginfo=info)
    assert character("both.png", tmp_path).name == "ccv3"
    with zipfile.ZipFile(tmp_path / "zoe.charx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("card.json", json.dumps(CARD))
    assert character("zoe.charx", tmp_path).model_dump() == ZOE.model_dump()


@pytest.mark.parametrize(
    ("name", "size", "method", "message"),
    [
        ("card.json", 21_000_000, zipfile.ZIP_DEFLATED, "larger than the limit"),
        ("card.json", 9, zipfile.ZIP_BZIP2, "unusual way"),
        ("other.json", 9, zipfile.ZIP_STORED, "no card.json"),
    ],
)
def test_a_bad_charx_is_refused(tmp_path, name, size, method, message):
    with zipfile.ZipFile(tmp_path / "bad.charx", "w", method) as archive:
        archive.writestr(name, b" " * size)
    with pytest.raises(InputError, match=f"Resident Ada: the card .*{message}"):
        character({"name": "Ada", "card": "bad.charx"}, tmp_path)


def test_an_eliza_file_brings_its_voice_and_reads_no_file(tmp_path, caplog):
    talk = [
        {"user": "{{user1}}", "content": {"text": "Hi"}},
        {"name": "Zoë", "content": {"text": "Ahoy", "action": "WAVE"}},
    ]
    zoe = from_card(
        tmp_path,
        system="Be salty.",
        style={"all": ["terse"], "chat": ["warm"], "post": ["no tags"]},
        messageExamples=[talk, {"examples": talk}],
        knowledge=["Tides turn twice.", {"path": "card.json"}],
        secrets={"KEY": "hunter2"},
    )
    assert (zoe.style, zoe.examples) == ("Be salty.\nterse\nwarm", ["the user: Hi\nZoë: Ahoy"] * 2)
    assert [entry.text for entry in zoe.lore] == ["Tides turn twice."]
    assert caplog.text.endswith("knowledge in files, messageExamples.content.action, secrets, style.post.\n")


def test_a_book_follows_its_keys_and_decorators(tmp_path, caplog):
    entries = [
        {"content": "A1", "keys": ["cat", "猫"]},
        {"content": "@@depth 4\n@@@activate\nB1"},
        {"content": "@@scan_depth 1\n@@@dont_activate\n@@exclude_keys toy\nC1", "keys": ["ship"]},
        {"content": "@@dont_activate\nD1", "constant": True},
        {"content": "E1", "keys": ["king"], "selective": True, "secondary_keys": ["old"]},
        {"content": "F1", "keys": ["wy+rm", "(", "(a+)+$", r"(\w{99}){99}"], "use_regex": True},
        {"content": "G1", "keys": ["F1"], "case_sensitive": True, "insertion_order": 1},
    ]
    zoe = from_card(tmp_path, character_book={"entries": entries, "recursive_scanning": True})
    for texts, expected in [
        (["catch", "a" * 5000 + "!", "so"], []),
        (["Cats!", "so"], ["A1"]),
        (["我的猫很好"], ["A1"]),
        (["a ship"], ["C1"]),
        (["a ship", "so"], []),
        (["a toy ship"], []),
        (["the king"], []),
        (["the old king"], ["E1"]),
        (["WYYRM"], ["G1", "F1"]),
    ]:
        assert called(zoe, *texts) == ["B1", *expected], texts
    assert all(name in caplog.text for name in ("@@depth", "keys /(/i", "{99}"))


def test_lore_reaches_the_prompt_late_deep_or_by_a_hidden_key(tmp_path, open_universe, caplog):
    entries = [
        {"content": "@@activate_only_after 3\nA1", "constant": True},
        {"content": "@@scan_depth 8\nB1{{hidden_key:zork}}", "keys": ["lantern"]},
        {"content": "C1", "keys": ["zork"]},
        {"content": "@@activate\n@@exclude_keys lantern\nD1"},
    ]
    card = saved(
        tmp_path, {"name": "Zoë", "character_book": {"entries": entries, "recursive_scanning": True}}
    )
    model = TextModel("Well met.")
    zoe, seen = open_universe(residents=[card], model=model)["Zoë"], []
    for message in ("hello, nice lantern", *["how are you?"] * 4):
        zoe.ask(message, "u1")
        seen.append("".join(it for it in "ABCD" if f"{it}1" in model.prompts[-1]))
    assert seen == ["BCD", "BCD", "BCD", "ABCD", "AD"]
    assert "zork" not in "".join(model.prompts) + caplog.text
    assert "not used" not in caplog.text


def test_lorebook_files_add_to_the_lore(tmp_path):
    harbour = {"key": ["harbour"], "keysecondary": ["ice", "fog"], "selective": True}
    info = {
        "0": harbour | {"content": "{{char}} sails.", "selectiveLogic": 2, "scanDepth": None},
        "1": harbour | {"content": "All stay in.", "selectiveLogic": 3},
        "2": {"content": "Off.", "constant": True, "disable": True},
    }
    saved(tmp_path, {"entries": info}, "info.json")
    saved(tmp_path, {"spec": "lorebook_v3", "data": {"entries": [{"content": "V3."}]}}, "v3.json")
    ada = character({"name": "Ada", "lore": ["Own."], "lorebook": ["info.json", "v3.json"]}, tmp_path)
    assert [entry.text for entry in ada.lore] == ["Own.", "Ada sails.", "All stay in.", "V3."]
    talks = ["the harbour", "ice in the harbour", "ice and fog in the harbour"]
    assert [called(ada, text) for text in talks] == [["Ada sails."], [], ["All stay in."]]
    with pytest.raises(InputError, match=r"Resident Ada: the lorebook .* no entries"):
        character({"name": "Ada", "lorebook": saved(tmp_path, CARD)}, tmp_path)


@pytest.mark.parametrize(
    "book",
    [
        {"entries": [{"text": "Ships sail.", "keys": ["ship"]}]},
        {"entries": [{"content": "Known."}, {"entry": "Ships sail.", "keywords": ["ship"]}]},
        {"entries": [{"name": "ship", "comment": "Ships sail."}]},
        {"entries": {"harbour": {"0": {"content": "Ships sail."}}}},
        {"entries": None, "items": [{"content": "Ships sail."}]},
    ],
)
def test_a_lorebook_in_an_unknown_layout_is_warned_of(tmp_path, caplog, book):
    character({"name": "Ada", "lorebook": saved(tmp_path, book, "book.json")}, tmp_path)
    assert "book.json" in caplog.text
    caplog.clear()
    from_card(tmp_path, character_book=book)
    assert "character_book" in caplog.text


def test_a_large_book_gives_only_what_bears_and_fits(tmp_path):
    entries = [{"content": f"Zoë charted reef {n}.", "keys": [f"r{n}"], "priority": n} for n in range(200)]
    entries.append({"content": "Magic is forbidden in the capital."})
    zoe = from_card(tmp_path, character_book={"entries": entries})
    assert (len(zoe.facts), zoe.standing_facts) == (201, [])
    assert called(zoe, "hi") == called(zoe, "hi Zoë") == []
    assert called(zoe, "can I cast spells in the city?") == ["Magic is forbidden in the capital."]
    assert called(zoe, "r1 r2", budget=25) == ["Zoë charted reef 2."]


def test_any_json_in_any_field_reads_or_is_refused_clearly(tmp_path):
    chance = random.Random(1)
    keys = [
        "entries",
        "content",
        "keys",
        "use_regex",
        "scan_depth",
        "order",
        "extensions",
        "all",
        "text",
        "examples",
        "constant",
    ]
    tops = [
        "character_book",
        "style",
        "messageExamples",
        "knowledge",
        "first_mes",
        "extensions",
        "nickname",
        "lore",
    ]

    def junk(depth):
        if depth and chance.random() < 0.7:
            items = {key: junk(depth - 1) for key in chance.sample(keys, 3)}
            return chance.choice([items, items, list(items.values())])
        return chance.choice([None, -1, 1e999, True, "", "{{", "{{roll:0}}", "/(/", "@@scan_depth x\ny"])

    read = 0
    for _ in range(300):
        book = {"entries": [{key: junk(1) for key in chance.sample(keys, 4)} | {"content": "x"}]}
        try:
            read += bool(from_card(tmp_path, **{"character_book": book, chance.choice(tops): junk(3)}))
        except InputError as error:
            assert "card.json" in str(error)
    assert read > 150


def test_chat_goes_from_a_card_to_its_greeting_once_for_each_user(tmp_path):
    home, card = tmp_path / "home", saved(tmp_path, {"name": "Zoë", "first_mes": "Come in, {{user}}."})

    def chat(card):
        command = [sys.executable, "-c", "from kaiverse.cli import main; main()", "chat"]
        command += ["--home", home, "--card", card, "--user", "Kim"]
        return subprocess.run(command, input="", capture_output=True, encoding="utf-8", check=False)

    assert chat(card).stdout == "Zoë> Come in, Kim.\n"
    assert "Leo already lives here" in chat(saved(tmp_path, {"name": "Leo"}, "leo.json")).stderr
    with Universe(home, residents=["Leo", card]) as universe:
        zoe = universe["Zoë"]
        assert [zoe.greet("Kim"), zoe.greet("Al"), zoe.greet("Al")] == ["", "Come in, you.", ""]
        assert zoe.ask("what is 2 + 2?", "Al").text.endswith("4")
        assert universe["Leo"].history()


@pytest.mark.parametrize(
    ("saved", "typed"),
    [("Zoe\u0308", "zoë"), ("Old\xa0Tom", "Old Tom"), ("Ada 👩\u200d🔧", "Ada 👩\u200d🔧")],
)
def test_a_name_is_found_as_it_is_typed_however_it_was_saved(open_universe, saved, typed):
    sheet = {"name": saved, "home": typed, "lore": [{"text": "It is known.", "keys": [saved]}]}
    assert open_universe(residents=[sheet], worlds=[saved])[typed].name == saved.replace("\xa0", " ")
    assert Character(**sheet).lore[0].called_by(f"who is {typed}?")
