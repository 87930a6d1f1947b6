"""Have a model draft worlds and residents, as the text of a valid `kaiverse.toml`."""

import json
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from kaiverse.base.errors import InputError, KaiverseError, invalid
from kaiverse.language.model import ModelClient
from kaiverse.language.text import bundled, checked
from kaiverse.settings import Settings
from kaiverse.world.characters.cast import checked_cast
from kaiverse.world.characters.character import cast_of
from kaiverse.world.places import atlas

MAX_IDEA_CHARS = 2_000
TRIES = 2


def _list(items: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


def _table(*required: str, **keys: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": dict.fromkeys(required, _TEXT) | keys, "required": list(required)}


_TEXT = {"type": "string"}
_PARTS = {
    "worlds": _table("name", description=_TEXT),
    "residents": _table(
        "name",
        **dict.fromkeys(("role", "description", "style", "greeting", "home"), _TEXT),
        **dict.fromkeys(("interests", "activities", "secrets"), _list(_TEXT)),
        schedule=_list(_table("from", "to", "activity", world=_TEXT, days=_list(_TEXT))),
        relationships={"type": "object", "additionalProperties": _TEXT},
    ),
}
_SCHEMA = {
    "type": "object",
    "properties": {key: _list(it) for key, it in _PARTS.items()},
    "required": [*_PARTS],
}


def drafted(model_client: ModelClient, idea: str, model: str) -> str:
    idea, texts = checked(idea, "idea", MAX_IDEA_CHARS), bundled("kaiverse", "drafting.toml")
    heading = texts["heading"].format(idea=_value(idea), model=_value(model))
    request = asked = texts["request"].format(idea=idea)
    fault = ""
    for _ in range(TRIES):
        if (draft := model_client.structured(asked, _SCHEMA)) is None:
            fault = "it gave no JSON of the shape asked for"
        else:
            text = heading + _tables(draft)
            if not (fault := _fault(text)):
                return str(text)
        asked = request + texts["again"].format(fault=fault)
    raise KaiverseError(f"The model drafted no usable setting, so nothing was written: {fault}")


def _tables(draft: dict[str, Any]) -> str:
    """Write the draft as TOML. Only the requested keys are kept, so it cannot name a file, tool or host."""
    lines = []
    for part, schema in _PARTS.items():
        for table in draft[part]:
            lines += ["", f"[[{part}]]"]
            lines += [f"{key} = {_value(table[key])}" for key in schema["properties"] if table.get(key)]
    return "\n".join([*lines, ""])


def _value(value: Any) -> str:
    """Write a value as TOML. JSON's strings and numbers are valid TOML once DEL is escaped."""
    if isinstance(value, dict):
        pairs = (
            f"{key if key.isascii() and key.isalpha() else _value(key)} = {_value(it)}"
            for key, it in value.items()
            if it
        )
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _fault(text: str) -> str:
    """Return the reason why a home with this file would not open, or '' if it would."""
    try:
        settings = Settings.model_validate(tomllib.loads(text.encode().decode()))
        cast = cast_of(settings.residents, Path(), builtin=False)
        checked_cast(cast, atlas(settings.worlds, builtin=False), [], builtin=False)
    except ValidationError as error:
        return str(invalid("The draft", error))
    except (InputError, tomllib.TOMLDecodeError, UnicodeError) as error:
        return str(error)
    return ""
