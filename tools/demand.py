"""Score how strongly a text asks for a tool to be used now, from the kinds of its clauses."""

from kaiverse.language.reading import Reading
from kaiverse.language.text import words
from kaiverse.tools import phrases
from kaiverse.tools.accounting import Account
from kaiverse.tools.arguments import free_text_argument
from kaiverse.tools.effects import changes
from kaiverse.tools.tool import Tool

OFFERED, ORDERED = 0.25, 0.5
"""Below OFFERED, a text is not an order. Below ORDERED, a call with effects is offered and not made."""


def demand(tool: Tool, reading: Reading, tally: Account) -> float:
    """Score the strongest clause from 0 to 1. A question does not ask for a tool that changes things."""
    chances = [clause.chances for clause in reading.clauses]
    if tally.opens and tally.act_said:  # "Email Ana that I left" is not just a remark.
        first = chances[0]
        ordering = first["order"] + first["remark"] + first["question"] * (not changes(tool))
        if tally.balanced and not tally.prose:  # Any time that it names is an argument.
            return ordering + first["later"]
        return max(ordering, OFFERED * (first["later"] > ORDERED))
    if changes(tool):
        # "Can I hear it?" asks for the thing, but "can I cancel it?" names the action and is only a question.
        wishes = phrases.opening("asking_for", reading.text) and words(tool.title)[0] not in words(
            reading.text
        )
        return max(OFFERED * bool(wishes), *(it["order"] for it in chances))
    if free_text_argument(tool.schema):  # The tool gets the whole text, and can judge it itself.
        return max(1 - it["prohibition"] for it in chances)
    return max(it["order"] + it["question"] for it in chances)
