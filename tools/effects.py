"""Infer from a tool's options, name and description whether it has effects."""

from kaiverse.language.text import stem, words
from kaiverse.tools import phrases
from kaiverse.tools.tool import Tool


def looks_up(tool: Tool) -> bool:
    """Whether the tool only reads: it is declared read-only, or is described with a verb of reading."""
    if tool.options.read_only:
        return True
    return not phrases.opening("change", tool.title) and bool(phrases.opening("reading", tool.description))


def changes(tool: Tool) -> bool:
    """Whether the tool's name or description says that it changes something."""
    if looks_up(tool):
        return False
    name, about = words(tool.title)[:1], words(tool.description)[:1]
    # A description that begins as the name does begins with its verb, unless it only repeats a noun.
    verb_led = bool(name and about) and stem(name[0]) == stem(about[0]) and len(words(tool.title)) > 1
    return verb_led or any(phrases.opening("change", text) for text in (tool.title, tool.description))
