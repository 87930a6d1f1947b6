"""The replier that stands in for a model: it divides a message, and answers each part by its topic."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from kaiverse.base.life import SelfState
from kaiverse.base.runs import Run
from kaiverse.base.transcript import Line
from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.local_replier import Answer, Part, route_of_parts
from kaiverse.conversation.own_life import is_woken
from kaiverse.conversation.prompt import Asked
from kaiverse.conversation.routing import route_of
from kaiverse.language.router import Route
from kaiverse.offline.replies import runs, scenes
from kaiverse.offline.replies.dividing import REMARKS, SMALL_TALK, divide
from kaiverse.offline.replies.goals import answer_goal
from kaiverse.offline.replies.question import PhrasePicker, Question, joined
from kaiverse.offline.replies.topics import answer_by_topic
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.waiting import Waiting, answered
from kaiverse.tools.builtin.knowledge import THAT, takes_back

MAY_BE_OF_JOBS = ("last_run", "plans", "when", "abilities", "personal")
"""A question on these topics may be about the user's reminders, as "did you set it?" is."""


class OfflineReplier:
    """Implements `LocalReplier` for one resident.

    Args:
        acts: False when its agent graph is off.
        apprentice_is_plain: Whether no model may reword the outcome of a run that the apprentice planned.
        seed: Fixes the choice among the phrases.
    """

    def __init__(
        self,
        context: ResidentContext,
        deps: PlanningDeps,
        *,
        acts: bool,
        apprentice_is_plain: bool,
        seed: int | None,
    ) -> None:
        self._context, self._deps, self._acts = context, deps, acts
        self._apprentice_is_plain = apprentice_is_plain
        self._picker = PhrasePicker(Random(None if seed is None else f"{seed} {context.name}"))

    def route(self, message: str, user: str | None) -> Route:
        whole = route_of(self._context, message, user)
        label = route_of_parts(divide(self._context, message, whole))
        return whole if label == whole.label else Route(label=label, confidence=0.5)

    def divide(self, asked: Asked, waiting: Waiting | None) -> list[Part]:
        context, deps, message = self._context, self._deps, asked.message
        parts = divide(context, message, route_of(context, message, asked.user))
        if not self._acts:
            return parts
        # "Forget that" reads like "never mind", but it must delete the fact that was just told.
        if takes_back(message) and self._has_only_been_told(asked):
            return [Part(f"forget {THAT}", "WORLD")]
        # A waiting run may take any text as its missing value, but never "where are you?".
        changes_the_subject = all(map(self._is_a_question_for_itself, parts))
        if changes_the_subject and all(it.topic not in MAY_BE_OF_JOBS for it in parts):
            return parts
        if waiting and not changes_the_subject and answered(deps, waiting, message):
            return [Part(message, "WORLD")]
        is_for_jobs = deps.local_planner.is_about_jobs(deps, message, asked.user, asked.thread)
        return [Part(message, "WORLD")] if is_for_jobs else parts

    def _has_only_been_told(self, asked: Asked) -> bool:
        """After a turn that also did or offered something, "forget it" may mean that, and not a fact."""
        lattice = self._context.lattice
        last = lattice.transcript(asked.user, asked.thread).recent(1)
        only_talked = all(call.tool in ("remember", *runs.RECALLING) for turn in last for call in turn.calls)
        return only_talked and bool(lattice.just_told(asked.user, asked.thread))

    def _is_a_question_for_itself(self, part: Part) -> bool:
        if part.topic in (None, "other", *SMALL_TALK, *REMARKS):
            return False
        return part.topic == "again" or self._context.kind(part.text) == "question"

    def reply(self, asked: Asked, parts: Sequence[Part], state: SelfState, run: Run | None) -> Answer:
        answers: list[Answer] = []
        for part in parts:
            question = Question(
                context=self._context,
                picker=self._picker,
                asked=asked,
                text=part.text,
                topic=part.topic or self._context.read(part.text).topic,
                state=state,
                earlier=answers[-1] if answers else None,
                is_last=part is parts[-1],
            )
            if part.topic:
                answer = answer_by_topic(question, part.chance)
            else:
                answer = answer_goal(question, run, is_exact=run is not None and self._is_exact(run))
            answers.append(replace(answer, topic=answer.topic or part.topic or "last_run"))
        says_it_slept = any(part.topic in ("sleep", "awake", "farewell", "again") for part in parts)
        may_wake = question.asleep and not says_it_slept and any(part.label == "SELF" for part in parts)
        if may_wake and is_woken(self._context, state, question.earlier_turns(runs.TURNS_BACK)):
            answers.insert(0, question.say("sleep.woken"))
        return joined(answers)

    def small_talk(self, others: Sequence[str], earlier: Sequence[Line]) -> str:
        return scenes.small_talk(self._context, self._picker, others, earlier)

    def meeting_lines(self, names: Sequence[str], told: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
        return scenes.meeting_lines(self._picker, names, told)

    def _is_exact(self, run: Run) -> bool:
        """A model's wording might lose when a job falls due, or in which time zone."""
        schedules = any(step.tool in self._deps.unranked for step in run.steps)
        return schedules or (run.planned_by == "apprentice" and self._apprentice_is_plain)
