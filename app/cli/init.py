"""`kaiverse init`."""

from enum import StrEnum
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from kaiverse.base.errors import InputError
from kaiverse.cli.common import DEFAULT_HOME, Home, Model, errors, output


class Template(StrEnum):
    VILLAGE = "village"
    COMPANION = "companion"
    SHOP = "shop"


def _drafted(home: Path, idea: str, model: str | None) -> bytes:
    from kaiverse.cli.drafting import drafted
    from kaiverse.settings import load_settings, model_client_for
    from kaiverse.world.characters.character import Character

    settings = load_settings(home, {"model": model})
    if not (model_client := model_client_for(settings, Character(name="anyone"), None)):
        raise InputError("--draft needs a model: give --model, or set KAI_MODEL. --template needs none.")
    with errors.status("Drafting"):
        return drafted(model_client, idea, settings.model or "").encode()


def init(
    home: Home = DEFAULT_HOME,
    template: Annotated[
        Template | None, typer.Option(case_sensitive=False, help="Start from a small setting of your own.")
    ] = None,
    draft: Annotated[
        str | None, typer.Option(help="Have the model draft a setting from this sentence.")
    ] = None,
    model: Model = None,
) -> None:
    """Make a home with a commented kaiverse.toml, a docs folder and a workspace."""
    settings, data = home / "kaiverse.toml", files("kaiverse") / "data"
    if settings.exists():
        raise InputError(f"{settings} is there already, and was left as it is.")
    if template and draft is not None:
        raise InputError("Give --template or --draft, not both.")
    if model and draft is None:
        raise InputError(
            "--model is for --draft. For replies, set model in the kaiverse.toml that this writes."
        )
    if draft is not None:
        content = _drafted(home, draft, model)
    else:
        content = (
            data / "templates" / f"{template}.toml" if template else data / "kaiverse.toml"
        ).read_bytes()
    for folder in ("docs", "workspace"):
        (home / folder).mkdir(parents=True, exist_ok=True)
    settings.write_bytes(content)
    output.print(f"Wrote {settings}. Put documents in {home / 'docs'}.")
