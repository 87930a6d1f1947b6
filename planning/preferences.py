"""A user's time zone and language: setting them, and putting the product's own words in that language."""

import re
from contextlib import suppress
from functools import lru_cache, partial

from kaiverse.base.errors import InputError
from kaiverse.base.transcript import ANONYMOUS
from kaiverse.language.dates.timetable import zone_said
from kaiverse.language.model import ModelClient, ModelError
from kaiverse.language.reading import read
from kaiverse.language.text import checked
from kaiverse.planning.deps import PlanningDeps, prompts
from kaiverse.storage.users import Preferences, UserStore
from kaiverse.tools.tool import TEXT, Arguments, CallContext, Tool, ToolOptions, ToolResult

SET_USER = "set_user"
MAX_SAMPLE_CHARS = 300
_VALUE = re.compile(r"“(?:\\.|[^”\\])*”(?: \[[^]]*\])?|[-+]?\d(?:[\w.,:/+-]*\w)?|\b\w+/\w+")
"""What a call's words quote, with the name beside it; a number; or a time zone."""
_SLOT = re.compile(r"\{(\d+)\}")


def set_preferences(
    users: UserStore, user: str | None, timezone: str | None, language: str | None
) -> Preferences:
    """Check and store what is given. None leaves a value as it is, and "" clears it."""
    if user in (None, ANONYMOUS):
        raise InputError("A time zone and a language are kept for one named user. Say which.")
    if timezone is not None and timezone != "":
        timezone = zone_said(checked(timezone, "timezone", 60), "")
    if language is not None and language != "":
        language = checked(language, "language", 35)
        if not re.fullmatch(r"[^\W\d_]+(?:[-_ ]\w+){0,2}", language):
            raise InputError(
                f"The language must be a tag or a name, such as 'de' or 'German', not {language!r}."
            )
    return users.set_preferences(user or "", timezone, language)


def setting_tool(users: UserStore) -> Tool:
    schema = {
        "type": "object",
        "properties": {"timezone": TEXT | {"description": "IANA name."}, "language": TEXT},
    }
    about = prompts()["preferences"]["tool"]
    return Tool(
        SET_USER,
        about,
        schema,
        partial(_set, users),
        ToolOptions(trusted=True),
        built_in=True,
        lendable=False,
    )


def _set(users: UserStore, arguments: Arguments, call: CallContext) -> ToolResult:
    given = {key: arguments.get(key) or None for key in ("timezone", "language")}
    stored = set_preferences(users, call.user, **given)
    noted = [prompts()["preferences"][key].format(getattr(stored, key)) for key, it in given.items() if it]
    return ToolResult(kind="ok", text=" ".join(noted) or "Nothing was changed.", untrusted=not call.trusted)


def language_for(deps: PlanningDeps, user: str | None, message: str = "") -> str:
    """Name the language that a user is to be addressed in, for `translated`. Return "" for English."""
    texts = prompts()["preferences"]
    if deps.model_client is None:
        return ""
    if language := deps.agenda.users.preferences(user).language:
        return (
            "" if re.match(r"(?i)en(?:glish)?(?![a-z])", language) else str(texts["named"].format(language))
        )
    is_foreign = message and read(message, deps.ranker.toolbox.encoder).topic == "foreign"
    return str(texts["sampled"].format(message[:MAX_SAMPLE_CHARS])) if is_foreign else ""


def translated(deps: PlanningDeps, text: str, language: str) -> str:
    """Have the model translate the product's words. If it fails, they stay in English.

    The model never sees the values, so it cannot change one, and no order in one can reach it.
    """
    if not (language and deps.model_client):
        return text
    values: list[str] = []

    def slot(found: re.Match[str]) -> str:
        values.append(found[0])
        return f"{{{len(values)}}}"

    # A sample of the language is a user's words, which must not be kept.
    translate = _translation if "“" in language else _kept_translation
    with suppress(ModelError):
        return _SLOT.sub(
            lambda it: values[int(it[1]) - 1],
            translate(deps.model_client, _VALUE.sub(slot, text), language),
        )
    return text


def _translation(model_client: ModelClient, pattern: str, language: str) -> str:
    request = prompts()["preferences"]["translate"].format(language=language, text=pattern)
    answer = model_client.answer([{"role": "user", "content": request}]).text.strip()
    if sorted(_SLOT.findall(answer)) != sorted(_SLOT.findall(pattern)) or len(answer) > 3 * len(pattern) + 40:
        raise ModelError("The translation lost or added something.")
    return answer


_kept_translation = lru_cache(maxsize=512)(_translation)
"""The same few sentences come again and again, and so cost one call each."""
