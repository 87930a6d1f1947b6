"""The start of every prompt: the sheet, the rules and the owner's instructions. It seldom changes."""

from functools import partial

from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.sections import Section, texts
from kaiverse.conversation.wording import listed, shift_in_words


def sheet_sections(context: ResidentContext, client_text: str | None) -> list[Section]:
    """`client_text` is a chat client's system text, which may hold a stranger's card or file."""
    who, of_the_sheet = context.character, partial(Section, trusted=context.character.trusted)
    interests = [texts()["interests"].format(listed(who.interests))] if who.interests else []
    return [
        of_the_sheet([texts()["persona"].format(", ".join(filter(None, [who.name, who.role])))]),
        of_the_sheet([who.description], share=0.35),
        of_the_sheet([*interests, *who.standing_facts], share=0.2),
        of_the_sheet([who.style], "style", 0.1),
        Section([f"{name}: {it}" for name, it in who.relationships.items()], "relationships", 0.1),
        Section([shift_in_words(it) for it in who.schedule], "schedule", 0.1),
        of_the_sheet([who.scenario], "scenario", 0.1),
        of_the_sheet(who.examples, "examples", 0.05),
        Section([texts()["rules"], texts()["care"].format(context.crisis_text)]),
        Section([who.instructions]),
        Section([client_text or ""], trusted=False),
        Section([texts()["acting"]]),
        Section([texts()["hands_off"].format(" or ".join(who.hands_off_to))] if who.hands_off_to else []),
    ]
