"""Have the model write a resident's next project, from its sheet alone, once a talk has gone quiet."""

from collections.abc import Callable

from pydantic import ValidationError

from kaiverse.language.model import ModelClient
from kaiverse.language.text import bundled
from kaiverse.world.characters.character import Character
from kaiverse.world.characters.projects import ProjectPlan
from kaiverse.world.simulation.engine import Engine
from kaiverse.world.simulation.projects import BETWEEN_NEW_PROJECTS, needs_a_new_one, take_up
from kaiverse.world.simulation.resident_state import MINUTE, ResidentState

QUIET = 30 * MINUTE
HOURS = 24
"""About a week of a resident's free time."""
MAX_SHEET_CHARS = 3_000
_SENTENCES = {"type": "array", "items": {"type": "string"}}
SCHEMA = {
    "type": "object",
    "properties": {
        "name": {"type": "string"},
        "activity": {"type": "string"},
        "milestones": _SENTENCES,
        "setbacks": _SENTENCES,
    },
    "required": ["name", "activity", "milestones", "setbacks"],
}


def write_due(
    engine: Engine, model_of: Callable[[Character], ModelClient | None], stopping: Callable[[], bool]
) -> None:
    """Ask once for each resident that needs a project and was lately talked to."""
    now = engine.now()
    for resident in engine.population.residents:
        is_quiet = QUIET <= now - resident.last_message < BETWEEN_NEW_PROJECTS
        if not (is_quiet and needs_a_new_one(resident, now) and not stopping()):
            continue
        if model_client := model_of(resident.character):
            project = _written(model_client, resident)
            with engine.turn:  # The residents may have been loaded again during the call.
                if engine.leading and (current := engine.population.by_name.get(resident.name)):
                    take_up(current, project, now, current.random(now, stream=7))
                    engine.population.unsaved.residents.add(current.index)
                    engine.save()


def _written(model_client: ModelClient, resident: ResidentState) -> ProjectPlan | None:
    who = resident.character
    lines = [
        ", ".join(filter(None, [who.name, who.role])),
        ", ".join(who.interests),
        *who.standing_facts[:20],
    ]
    request = bundled("kaiverse.world", "projects.toml")["request"].format(
        sheet="\n".join(filter(None, [*lines, who.description]))[:MAX_SHEET_CHARS],
        earlier="; ".join(it.name for it in resident.projects[-10:]) or "none",
    )
    answer = model_client.structured(request, SCHEMA)
    try:
        project = (
            ProjectPlan(hours=HOURS, **{key: answer[key] for key in SCHEMA["required"]}) if answer else None
        )
    except ValidationError:
        return None
    # Both phrases are used in the middle of a sentence.
    return project and project.model_copy(
        update={key: _uncapitalised(getattr(project, key)) for key in ("name", "activity")}
    )


def _uncapitalised(phrase: str) -> str:
    first = phrase.split()[0]
    is_no_name = first in ("A", "An", "The") or first.endswith("ing")
    return (phrase[0].lower() + phrase[1:] if is_no_name else phrase).rstrip(".")
