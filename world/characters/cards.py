"""Converts a Character Card (V1 to V3) or an elizaOS character file to a character sheet."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from kaiverse.base.errors import InputError
from kaiverse.world.characters.card_files import Fields, Macros, Texts, read_object
from kaiverse.world.characters.lore import Lore
from kaiverse.world.characters.lorebooks import Book

MAX_TEXT_CHARS = 20_000
SOMEONE = "the user"


OTHER_NAMES = {
    "char_name": "name",
    "char_persona": "description",
    "char_greeting": "first_mes",
    "world_scenario": "scenario",
    "example_dialogue": "mes_example",
}


def read_card(path: Path, where: str, user: str | None = None) -> tuple[dict[str, Any], str]:
    """The sheet that a card describes, and the name that {{char}} stands for. `user` is for {{user}}."""
    card = Fields(_with_usual_names(read_object(path, where)), where)
    if not (name := card.take("name", str, "", strict=True)):
        hint = "; give a lorebook as a sheet's `lorebook`" if "entries" in card else ""
        raise InputError(f"{where}: name: a card needs one{hint}.")
    macros = Macros(card.take("nickname", str, "").strip() or name, user or SOMEONE, card.dropped)

    def texts(*keys: str, strict: bool = False) -> list[str]:
        return macros.fill_all([text for key in keys for text in card.take(key, Texts, [""], strict=strict)])

    def cut(key: str, parts: list[str]) -> str:
        if len(text := "\n".join(parts)) > MAX_TEXT_CHARS:
            card.drop(f"the {key} past {MAX_TEXT_CHARS:,} characters")
        return text[:MAX_TEXT_CHARS]

    adjectives = texts("adjectives", strict=True)
    traits = [f"{name} is {', '.join(adjectives)}."] if adjectives else []
    lore = [Lore(text=text) for text in texts("lore", strict=True)]
    lore += Book(card.within("character_book", strict=True), macros).read()
    # A card's prompts are untrusted, so they go into `style` and never into `instructions`, which steer
    # tools.
    style = [*texts("system", "system_prompt"), *macros.fill_all(_style(card))]
    sheet = {
        "name": name,
        "description": cut("description", texts("description", "personality", "bio", strict=True) + traits),
        "interests": texts("topics", strict=True),
        "facts": [entry.text for entry in lore],
        "lore": lore + [Lore(text=text) for text in macros.fill_all(_knowledge(card))],
        "style": cut("style", style + texts("post_history_instructions")),
        "scenario": cut("scenario", texts("scenario")),
        "greeting": cut("greeting", [_greeting(card, macros, user)]),
        "examples": macros.fill_all(_examples(card)),
    }
    card.drop_rest(but=("spec", "spec_version"))
    card.warn()
    return sheet, macros.char


def _with_usual_names(fields: dict[str, Any]) -> dict[str, Any]:
    """Rename the keys of an oobabooga or Pygmalion card. If it has both sets, the usual one counts."""
    renamed = {
        usual: fields[key] for key, usual in OTHER_NAMES.items() if key in fields and not fields.get(usual)
    }
    return {key: value for key, value in fields.items() if key not in OTHER_NAMES} | renamed


def _greeting(card: Fields, macros: Macros, user: str | None) -> str:
    """Return the greeting. It addresses the user directly, so an unnamed user becomes "you"."""
    text = card.take("first_mes", str, "")
    if not user:
        text = re.sub(r"(?i)({{user}}|<user>)['’]s\b", "your", text)
    return replace(macros, user=user or "you").fill(text)


def _style(card: Fields) -> list[str]:
    style, extensions = card.within("style"), card.within("extensions")
    lines: list[str] = [*style.take("all", Texts, [""]), *style.take("chat", Texts, [""])]
    lines.append(extensions.within("depth_prompt").take("prompt", str, ""))
    style.drop_rest()
    extensions.drop_rest()
    return lines


def _knowledge(card: Fields) -> list[str]:
    """Return the inline knowledge texts. File references are dropped, so a card cannot read local files."""
    items: list[Any] = card.take("knowledge", list[Any], [])
    texts = [item.get("content") if isinstance(item, dict) else item for item in items]
    if not all(isinstance(text, str) for text in texts):
        card.drop("knowledge in files")
    return [text for text in texts if isinstance(text, str)]


def _examples(card: Fields) -> list[str]:
    examples = re.split("(?i)<start>", card.take("mes_example", str, ""))
    talks: list[Any] = card.take("messageExamples", list[list[dict[str, Any]] | dict[str, Any]], [])
    for talk in talks:
        if isinstance(talk, dict):  # Newer elizaOS files wrap each talk.
            talk = card.within("messageExamples", talk).take("examples", list[dict[str, Any]], [{}])
        examples.append("\n".join(filter(None, (_line(card.within("messageExamples", it)) for it in talk))))
    return [*examples, *card.take("postExamples", Texts, [""])]


def _line(message: Fields) -> str:
    speaker = message.take("name", str, message.take("user", str, "{{user}}"))
    content = message.within("content")
    text = content.take("text", str, "")
    content.drop_rest()
    return f"{speaker}: {text}" if text else ""
