"""Save a universe as a home of its own, and load such a save into a running universe."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import SecretStr

from kaiverse.base.clock import SimulatedClock
from kaiverse.base.errors import InputError, UnavailableError
from kaiverse.core import Core
from kaiverse.settings import PATHS, SAVED_FILE, load_settings
from kaiverse.storage.opening import FOLDER, lock_home, open_record
from kaiverse.storage.schema import get_meta
from kaiverse.storage.transfer.copying import restore_record, write_record

NOT_SAVED = {"residents", "chroma_url", "mcp_servers", "fallbacks", "model_options", "simulated_time", *PATHS}
"""These are written apart, belong to this server, or may hold a key. No secret is saved either."""
FOLDERS = ("workspace", "docs")


def save(core: Core, target: Path) -> None:
    """Build the save beside its place and then rename it, so that a kill leaves no half of one."""
    if (
        target != core.home
        and target.exists()
        and not (target / SAVED_FILE).is_file()
        and (target.is_file() or any(target.iterdir()))
    ):
        raise InputError(f"{target} exists and is no save, so it was left as it is. Give another path.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with (
            TemporaryDirectory(prefix=f".{target.name}-", dir=target.parent) as folder,
            core.life.engine.turn,
        ):
            draft, engine = Path(folder, "new"), core.life.engine
            (draft / FOLDER).mkdir(parents=True)
            if engine.leading:
                engine.save_everyone()
            (draft / SAVED_FILE).write_text(json.dumps(_settings_of(core), indent=1), "utf-8")
            if target == core.home:  # Its record is up to date already.
                (draft / SAVED_FILE).replace(target / SAVED_FILE)
                return
            write_record(core.store.db, draft)
            for key in FOLDERS:
                if (own := getattr(core.settings, key)).is_dir() and core.home in own.parents:
                    shutil.copytree(own, draft / key, symlinks=True)
            if (target / FOLDER).is_dir():
                with lock_home(target / FOLDER):  # This refuses a save that is open.
                    pass
            if target.exists():
                target.rename(Path(folder, "old"))
            draft.rename(target)
    except OSError as error:
        raise UnavailableError(f"Cannot save to {target}: {error.strerror or error}.") from error


def _settings_of(core: Core) -> dict[str, Any]:
    settings = core.settings
    kept = {
        key
        for key in settings.model_fields_set - NOT_SAVED
        if not isinstance(getattr(settings, key), SecretStr)
    }
    values = settings.model_dump(mode="json", include=kept)
    values["residents"] = [it.model_dump(mode="json", exclude_unset=True) for it in core.given_cast]
    if isinstance(core.clock, SimulatedClock):
        values["simulated_time"] = core.clock.now().isoformat()
    # The folders inside the home are copied, and what lies elsewhere is named.
    paths = {key: path for key in PATHS if (path := getattr(settings, key))}
    return values | {
        key: str(it) for key, it in paths.items() if key not in FOLDERS or core.home not in it.parents
    }


def load(core: Core, source: Path) -> None:
    if not (source / SAVED_FILE).is_file():
        raise InputError(f"There is no save at {source}.")
    clock, store, engine = core.clock, core.store, core.life.engine
    if not isinstance(clock, SimulatedClock) or not (saved_at := load_settings(source).simulated_time):
        raise InputError(
            "Loading turns time back, so both the save and this universe need a simulated clock."
        )
    with open_record(source, None) as saved, engine.turn, store.alone():
        if get_meta(saved, "encoder") != store.encoder.name:
            raise InputError(f"The save was made with the encoder {get_meta(saved, 'encoder')}.")
        store.index.drop_all()
        restore_record(saved, store.db, saved_at)
        clock.set(max(saved_at, core.last_tick() or saved_at))
        engine.load(lead=engine.leading)
        for start_over in list(store.on_user_erased):  # They drop what they hold of the record.
            start_over()
