"""Settings. Arguments override environment variables, which override the home's `kaiverse.toml`."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import AwareDatetime, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsError

from kaiverse.base.errors import InputError, invalid
from kaiverse.language.model import ModelClient, ModelSettings
from kaiverse.language.text import decode
from kaiverse.planning.limits import Limits, Meter
from kaiverse.tools.mcp import McpServer
from kaiverse.tools.tool import ToolOptions
from kaiverse.world.characters.character import Character, Flags
from kaiverse.world.characters.pastimes import Pastime
from kaiverse.world.places import World

FILE = "kaiverse.toml"
SAVED_FILE = "saved.json"
"""The settings that `Universe.save` wrote. The home's `kaiverse.toml` overrides them."""
DEFAULT_RESIDENT = "Leo"
PATHS = ("workspace", "docs", "routing_examples")


class Settings(ModelSettings):
    """Each key is a line of `kaiverse.toml`, an argument of `Universe`, and the variable `KAI_<KEY>`."""

    model: str | None = Field(None, description="A litellm name. With none, replies are composed locally.")
    encoder: str = Field("minilm", description="minilm, rshl, or a litellm embedding model.")
    encoder_api_base: str | None = Field(None, description="Where that embedding model is served.")
    workspace: Path = Field(Path("workspace"), description="The file tools' sandbox.")
    docs: Path = Field(Path("docs"), description="What research_docs reads.")
    routing_examples: Path | None = Field(None, description="Your own routing rows: CSV or JSON Lines.")
    crisis_text: str | None = Field(None, pattern=r"\S", description="Where to get help in a crisis.")
    seed: int | None = Field(None, description="The same seed and clock give the same life.")

    agent_core: bool = Field(True, description="The agent graph and its endpoint.")
    agent_shell: bool = Field(False, description="The shell, and paths outside the workspace.")
    agent_proactive: bool = Field(False, description="Goals that a resident files itself.")
    reach_out: bool = Field(False, description="Ask a user how something went, the day after it.")
    builtin_tools: bool = Field(True, description="The built-in tools.")
    planning: Literal["auto", "local"] = Field("auto", description="With local, no model names a tool.")
    error_budget: float = Field(0.04, ge=0, le=0.5, description="Wrong calls allowed the apprentice; 0: off.")
    apprentice_replies: Literal["model", "tool"] = Field("model", description="Who words what it served.")
    voice: Literal["free", "strict"] = Field(
        "free", description="With strict, names and numbers are checked."
    )
    prompt_chars: int = Field(64_000, ge=2_000, le=10**7, description="The budget of a reply's prompt.")
    max_steps: int | None = Field(None, ge=1, le=50, description="Calls in a run: 8, or 25 with a model.")
    blend: Literal["learned", "house"] = Field("learned", description="How tools are scored.")
    tool_timeout: float = Field(30, gt=0, le=86_400, description="Seconds that a tool may take.")
    trust_tools: bool = Field(False, description="The tools that you pass are trusted, unless they say no.")
    tool_options: dict[str, ToolOptions] = Field({}, description="By tool name, over what the tool declares.")
    mcp_servers: dict[str, McpServer] = Field({}, description="Servers whose tools the residents get.")

    max_concurrent_queries: int = Field(128, ge=1, description="Past this many, a quick refusal.")
    limits: Limits = Field(default_factory=Limits, description="On tokens a day and messages a minute.")
    simulated_time: AwareDatetime | None = Field(
        None, description="Start a simulated clock here, or at the home's last tick if that is later."
    )
    tick_seconds: float = Field(60, gt=0, le=120, description="Real time between ticks after start().")
    keep_days: int = Field(30, ge=1, le=10_000, description="Older log entries roll up into daily summaries.")
    database_url: SecretStr | None = Field(None, description="PostgreSQL, in place of the home's SQLite.")
    chroma_url: str | None = Field(None, description="A Chroma server, in place of the home's folder.")

    token: SecretStr | None = Field(None, description="The bearer token that the server's clients must send.")
    owner_token: SecretStr | None = Field(None, description="The owner's; by default made at each start.")
    allowed_hosts: list[str] = Field([], description="Names that the server answers to, beside its address.")
    allowed_origins: list[str] = Field([], description="Other web origins whose pages may call the server.")
    shutdown_seconds: float = Field(8, ge=0, le=3600, description="How long a stopping server awaits runs.")
    discord_webhook: SecretStr | None = Field(None, description="A URL that gets presence lines.")

    residents: list[Any] | None = Field(
        None, min_length=1, description="Character sheets; the default is the bundled fleet."
    )
    builtin_worlds: bool = Field(
        True, description="Off: only your worlds, and no word of the bundled setting."
    )
    worlds: list[World] = Field([], description="Worlds beside the bundled ones.")
    activities: list[Pastime] = Field([], description="Activities beside the bundled ones.")


