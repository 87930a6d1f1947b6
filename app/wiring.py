"""Build the dependencies of one resident's agent graph."""

from functools import partial

from kaiverse.base.runs import Run
from kaiverse.conversation.care import Care
from kaiverse.conversation.summaries import Summariser
from kaiverse.core import Core
from kaiverse.memory.experience.traces import Experience
from kaiverse.nodes.agent.context import AgentContext
from kaiverse.offline.later.planner import commands_for_later
from kaiverse.offline.planner.planner import OfflinePlanner
from kaiverse.planning.apprentice.apprentice import Apprentice
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.jobs.agenda import Agenda
from kaiverse.planning.jobs.tools import timekeeping
from kaiverse.planning.plan import DEFAULT_STEPS, MODEL_STEPS
from kaiverse.speech.context import SpeechContext
from kaiverse.storage.apprenticeship import ApprenticeStore
from kaiverse.storage.jobs import JobStore
from kaiverse.storage.procedures import ProcedureStore
from kaiverse.storage.runs import RunStore
from kaiverse.tools.ranking import Ranker
from kaiverse.world.characters.character import Character


def agent_context(core: Core, sheet: Character) -> AgentContext:
    store, equipment, settings = core.store, core.equipment, core.settings
    ranker = Ranker(
        equipment.toolbox,
        core.filler,
        Experience(store, sheet.name),
        core.clock.now,
        settings.blend,
        equipment.own(sheet),
        equipment.lent(sheet),
    )
    message_store = store.message_store(sheet.name)
    core.on_close(message_store.close)
    runs = RunStore(store.db, sheet.name, core.clock.now, core.process)
    agenda = Agenda(
        JobStore(store.db, sheet.name),
        message_store,
        runs,
        core.clock.now,
        sheet.timezone,
        settings.reach_out,
    )
    scheduling = timekeeping(agenda, lambda goal, user: commands_for_later(deps, goal, user))
    deps = PlanningDeps(
        sheet,
        ranker,
        store.lattice(sheet.name),
        runs,
        ProcedureStore(store.db, sheet.name),
        core.sandbox,
        core.model_client(sheet),
        settings.planning,
        settings.docs,
        store.folders,
        core.planner,
        OfflinePlanner(),
        agenda,
        {name: tool for name, tool in scheduling.items() if name not in equipment.toolbox.rows},
    )
    apprentice = Apprentice(deps, ApprenticeStore(store.db, sheet.name), settings.error_budget)
    core.on_close(apprentice.trainer.close)
    store.on_user_erased.append(apprentice.start_over)
    finished = partial(_finished, core, sheet.name)
    publish = partial(_cared, core, sheet.name)
    care = Care(sheet.name, store.encoder, deps.model_client, settings.crisis_text, publish)
    summariser = Summariser(deps.lattice, deps.model_client, settings.prompt_chars)
    core.on_close(summariser.wait)
    return AgentContext(
        deps=deps,
        apprentice=apprentice if settings.error_budget else None,
        before_call=core.before_call,
        max_steps=settings.max_steps or (MODEL_STEPS if deps.model_plans else DEFAULT_STEPS),
        tool_timeout=settings.tool_timeout,
        working=core.working,
        finished=finished,
        care=care,
        speech=_speech_context(core, deps, care),
        summarise=summariser,
        apprentice_is_plain=settings.apprentice_replies == "tool",
    )


def _speech_context(core: Core, deps: PlanningDeps, care: Care) -> SpeechContext:
    settings = core.settings
    own = [tool for tool in deps.tools.values() if tool.name in deps.ranker.own]
    reads = deps.model_client is not None or (settings.agent_core and "research_docs" in deps.names)
    return SpeechContext(
        character=deps.character,
        life=core.life,
        lattice=deps.lattice,
        store=core.store,
        router=core.router,
        model_client=deps.model_client,
        clock=core.clock,
        colleagues=core.cast,
        seed=settings.seed,
        runs=deps.runs,
        toolbox=deps.ranker.toolbox,
        own_tools=[tool for tool in own if settings.agent_core and tool.switched_on],
        library=core.store.library(settings.docs) if reads else None,
        strict=settings.voice == "strict",
        prompt_chars=settings.prompt_chars,
        crisis_text=care.help,
    )


def _cared(core: Core, name: str, text: str) -> None:
    core.events.publish("care", name, text, at=core.clock.now())


def _finished(core: Core, name: str, run: Run, went_wrong: bool) -> None:
    if run.done or went_wrong:  # Merely not knowing an answer does not affect the resident's mood.
        core.life.feel(name, "run_done" if run.done else "run_failed")
    tools = [step.tool for step in run.steps if step.tool]
    how = f" with {', '.join(dict.fromkeys(tools))}" if tools else ""
    text = f"{name} {'finished' if run.done else 'could not finish'} a task{how}."
    data = {"run": run.id, "status": run.status, "tools": tools, "self_filed": run.self_filed}
    core.events.publish("run", name, text, data, at=core.clock.now())
