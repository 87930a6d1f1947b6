"""Build the contexts of one resident's graphs. Only this module may import `offline`."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial

from kaiverse.base.runs import Run
from kaiverse.base.transcript import PERSON, Reply
from kaiverse.conversation.care import Care
from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.summaries import Summariser
from kaiverse.core import Core
from kaiverse.learning.apprentice import Apprentice
from kaiverse.learning.experience import Experience
from kaiverse.learning.ranking import Ranker
from kaiverse.nodes.agent.context import AgentContext
from kaiverse.nodes.conversation.context import ConversationContext
from kaiverse.offline.later.planner import commands_for_later
from kaiverse.offline.planner.planner import OfflinePlanner
from kaiverse.offline.replies.replier import OfflineReplier
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.hand_offs import hand_off_tool
from kaiverse.planning.jobs.agenda import Agenda
from kaiverse.planning.jobs.tools import promising, timekeeping
from kaiverse.planning.plan import DEFAULT_STEPS, MODEL_STEPS
from kaiverse.planning.preferences import setting_tool
from kaiverse.storage.apprenticeship import ApprenticeStore
from kaiverse.storage.hand_offs import HandOffStore
from kaiverse.storage.jobs import JobStore
from kaiverse.storage.lessons import LessonStore
from kaiverse.storage.procedures import ProcedureStore
from kaiverse.storage.runs import RunStore
from kaiverse.storage.work import WorkStore
from kaiverse.tools.tool import Tool
from kaiverse.world.characters.character import Character


def agent_context(core: Core, sheet: Character) -> AgentContext:
    store, settings, deps = core.store, core.settings, _planning_deps(core, sheet)
    apprentice = Apprentice(deps, ApprenticeStore(store.db, sheet.name), settings.error_budget)
    store.on_user_erased.append(apprentice.start_over)
    tell_owner = partial(_publish_care_event, core, sheet.name)
    care = Care(sheet.name, store.encoder, deps.model_client, settings.crisis_text, tell_owner)
    summariser = Summariser(deps.lattice, deps.model_client, settings.prompt_chars)
    core.on_close(summariser.wait)
    return AgentContext(
        deps=deps,
        apprentice=apprentice if settings.error_budget else None,
        before_call=core.before_call,
        max_steps=settings.max_steps or (MODEL_STEPS if deps.model_plans else DEFAULT_STEPS),
        tool_timeout=settings.tool_timeout,
        working=core.working,
        finished=partial(_after_run, core, sheet.name),
        care=care,
        resident=_resident_context(core, deps, care),
        summarise=summariser,
        apprentice_is_plain=settings.apprentice_replies == "tool",
    )


def conversation_context(
    core: Core, agent: AgentContext, ask_colleague: Callable[..., Reply]
) -> ConversationContext:
    resident, settings = agent.resident, core.settings
    return ConversationContext(
        **{field.name: getattr(resident, field.name) for field in fields(resident)},
        deps=agent.deps,
        acts=settings.agent_core,
        summarise=agent.summarise,
        extensions=core.extensions,
        care=agent.care,
        hand_offs=HandOffStore(core.store.db),
        tell_of_hand_off=lambda text: _publish_hand_off(core, resident.name, text, PERSON),
        ask_colleague=ask_colleague,
        replier=OfflineReplier(
            resident,
            agent.deps,
            acts=settings.agent_core,
            apprentice_is_plain=agent.apprentice_is_plain,
            seed=settings.seed,
        ),
    )


def _planning_deps(core: Core, sheet: Character) -> PlanningDeps:
    store, access, settings, name = core.store, core.tool_access, core.settings, sheet.name
    runs = RunStore(store.db, name, core.clock.now, core.process)
    agenda = Agenda(
        job_store=JobStore(store.db, name),
        message_store=store.message_store(name),
        runs=runs,
        now=core.clock.now,
        users=core.users,
        own_zone=sheet.timezone,
        reaches_out=settings.reach_out,
    )
    core.on_close(agenda.message_store.close)
    model_client = core.model_client(sheet)
    scheduling = timekeeping(agenda, lambda goal, user: commands_for_later(deps, goal, user))
    unranked = scheduling | _tools_of_the_talk(core, sheet, agenda, has_a_model=model_client is not None)
    deps = PlanningDeps(
        character=sheet,
        life=core.life,
        ranker=Ranker(
            toolbox=access.toolbox,
            experience=Experience(store, name),
            now=core.clock.now,
            blend=settings.blend,
            own=access.own[name],
            lent=access.lent[name],
        ),
        lattice=store.lattice(name),
        runs=runs,
        procedures=ProcedureStore(store.db, name),
        lessons=LessonStore(store.db, name),
        work=WorkStore(store.db, name),
        sandbox=core.sandbox,
        model_client=model_client,
        planning=settings.planning,
        docs=settings.docs,
        folders=store.folders,
        planner=core.planner,
        local_planner=OfflinePlanner(),
        agenda=agenda,
        meter=core.meter(name),
        # An owner's tool of the same name takes the place of one of these.
        unranked={key: tool for key, tool in unranked.items() if key not in access.toolbox.rows},
    )
    core.on_close(deps.learner.close)
    return deps


def _tools_of_the_talk(core: Core, sheet: Character, agenda: Agenda, *, has_a_model: bool) -> dict[str, Tool]:
    flags, tools = sheet.flags, [setting_tool(core.users)]
    goes_out = flags.lifeloop and flags.world_presence and flags.live_self_in_prompt and core.life.worlds[1:]
    if has_a_model and goes_out:
        tools.append(promising(agenda, core.life))
    if sheet.hands_off_to:

        def tell_owner(holder: str) -> None:
            _publish_hand_off(core, sheet.name, f"{sheet.name} passed a talk to {holder}.", holder)

        tools.append(hand_off_tool(sheet, core.life, HandOffStore(core.store.db), tell_owner))
    return {tool.name: tool for tool in tools}


def _resident_context(core: Core, deps: PlanningDeps, care: Care) -> ResidentContext:
    settings = core.settings
    own = [tool for tool in deps.tools.values() if tool.name in deps.ranker.own]
    reads = deps.model_client is not None or (settings.agent_core and "research_docs" in deps.names)
    return ResidentContext(
        character=deps.character,
        life=core.life,
        lattice=deps.lattice,
        store=core.store,
        router=core.router,
        model_client=deps.model_client,
        clock=core.clock,
        runs=deps.runs,
        toolbox=deps.ranker.toolbox,
        own_tools=[tool for tool in own if settings.agent_core and tool.switched_on],
        library=core.store.library(settings.docs) if reads else None,
        strict=settings.voice == "strict",
        prompt_chars=settings.prompt_chars,
        crisis_text=care.help,
    )


def _publish_care_event(core: Core, name: str, text: str) -> None:
    core.events.publish("care", name, text, at=core.clock.now())


def _publish_hand_off(core: Core, name: str, text: str, holder: str) -> None:
    core.events.publish("hand_off", name, text, {"to": holder}, at=core.clock.now())


def _after_run(core: Core, name: str, run: Run, went_wrong: bool) -> None:
    """Let the run affect the resident's mood, and publish an event that holds none of the user's words."""
    if run.done or went_wrong:  # Merely not knowing an answer does not affect the resident's mood.
        core.life.feel(name, "run_done" if run.done else "run_failed")
    tools = [step.tool for step in run.steps if step.tool]
    how = f" with {', '.join(dict.fromkeys(tools))}" if tools else ""
    text = f"{name} {'finished' if run.done else 'could not finish'} a task{how}."
    data = {"run": run.id, "status": run.status, "tools": tools, "self_filed": run.self_filed}
    core.events.publish("run", name, text, data, at=core.clock.now())