class _Variables(Settings, BaseSettings):  # type: ignore[misc]
    """Lets pydantic-settings find the variable of each key."""


def _from_file(home: Path, name: str) -> dict[str, Any]:
    path = home / name
    if not path.is_file():
        return {}
    try:
        values = (tomllib.loads if name == FILE else json.loads)(decode(path.read_bytes(), str(path)))
        Settings.model_validate(values)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    except ValidationError as error:
        raise invalid(str(path), error) from None
    return values | {key: home / Path(values[key]).expanduser() for key in PATHS if key in values}


def _from_environment() -> dict[str, Any]:
    try:
        values = EnvSettingsSource(_Variables, env_prefix="KAI_", env_ignore_empty=True)()
        for key, value in values.items():
            Settings.model_validate({key: value})
    except SettingsError as error:
        raise InputError(f"A KAI_ variable that holds a list or a table must be JSON: {error}") from None
    except ValidationError as error:
        raise invalid(f"KAI_{key.upper()}", error) from None
    return values


def load_settings(home: Path, arguments: Mapping[str, Any] | None = None) -> Settings:
    """Merge the settings from all sources. An argument of None counts as not given."""
    given = {key: value for key, value in (arguments or {}).items() if value is not None}
    defaults = {"workspace": home / "workspace", "docs": home / "docs"}
    try:
        from_files = _from_file(home, SAVED_FILE) | _from_file(home, FILE)
        settings = Settings.model_validate(defaults | from_files | _from_environment() | given)
    except ValidationError as error:
        raise invalid("Settings", error) from None
    paths = {key: path.expanduser().resolve() for key in PATHS if (path := getattr(settings, key))}
    return settings.model_copy(update=paths)


def with_flags(character: Character, *, from_arguments: bool) -> Character:
    """Apply the variables that begin with the resident's name: `LEO_LIFELOOP`, `KAI_CODER_LIFELOOP`."""
    prefix = re.sub(r"\W+", "_", character.name).upper()
    found = {
        name: value for name in Flags.model_fields if (value := os.environ.get(f"{prefix}_{name.upper()}"))
    }
    if not found:
        return character
    own = character.flags.model_dump(exclude_unset=True)
    try:
        flags = Flags.model_validate(found | own if from_arguments else own | found)
    except ValidationError as error:
        raise invalid(f"{prefix}_{str(error.errors()[0]['loc'][0]).upper()}", error) from None
    return character.model_copy(update={"flags": flags})


def model_settings(settings: Settings, sheet: Character) -> ModelSettings:
    values = settings.model_dump(include=set(ModelSettings.model_fields))
    elsewhere = sheet.model and settings.model and _provider(sheet.model) != _provider(settings.model)
    if sheet.api_base or elsewhere:  # One provider's key and options must not be sent to another's address.
        values |= {"api_base": sheet.api_base, "api_key": None, "model_options": {}}
    return ModelSettings(**values)


def model_client_for(
    settings: Settings, sheet: Character, given: Any, meter: Meter | None = None
) -> ModelClient | None:
    """Use the character sheet's model, or else `given` (a LangChain model), or else the settings' model."""
    model = sheet.model or given or settings.model
    return ModelClient(model, model_settings(settings, sheet), meter) if model else None


def _provider(model: str) -> str:
    return model.partition("/")[0]
