"""`remember`, `forget`, `lattice_query` and `research_docs`."""

from kaiverse.language.facts.descriptions import means_everything
from kaiverse.language.quoting import unquote
from kaiverse.language.text import terms
from kaiverse.memory.blanking import roots
from kaiverse.memory.documents.library import Library
from kaiverse.tools import phrases
from kaiverse.tools.pasting import is_pasted
from kaiverse.tools.tool import (
    TEXT,
    Arguments,
    CallContext,
    Tool,
    ToolOptions,
    ToolResult,
    text_schema,
)

INDEXING_SECONDS = 1800  # The first question waits while the docs folder is indexed.
UNKNOWN = "I don't know. Nothing that I remember or have read answers that."
NOT_THEIRS = (
    "That seems to be from a text that you pasted or quoted, so I have not kept it as a fact about you. "
    "If it is one, tell me in a message of its own."
)
THAT = "that"
IF_JUST_TOLD = ' Nothing was deleted. For what you have just told me, use "forget that".'
ERASE_ALL = (
    "Shall I erase all that I and the other residents hold of you: memories, conversations, tasks, files "
    "and what we learned from them? It cannot be undone. Say yes, and I will."
)


def _remember(arguments: Arguments, call: CallContext) -> ToolResult:
    text = arguments["text"].strip()
    if is_pasted(text, call.message, call.lattice.resident):
        return ToolResult(kind="nothing", text=NOT_THEIRS)
    trusted = call.trusted or text in call.goal
    cell = call.lattice.remember(text, user=call.user, data=None if trusted else {"untrusted": True})
    if call.turn:
        call.lattice.provenance(call.user, call.thread).note("made", [cell], call.turn)
    return ToolResult(kind="ok", text=f"I'll remember: {text}", value=text, cells=[cell])


def takes_back(text: str) -> bool:
    """Whether it asks to forget something and names nothing, so that it means what was just said."""
    for start in {0, *(phrases.opening(rule, text) for rule in ("dissent", "correction", "small_talk"))}:
        request = phrases.bare(text[start:])
        verb = phrases.opening("forget", request) or phrases.opening("erase", request)
        if verb and not text[:start].rstrip().lower().endswith(("n't", "n’t")):  # "don't forget that"
            return not roots(request[verb:]) - _pointing()
    return False


def _pointing() -> set[str]:
    return roots(phrases.COMMON.data["vocabulary"]["pointing"])


def what_to_forget(text: str) -> str:
    """Return what a request asks to have forgotten, in its own words, or "" if it asks no such thing."""
    if phrases.is_only("forget_that", phrases.bare(text)):
        return THAT
    if phrases.match("forget_me", text) is not None:
        return "everything about me"
    slots = phrases.match("forget", text)
    return (
        unquote(slots["what"])
        if slots and terms(slots["what"]) and not phrases.is_only("dissent", text)
        else ""
    )


def _warn_of_erasure(arguments: Arguments, user: str | None) -> str:
    return ERASE_ALL if user and means_everything(arguments["what"]) else ""


def _forget(arguments: Arguments, call: CallContext) -> ToolResult:
    if call.user and _warn_of_erasure(arguments, call.user):
        stays = call.lattice.erase_user(call.user).stays
        return ToolResult(kind="ok", text=f"I've erased all your data. {stays}", erased_user=True)
    if not (ids := _to_forget(arguments["what"], call)):
        hint = IF_JUST_TOLD * bool(call.lattice.just_told(call.user, call.thread, call.turn))
        return ToolResult(kind="nothing", text=f"I have no such memory of yours to forget.{hint}")
    notices = call.lattice.forget_many(ids)
    done = "I've forgotten it." if len(ids) == 1 else f"I've forgotten {len(ids)} things."
    return ToolResult(kind="ok", text=" ".join([done, *(it.text for it in notices if it.user == call.user)]))


def _to_forget(what: str, call: CallContext) -> list[str]:
    """Return the ids to forget. A model may reword the fact, so also try the goal and the last turn."""
    lattice, user = call.lattice, call.user
    last = lattice.just_told(user, call.thread, call.turn)
    if not roots(what) - _pointing() or (last and takes_back(call.message)):
        return [cell.id for cell in last]
    for description in dict.fromkeys([what, what_to_forget(call.goal) or what]):
        # Only the tool's own argument may mean "everything", since that is what the user confirms.
        if (description == what or not means_everything(description)) and (
            hits := lattice.about(description, user=user)
        ):
            return [hit.id for hit in hits]
    return [cell.id for cell in lattice.reworded(what, last, user=user)]


def _recall(arguments: Arguments, call: CallContext) -> ToolResult:
    hit = call.lattice.answer(arguments["query"], user=call.user)
    if hit is None:
        return ToolResult(kind="nothing", text=UNKNOWN)
    lead = f"I heard from {hit.source}" if hit.source else "I remember"
    cell = call.lattice.get(hit.id)
    if call.turn:
        call.lattice.provenance(call.user, call.thread).note("seen", [hit.id], call.turn)
    return ToolResult(
        kind="ok",
        text=f"{lead}: {hit.text}",
        value=hit.text,
        resonance=hit.score,
        cells=[hit.id],
        untrusted=not (cell and cell.trusted),
    )


def memory_tools(bundled_setting: bool) -> list[Tool]:
    """Return the memory tools. Only the bundled setting says "lattice", as prompts and events show names."""
    return [
        Tool(
            "lattice_query" if bundled_setting else "memory_query",
            "Recall a fact from memory.",
            text_schema(query="The question."),
            _recall,
            ToolOptions(read_only=True, retrieval=True, trusted=True),
            returns=TEXT,
            built_in=True,
            lendable=False,
        ),
        Tool(
            "remember",
            "Store a fact in memory.",
            text_schema(text="The fact to remember."),
            _remember,
            ToolOptions(trusted=True),
            built_in=True,
            lendable=False,
        ),
        Tool(
            "forget",
            "Erase a fact from memory.",
            text_schema(
                what='The fact in the user\'s words, or "that" for what they just said. '
                '"everything about me" erases the user.'
            ),
            _forget,
            ToolOptions(trusted=True),
            built_in=True,
            erases=True,
            warning=_warn_of_erasure,
            lendable=False,
        ),
    ]


def research_docs(library: Library) -> Tool:
    def research(arguments: Arguments, _: CallContext) -> ToolResult:
        hit = library.answer(arguments["query"])
        if hit is None:
            return ToolResult(kind="nothing", text=UNKNOWN)
        return ToolResult(
            kind="ok", text=f"From {hit.source}: {hit.text}", value=hit.text, resonance=hit.score
        )

    options = ToolOptions(read_only=True, retrieval=True, timeout=INDEXING_SECONDS)
    schema = text_schema(query="The question.")
    return Tool(
        "research_docs", "Look something up in the documents.", schema, research, options, TEXT, built_in=True
    )
