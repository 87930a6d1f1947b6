"""`remember`, `forget`, `lattice_query` and `research_docs`."""

from pathlib import Path

from kaiverse.language.facts.claims import read_claim
from kaiverse.language.facts.descriptions import means_everything
from kaiverse.language.facts.lexicon import kind_at, words_of
from kaiverse.language.quoting import is_quoted, unquote
from kaiverse.language.text import bundled, terms, words
from kaiverse.memory.blanking import roots
from kaiverse.memory.documents.library import Library
from kaiverse.tools import phrases
from kaiverse.tools.builtin.files import claim_read, writing
from kaiverse.tools.pasting import is_pasted
from kaiverse.tools.tool import (
    TEXT,
    Arguments,
    CallContext,
    GrammarMatch,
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


def _question(text: str) -> GrammarMatch | None:
    """Match any question weakly, since memory or the docs might answer it."""
    if slots := phrases.match("ask", text):
        return GrammarMatch({"query": unquote(slots["query"])}, "possible")
    request = phrases.bare(text)
    asks = phrases.opening("question", request) or (
        text.endswith("?") and not phrases.opening("verb", request)
    )
    if not asks and phrases.match("topic", text) and not phrases.opening("verb", request):
        return GrammarMatch({"query": request}, "possible")
    return GrammarMatch({"query": f"{request}?"}, "possible") if asks else None


def said_in_passing(text: str) -> str:
    """Return the fact or correction in a remark, or "". It is remembered if no other tool fits."""
    cue = phrases.opening("correction", text)
    fact = phrases.bare(text[cue:].lstrip("-–—. "))
    if "?" in text:
        return ""
    if called := phrases.match("called", fact):
        return fact if called["name"].istitle() and not kind_at(words_of(called["name"]), 0) else ""
    if any(phrases.opening(rule, fact) for rule in ("question", "verb")):
        return ""
    if slots := phrases.match("personal_fact", fact):  # "my sink is leaking" is a call for help.
        return "" if any(word.endswith("ing") for word in words(slots.get("value", ""))[:1]) else fact
    # Without a linking word, a day or a time describes a one-off event, unless it is a correction.
    claim = read_claim(fact)
    return fact if claim and ((claim.kinds or cue) if claim.links else (claim.kinds and cue)) else ""


def _dictated(text: str) -> dict[str, str] | None:
    """Return the fact that follows a request to keep it, as in "here's one for your memory: ..."."""
    for joint in (": ", " that "):
        label, _, fact = phrases.bare(text).partition(joint)
        tells = phrases.opening("of_oneself", label) and not phrases.find_all("wish", label)
        asks = tells or phrases.opening("question", label) or phrases.opening("to", fact)
        # In "store that box in the attic", "that" does not introduce a fact.
        points = joint != ": " and phrases.is_only("writing", label)
        if (
            len(fact.split()) > 2
            and not points
            and not asks
            and phrases.loosely("remember", label) == ([], [])
        ):
            return {"text": fact}
    return None


def _claim_remember(text: str) -> GrammarMatch | None:
    if phrases.match("ask_memory", text) or writing(text)[0]:
        return None
    if not (slots := _dictated(text) or phrases.match("remember", text)):
        return GrammarMatch({"text": fact}, "last_resort") if (fact := said_in_passing(text)) else None
    if text.endswith("?") and phrases.bare(text) == text.rstrip("? "):
        return None  # "remember my PIN?" asks; "can you remember that...?" tells.
    fact = unquote(slots["text"]).strip(",.;-–— ")
    says_something = terms(fact) and phrases.match("mere_subject", fact) is None
    return GrammarMatch({"text": fact} if says_something else {}, open_ended=not is_quoted(slots["text"]))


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
    return roots(bundled("kaiverse.tools", "phrases.toml")["vocabulary"]["pointing"])


def _claim_forget(text: str) -> GrammarMatch | None:
    if phrases.is_only("forget_that", phrases.bare(text)):
        return GrammarMatch({"what": THAT})
    if phrases.match("erase_detail", text) is not None:
        return GrammarMatch(
            {"what": phrases.bare(text)[phrases.opening("erase", phrases.bare(text)) :]}, "last_resort"
        )
    if phrases.match("forget_me", text) is not None:
        return GrammarMatch({"what": "everything about me"})
    slots = phrases.match("forget", text)
    if not slots or phrases.is_only("dissent", text) or not terms(slots["what"]):
        return None
    return GrammarMatch({"what": unquote(slots["what"])})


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
    asked = _claim_forget(call.goal)
    for description in dict.fromkeys([what, asked.arguments["what"] if asked else what]):
        # Only the tool's own argument may mean "everything", since that is what the user confirms.
        if (description == what or not means_everything(description)) and (
            hits := lattice.about(description, user=user)
        ):
            return [hit.id for hit in hits]
    return [cell.id for cell in lattice.reworded(what, last, user=user)]


def _claim_recall(text: str) -> GrammarMatch | None:
    if (slots := phrases.match("ask_memory", text)) and not claim_read(text):
        if "topic" in slots and not phrases.opening("wh", slots["topic"]):
            return GrammarMatch({"query": f"what do you know about {slots['topic']}?"})
        request = phrases.bare(text)
        return GrammarMatch(
            {
                "query": slots.get("topic")
                or slots.get("query")
                or request[phrases.opening("ask_again", request) :]
            }
        )
    return _question(text)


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
            _claim_recall,
            TEXT,
            lendable=False,
        ),
        Tool(
            "remember",
            "Store a fact in memory.",
            text_schema(text="The fact to remember."),
            _remember,
            ToolOptions(trusted=True),
            claim=_claim_remember,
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
            claim=_claim_forget,
            erases=True,
            warning=_warn_of_erasure,
            lendable=False,
        ),
    ]


def research_docs(library: Library, folder: Path) -> Tool:
    def claim(text: str) -> GrammarMatch | None:
        if (slots := phrases.match("ask_docs", text)) and not writing(text)[0]:
            return GrammarMatch(
                {} if phrases.is_only("verb", slots["query"]) else {"query": unquote(slots["query"])}
            )
        return _question(text) if next(folder.glob("*"), None) else None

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
        "research_docs", "Look something up in the documents.", schema, research, options, claim, TEXT
    )
