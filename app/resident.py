"""One resident: its state, its conversation, its work and its memory."""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar, cast

from langchain_core.runnables import RunnableConfig
from pydantic import BaseModel

from kaiverse.base.apprentice import Procedure, Stats
from kaiverse.base.errors import InputError, KaiverseError, NotFoundError
from kaiverse.base.later import Job, Message
from kaiverse.base.lessons import Lesson
from kaiverse.base.life import Activity, DiaryEntry, Project, SelfState
from kaiverse.base.memories import Profile, Thought
from kaiverse.base.runs import Run
from kaiverse.base.transcript import PERSON, Line, Reply, Turn
from kaiverse.conversation.meetings import dialogue
from kaiverse.conversation.pictures import Picture
from kaiverse.conversation.routing import correct, settle_as_goal
from kaiverse.core import Core
from kaiverse.graphs.agent import AgentGraph, build_agent_graph
from kaiverse.graphs.conversation import ConversationGraph, build_conversation_graph
from kaiverse.language.router import Route
from kaiverse.language.text import checked
from kaiverse.learning import curating, teaching
from kaiverse.learning.stats import stats_of
from kaiverse.memory.episodes import profile
from kaiverse.memory.episodes.episodes import Episodes
from kaiverse.memory.memory import Memory
from kaiverse.nodes.agent.context import RETURNING, VALIDATE, AgentContext
from kaiverse.nodes.agent.state import AgentInput, Decision
from kaiverse.nodes.conversation.context import ConversationContext
from kaiverse.nodes.conversation.route import route_alone
from kaiverse.nodes.conversation.state import Request
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.jobs.falling_due import carry_out
from kaiverse.planning.jobs.tools import due_for
from kaiverse.planning.opening import checked_thread, checked_user
from kaiverse.storage.jobs import JobRow
from kaiverse.storage.runs import StoredRun
from kaiverse.storage.transcripts import TranscriptStore
from kaiverse.tools.calling import callers_loop
from kaiverse.tools.tool import Candidate
from kaiverse.wiring import agent_context, conversation_context
from kaiverse.world import staging
from kaiverse.world.characters.character import Character

T = TypeVar("T")
Output = type[BaseModel] | dict[str, Any]
OWN_GOAL_STEPS = 3

# Asyncio's default pool has so few threads that a few slow tools would occupy them all.
_threads = ThreadPoolExecutor(max_workers=128, thread_name_prefix="kaiverse")


async def _off_loop(work: Callable[[], T]) -> T:
    loop, context = asyncio.get_running_loop(), copy_context()
    context.run(callers_loop.set, loop)
    return await loop.run_in_executor(_threads, context.run, work)


