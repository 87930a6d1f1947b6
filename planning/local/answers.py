"""Whether a message answers the local planner's question, and with what."""

import re

from kaiverse.language.facts.lexicon import kind_at, listed, stems, words_of
from kaiverse.language.quoting import is_quoted
from kaiverse.language.reading import read
from kaiverse.language.text import terms, words
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.intents import written
from kaiverse.planning.local.file_names import file_names
from kaiverse.planning.local.references import LAST_TURN
from kaiverse.planning.local.subtasks import sense_of
from kaiverse.planning.plan import Intent, Progress
from kaiverse.planning.running.columns import named_column, table_in
from kaiverse.tools import phrases
from kaiverse.tools.builtin.knowledge import said_in_passing
from kaiverse.tools.effects import changes
from kaiverse.tools.ranking import SURE
from kaiverse.tools.tool import Arguments, Tool

SURE_KIND = 0.6


def is_new_goal(deps: PlanningDeps, message: str, user: str | None, waiting_tool: str) -> bool:
    kinds = {
        it.kind for it in read(message, deps.ranker.toolbox.encoder).clauses if it.confidence > SURE_KIND
    }
    if kinds == {"prohibition"} or phrases.opening("wh", phrases.bare(message)):
        return True
    option = sense_of(deps.ranker, user)(message)
    if option and option.claim:
        return option.claim.strength == "plain" or message.endswith("?")
    is_request = kinds & {"order", "question"} or (
        option and changes(option.tool) and option.account and option.account.act_said
    )
    return bool(
        is_request
        and option
        and option.relevance >= SURE
        and (option.complete or option.tool.name != waiting_tool)
    )


def _is_beside_the_point(message: str, tool: Tool, given: Arguments) -> bool:
    """Small talk, or a sentence on another matter that happens to hold a value: "I have 2 cats"."""
    request = phrases.bare(message)
    if phrases.is_only("small_talk", message) or phrases.is_only("small_talk", request):
        return True
    is_errand = phrases.match("errand", message) is not None
    if all(phrases.is_only("text_argument", name) for name in given):
        # Any other sentence may be the very text. A fact about the user goes into one only in quotes.
        is_own = phrases.opening("own_affair", request) and said_in_passing(request)
        return bool(is_errand or is_own or phrases.match("personal_fact", request))
    values = " ".join(map(str, given.values()))
    is_sentence = bool(phrases.opening("verb", request) or phrases.opening("of_oneself", request))
    if words(values) == words(message):
        return is_errand or is_sentence
    said = words_of(request[phrases.opening("answering", request) :])
    measures = [it for at, it in enumerate(said) if kind_at(said, at) or it in listed("time_words")]
    return is_sentence and not stems(said) - stems(measures) <= set(terms(f"{values} {tool.wording}"))


def offered(progress: Progress) -> Intent | None:
    """The call that the run offered, if its question is an offer."""
    intent = progress.intent(len(progress.made) + 1)
    return intent if intent and intent.doubt and not intent.missing and not intent.confirmed else None


def with_verdict(deps: PlanningDeps, progress: Progress, message: str) -> Progress | None:
    """After an offer: the plan with the call, for a plain yes; without it, for a plain no."""
    assert progress.plan is not None
    if not (verdict := _verdict(message)):
        return None
    change = {"confirmed": True} if verdict == "given" else {"refusal": "All right, I won't."}
    intents, at = list(progress.plan.intents), len(progress.made)
    intents[at] = intents[at].model_copy(update=change)
    return progress.but(plan=written(deps, intents, "local"))


def with_consent(progress: Progress, message: str) -> Progress | None:
    """After a tool's warning, only a plain yes or no is an answer."""
    return progress.but(consent=verdict) if (verdict := _verdict(message)) else None


def _verdict(message: str) -> str | None:
    said = " ".join(words(message))
    if phrases.is_only("assent", said):
        return "given"
    return "refused" if phrases.is_only("dissent", said) else None


def with_answer(deps: PlanningDeps, progress: Progress, message: str) -> Progress | None:
    """The plan with the message's values put in, if the message answers its question."""
    at = len(progress.made)
    if not (
        progress.plan and (intent := progress.intent(at + 1)) and intent.tool and intent.tool in deps.names
    ):
        return None
    if not intent.missing:
        return _with_column(deps, progress, intent, message)
    tool, names = deps.tool(intent.tool), file_names(message, deps.folders.readable(progress.user))
    if not (given := deps.ranker.filler.answer(tool.schema, intent.missing, message := names.text)):
        return None
    if not is_quoted(message) and (
        is_new_goal(deps, message, progress.user, tool.name) or _is_beside_the_point(message, tool, given)
    ):
        return None
    intents, missing = list(progress.plan.intents), [name for name in intent.missing if name not in given]
    intents[at] = intent.model_copy(
        update={"arguments": intent.arguments | names.restored(given), "missing": missing, "leans": True}
    )
    return progress.but(plan=written(deps, intents, "local"))


def _with_column(deps: PlanningDeps, progress: Progress, intent: Intent, message: str) -> Progress | None:
    """After "Which column do you mean?", the plan with the one that the message names."""
    assert progress.plan is not None
    name = re.sub(r"^(?:the |column )+| (?:column|one)$", "", phrases.bare(message), flags=re.IGNORECASE)
    values = [progress.last if at == LAST_TURN else progress.made[at].result.value for at in intent.uses]
    grids = [table_in(it, name) for it in values if isinstance(it, str)]
    if not any(grid and named_column(grid, name) is not None for grid in grids):
        return None
    intents = list(progress.plan.intents)
    intents[len(progress.made)] = intent.model_copy(update={"column": name})
    return progress.but(plan=written(deps, intents, "local"))