class Resident:
    """One character or assistant in a universe. Get one with `universe["Leo"]`.

    Whatever is stored with a `user` is private to that user.
    """

    def __init__(self, core: Core, character: Character, colleague: Callable[[str], "Resident"]) -> None:
        self._core, self._colleague = core, colleague
        self.character = character
        self.name = character.name
        self._memory = Memory(core.store.lattice(self.name))

    def __repr__(self) -> str:
        return f"<Resident {self.name}>"

    @property
    def memory(self) -> Memory:
        """The resident's memory, for storing, recalling and forgetting facts."""
        self._core.life.opener.check()
        return self._memory

    @cached_property
    def _agent_context(self) -> AgentContext:
        return agent_context(self._core, self.character)

    @property
    def _deps(self) -> PlanningDeps:
        self._core.life.opener.check()
        return self._agent_context.deps

    @cached_property
    def _conversation(self) -> ConversationContext:
        self._core.life.opener.check()
        return conversation_context(
            self._core, self._agent_context, lambda name, *asked: self._colleague(name)._converse(*asked)
        )

    @cached_property
    def agent_graph(self) -> AgentGraph:
        """The LangGraph graph behind `run`. Call it as `invoke({"goal": ...})["run"]`.

        The input may also have "user", "thread" and "max_steps".
        """
        if not self._core.settings.agent_core:
            raise KaiverseError("The agent graph is off (KAI_AGENT_CORE=0).")
        return build_agent_graph(self._agent_context)

    @cached_property
    def conversation_graph(self) -> ConversationGraph:
        """The LangGraph graph behind `ask`. Call it as `invoke({"message": ...})["reply"]`.

        The input may also have "user" and "thread".
        """
        return build_conversation_graph(
            self._conversation, self.agent_graph if self._core.settings.agent_core else None
        )

    @property
    def state(self) -> SelfState:
        """Where the resident is, what it is doing and why, and how it feels."""
        return self._core.life.state(self.name)

    def history(self, since: datetime | None = None) -> list[Activity]:
        """Return the resident's activity log, oldest first.

        Args:
            since: Start at the entry that spans this time. A naive time is in the resident's time zone.
        """
        return self._core.life.history(self.name, since)

    def projects(self) -> list[Project]:
        """Return what the resident works on and has finished, in the order of its sheet."""
        self._core.check_open()
        return self._core.life.projects(self.name)

    def diary(self, days: float = 7) -> list[DiaryEntry]:
        """Return the things of its last days that are worth telling, oldest first.

        Args:
            days: How far back to go. Past `keep_days`, only finished projects and events remain.
        """
        self._core.check_open()
        if isinstance(days, bool) or not isinstance(days, int | float) or not days > 0:
            raise InputError(f"days must be a number above 0, not {days!r:.40}.")
        return self._core.life.diary(
            self.name, self._core.clock.now().timestamp() - min(days, 10**6) * 86_400
        )

    def change_regard(
        self, by: float, *, user: str | None = None, colleague: str | None = None, because: str = ""
    ) -> float:
        """Move the resident's regard for a user or a colleague. Return the new regard, from -1 to 1.

        From 0.2 either way it shows in prompts, and decides whom the resident seeks out or avoids.

        Args:
            by: How far to move it, such as -0.5.
            user: The user that it regards.
            colleague: Or the name of another resident.
            because: The reason, for the model, such as "he stole my nets".
        """
        with self._core.turn():
            return staging.change_regard(
                self._core.life, self.name, by, checked_user(user), colleague, because
            )

    def prompt_block(self) -> str:
        """Return the resident's state as a [YOU RIGHT NOW] block of text, for use in your own prompts."""
        return self._core.life.prompt_block(self.name)

    def direct(self, activity: str, world: str | None = None, minutes: float = 60) -> SelfState:
        """Make the resident do something, overriding its schedule and sleep. Return its new state.

        Args:
            activity: A phrase that can follow "I'm", such as "mending nets".
            world: Where to do it. By default the resident stays where it is.
            minutes: For how long, up to a week.
        """
        self._core.check_open()
        staging.direct(self._core.life, self.character, activity, world, minutes)
        return self.state

    def acquaintances(self) -> dict[str, float]:
        """Return its familiarity, from 0 towards 1, with each resident that it has met, highest first."""
        self._core.check_open()
        return self._core.life.acquaintance.with_colleagues(self.name)

    def reveal(self, secret: str | int, user: str) -> None:
        """Allow the resident to tell one of its secrets to one user.

        Args:
            secret: The secret's text, or its index in the character sheet's `secrets`.
            user: Who may hear it.
        """
        self._core.check_open()
        if (known := checked_user(user)) is None:
            raise InputError("A secret is revealed to one user. Say which.")
        named = secret if type(secret) is int else checked(cast(str, secret), "secret")
        self._core.life.acquaintance.reveal(self.character, named, known)

    def route(self, message: str, user: str | None = None) -> Route:
        """Classify a message as about the resident (SELF) or anything else (WORLD). No model is called.

        Args:
            message: The message to classify.
            user: Who says it.
        """
        self._core.life.opener.check()
        return route_alone(self._conversation, message, user)

    def correct_route(self, message: str, label: str, user: str | None = None) -> None:
        """Route this message, and nearly identical ones, as you say from now on.

        Args:
            message: The message that was routed wrongly.
            label: "SELF" or "WORLD".
            user: The user that the correction is stored with.
        """
        correct(self._conversation, message, label, checked_user(user))

    def greet(self, user: str | None = None, *, thread: str | None = None) -> str:
        """Start a conversation with the resident's greeting, and return the greeting.

        Returns '' if the resident has no greeting or the conversation has already begun.

        Args:
            user: Whom to greet.
            thread: Which conversation with that user.
        """
        with self._core.turn():
            who, transcript = self.character, self._transcript(user, thread)
            now = self._core.clock.now()
            turn = Turn(
                id=transcript.next_id(), at=now, reply=who.greeting, route="SELF", trusted=who.trusted
            )
            return who.greeting if who.greeting and transcript.begin(turn) else ""

    def transcript(self, user: str | None = None, thread: str | None = None) -> list[Turn]:
        """Return every turn of a conversation, oldest first.

        Args:
            user: Whose conversation.
            thread: Which conversation with that user.
        """
        self._core.check_open()
        return self._transcript(user, thread).turns()

    def _transcript(self, user: str | None, thread: str | None) -> TranscriptStore:
        return self._core.store.lattice(self.name).transcript(checked_user(user), checked_thread(thread))

    def ask(
        self,
        message: str,
        user: str | None = None,
        *,
        thread: str | None = None,
        context: str | None = None,
        images: Sequence[Picture] | None = None,
        on_text: Callable[[str], object] | None = None,
    ) -> Reply:
        """Answer a message.

        Args:
            message: What the user says.
            user: Who says it. Whatever is stored with a user is private to them.
            thread: Names one of several conversations with that user. Each has its own transcript.
            context: The situation, such as "The player holds a torch". It is for this turn's prompt alone.
            images: Up to four pictures of 5 MB each, as paths, bytes or URLs. They are not stored.
            on_text: Called with each piece of the reply, as the model writes it.
        """
        request: Request = {"message": message, "user": user, "thread": thread}
        return self._converse(request | {"context": context, "images": images}, on_text)

    def _converse(self, request: Request, on_text: Callable[[str], object] | None) -> Reply:
        with self._core.turn(checked_user(request.get("user"))):
            if on_text is None:
                reply: Reply = self.conversation_graph.invoke(request, RETURNING)["reply"]
                return reply
            streamed: Any = self.conversation_graph.stream(
                {**request, "stream": True}, RETURNING, stream_mode=["custom", "values"]
            )
            for mode, item in streamed:
                if mode == "custom":
                    on_text(item)
                elif "reply" in item:
                    reply = item["reply"]
            return reply

    async def aask(
        self,
        message: str,
        user: str | None = None,
        *,
        thread: str | None = None,
        context: str | None = None,
        images: Sequence[Picture] | None = None,
        on_text: Callable[[str], object] | None = None,
    ) -> Reply:
        """The async version of `ask`, which runs it on a thread.

        Args:
            message: What the user says.
            user: Who says it.
            thread: Which conversation with that user.
            context: The situation, for this turn's prompt alone.
            images: The pictures that come with the message.
            on_text: Called on the event loop with each piece of the reply.
        """
        loop = asyncio.get_running_loop()
        relay = (lambda piece: loop.call_soon_threadsafe(on_text, piece)) if on_text else None
        return await _off_loop(
            lambda: self.ask(message, user, thread=thread, context=context, images=images, on_text=relay)
        )

    def run(
        self,
        goal: str,
        user: str | None = None,
        max_steps: int | None = None,
        *,
        thread: str | None = None,
        context: str | None = None,
        images: Sequence[Picture] | None = None,
        output: Output | None = None,
    ) -> Run:
        """Work towards a goal with tools, and return the run with its steps and outcome.

        Args:
            goal: What to do. If the thread's last run asked a question, an answer here continues that run.
            user: Who asks.
            max_steps: The most tool calls, up to 50. The default is the setting of that name.
            thread: Which conversation with that user.
            context: The situation, for this turn's prompt alone.
            images: The pictures that come with the goal.
            output: A pydantic model, of which the run's value is then an instance, or a JSON schema.
        """
        model = output if isinstance(output, type) and issubclass(output, BaseModel) else None
        request: AgentInput = {"goal": goal, "user": user, "thread": thread, "max_steps": max_steps}
        schema = model.model_json_schema() if model else cast(dict[str, Any] | None, output)
        request |= {"context": context, "images": images, "output": schema}
        run = self._act(request, user, model.model_validate_json if model else None)
        if model and run.done:
            run.value = model.model_validate_json(json.dumps(run.value))
        return run

    def _pursue(self, goal: str) -> None:
        """Run a goal that the resident set itself."""
        self._act({"goal": goal, "max_steps": OWN_GOAL_STEPS, "self_filed": True})

    def _carry_out(self, job: JobRow) -> None:
        with self._core.turn(job.user):
            carry_out(self._deps, job, lambda *due: self.agent_graph.invoke({"fallen_due": due}, RETURNING))

    def _act(
        self, request: AgentInput, user: str | None = None, validate: Callable[[str], object] | None = None
    ) -> Run:
        config: RunnableConfig = {"configurable": RETURNING["configurable"] | {VALIDATE: validate}}
        with self._core.turn(checked_user(user)):
            run: Run = self.agent_graph.invoke(request, config)["run"]
            return run

    async def arun(
        self,
        goal: str,
        user: str | None = None,
        max_steps: int | None = None,
        *,
        thread: str | None = None,
        **options: Any,
    ) -> Run:
        """The async version of `run`, which runs it on a thread.

        Args:
            goal: What to do.
            user: Who asks.
            max_steps: The most tool calls.
            thread: Which conversation with that user.
            **options: The `context`, `images` and `output` of `run`.
        """
        return await _off_loop(lambda: self.run(goal, user, max_steps, thread=thread, **options))

    def approve(self, run_id: str, approved: bool = True, step: int | None = None) -> Run:
        """Allow or deny the call that a run is waiting on, and continue the run.

        Args:
            run_id: The id of a run whose status is "needs_approval".
            approved: True allows the call. Anything else denies it.
            step: How many steps the run had when it asked. Pass it so that you cannot approve a later call by
                mistake.
        """
        with self._core.turn():
            keeper, stored = self._find_run(run_id)
        decision: Decision = {"run": run_id, "approved": approved is True, "step": step}
        return keeper._act({"goal": "", "run_decision": decision, "user": stored.user}, stored.user)

    def _find_run(self, run_id: str) -> tuple["Resident", StoredRun]:
        """Return a run and its resident, who is a colleague if this resident had passed it the thread."""
        run_id = checked(run_id, "run id")
        keeper = self._deps.runs.colleague_with(run_id)
        resident = self._colleague(keeper) if keeper else self
        return resident, resident._deps.runs.get(run_id)

    def answer_as_person(self, text: str, user: str | None = None, *, thread: str | None = None) -> None:
        """Write to a user yourself. The resident stays silent in that thread until `hand_back`.

        Args:
            text: Your words. They go in the transcript and to the user's inbox.
            user: To whom.
            thread: Which conversation with that user.
        """
        with self._core.turn(checked_user(user)), self._core.store.db.transaction():
            text, transcript, now = (
                checked(text, "answer"),
                self._transcript(user, thread),
                self._core.clock.now(),
            )
            if self._conversation.holder(user, thread) != PERSON:
                self._conversation.hand_offs.give(transcript.key, PERSON, now)
            sent = self._deps.agenda.message_store.send(user, text, now)
            transcript.put(
                Turn(id=max(sent.id, transcript.next_id()), at=now, reply=text, speaker=PERSON, trusted=True)
            )

    def hand_back(self, user: str | None = None, *, thread: str | None = None) -> None:
        """Give a thread back to this resident, from a person or a colleague.

        Args:
            user: Whose thread.
            thread: Which conversation with that user.
        """
        with self._core.turn():
            self._conversation.hand_offs.give(
                self._transcript(user, thread).key, self.name, self._core.clock.now()
            )

    def meeting(self, at: datetime) -> list[Line]:
        """Tell one of its logged meetings as a dialogue. The first telling costs one model call, and is kept.

        Args:
            at: The time of the meeting's log entry or event.
        """
        with self._core.turn():
            at = at.replace(tzinfo=at.tzinfo or self.character.zone)
            return dialogue(self._conversation, self._conversation.replier, at)

    def runs(self, user: str | None = None, limit: int = 20) -> list[Run]:
        """Return a user's runs, latest first.

        Args:
            user: Whose runs.
            limit: The most runs to return.
        """
        return [stored.run for stored in self._deps.runs.recent(checked_user(user), max(limit, 0))]

    def jobs(self, user: str | None = None) -> list[Job]:
        """Return a user's reminders and scheduled tasks, soonest first.

        Args:
            user: Whose jobs.
        """
        self._core.check_open()
        return self._deps.agenda.jobs(checked_user(user))

    def cancel_job(self, job_id: str, user: str | None = None) -> None:
        """Cancel a reminder or a scheduled task.

        Args:
            job_id: An id from `jobs`.
            user: Whose job it is.
        """
        self._core.check_open()
        self._deps.agenda.cancel(checked_user(user), checked(job_id, "job's id"))

    def move_job(self, job_id: str, when: str, user: str | None = None) -> Job:
        """Give a reminder or a task a new time, or snooze a reminder that was sent. Return the job.

        Args:
            job_id: An id from `jobs`, or the `reminder` of a message from the last twelve hours.
            when: Such as "in 10 minutes" or "Friday at 6pm". A single time moves only the next of a series.
            user: Whose job it is.
        """
        self._core.check_open()
        agenda, user = self._deps.agenda, checked_user(user)
        return agenda.move(
            user, checked(job_id, "job's id"), due_for(agenda, user, checked(when, "time")).timetable
        )

    def inbox(self, user: str | None = None, after: int = 0) -> list[Message]:
        """Return the messages that the resident has sent a user, oldest first. Reading does not remove them.

        Args:
            user: Whose inbox.
            after: Return only the messages after the one with this id.
        """
        self._core.check_open()
        return self._deps.agenda.message_store.of(checked_user(user), after)

    def on_message(self, callback: Callable[[Message], object]) -> Callable[[], None]:
        """Listen for the messages that the resident sends to inboxes. Return a function that unsubscribes.

        Args:
            callback: Called with each new `Message`, whichever user it is for.
        """
        self._core.check_open()
        return self._deps.agenda.message_store.subscribe(callback)

    def thoughts(self, user: str | None = None) -> list[Thought]:
        """Return the resident's recent memory searches, oldest first.

        Args:
            user: The user for whom they were made.
        """
        return self._deps.lattice.thoughts.recent(checked_user(user))

    def profile(self, user: str) -> Profile:
        """Return the facts that the resident knows about a user, each with its date and source.

        Args:
            user: Whose profile.
        """
        with self._core.turn():
            episodes = self._episodes(user)
            familiarity = self._core.life.acquaintance.with_user(self.name, episodes.user)
            facts = profile.facts_of(episodes)
            return Profile(resident=self.name, user=episodes.user, facts=facts, familiarity=familiarity)

    def delete_from_profile(self, fact_id: str, user: str) -> None:
        """Forget a fact of a user's profile, and the sentence that it came from.

        Args:
            fact_id: The id of a fact from `profile`.
            user: Whose profile.
        """
        with self._core.turn():
            profile.delete(self._episodes(user), checked(fact_id, "fact's id"))

    def _episodes(self, user: str) -> Episodes:
        if (known := checked_user(user)) is None:
            raise InputError("A profile is of one user. Say which.")
        return Episodes(self._core.store, self.name, known, self._core.zone_of(known, self.character))

    def select(self, goal: str, user: str | None = None) -> list[Candidate]:
        """Rank every tool for a goal, best first, including those that do not fit. No tool is run.

        Args:
            goal: What to do. It is not split into subtasks.
            user: Who asks.
        """
        with self._core.turn():
            return self._deps.local_planner.candidates(self._deps, checked(goal, "goal"), checked_user(user))

    def teach(
        self, goal: str, tool: str | None, arguments: Mapping[str, Any] | None = None, user: str | None = None
    ) -> None:
        """Give the resident an example of the right call for a goal. The tool is not run.

        Args:
            goal: An example request.
            tool: The name of the right tool, or None if no tool should be called.
            arguments: The right arguments for that tool.
            user: The user that the example is stored with.
        """
        with self._core.turn():
            goal, user = checked(goal, "goal"), checked_user(user)
            teaching.teach(self._deps, self._agent_context.apprentice, goal, tool, arguments or {}, user)
            if tool:
                settle_as_goal(self._conversation, goal, user)

    def teach_many(self, rows: Sequence[Mapping[str, Any]]) -> None:
        """Teach examples that serve every user. Each is first an exam for the apprentice.

        Args:
            rows: Each has a "goal", a "tool" and "arguments", as for `teach`. One wrong row stops all.
        """
        with self._core.turn():
            for goal, tool, _ in teaching.teach_many(self._deps, self._agent_context.apprentice, rows):
                if tool:
                    settle_as_goal(self._conversation, goal, None)

    def lessons(self, *, every: bool = False) -> list[Lesson]:
        """Return what the resident has learned from all users, latest first. This is for the owner's eyes.

        Args:
            every: Also return the calls that nobody checked, which only the apprentice learns from.
        """
        self._core.check_open()
        return curating.listed(self._deps, every)

    def edit_lesson(
        self,
        lesson_id: str,
        *,
        note: str | None = None,
        arguments: Mapping[str, Any] | None = None,
        shared: bool | None = None,
    ) -> None:
        """Change a lesson. New words or arguments also make it trusted, and put it back in use.

        Args:
            lesson_id: An id from `lessons`.
            note: New words, if it is a note.
            arguments: New arguments, if it is a request with its call.
            shared: Whether it reaches every user's prompts. It is still erased with its own user.
        """
        with self._core.turn():
            curating.edit(self._deps, lesson_id, note, arguments, shared)

    def delete_lesson(self, lesson_id: str) -> None:
        """Delete a lesson, and what was fitted on it.

        Args:
            lesson_id: An id from `lessons`.
        """
        with self._core.turn():
            curating.delete(self._deps, lesson_id)

    def feedback(self, run_id: str, good: bool, note: str | None = None) -> None:
        """Rate a run, so that the resident learns from it.

        Args:
            run_id: The run's id.
            good: Whether the run did the right thing.
            note: What to do next time. It reaches the model on like requests of the run's user.
        """
        with self._core.turn():
            keeper, stored = self._find_run(run_id)
            teaching.learn_from_rating(keeper._deps, keeper._agent_context.apprentice, stored, good, note)

    def stats(self, days: int = 30) -> Stats:
        """Report how many requests the apprentice planned without the model, its errors and its savings.

        Args:
            days: How many days to count, up to today.
        """
        return stats_of(self._deps, self._agent_context.apprentice, days)

    def procedures(self) -> list[Procedure]:
        """Return the multi-call plans saved as functions for any user, most recently used first."""
        return self._deps.procedures.of_all_users()

    def delete_procedure(self, name: str) -> None:
        """Delete a procedure for all users. The model is no longer offered it; the apprentice unlearns it.

        Args:
            name: A name from `procedures`.
        """
        with self._core.turn():
            name, apprentice = checked(name, "procedure's name"), self._agent_context.apprentice
            if not self._deps.procedures.tools_of(name):
                raise NotFoundError(f"{self.name} has no procedure named {name!r}.")
            if apprentice:
                apprentice.forget_label(name)
            self._deps.procedures.delete(name)
