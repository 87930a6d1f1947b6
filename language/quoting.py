"""Quoted text is content. Masking it keeps it from being split, negated or obeyed."""

import re

MASK, PATH_MASK = "\ue000", "\ue001"
_IN_PATH = r"[\w~./\\-]"
_WEB_ADDRESS = r"(?:www\.|[\w.-]+\.(?:com|org|net|io|edu|gov|co\.uk)(?![\w-]|\.\w))"
# A path is a whole word of bounded length, which also keeps the search for one linear.
PATH = (
    rf"(?<!{_IN_PATH})(?<!@)(?!{_IN_PATH}{{400}}|{_WEB_ADDRESS})(?:[A-Za-z]:)?"
    rf"(?:{_IN_PATH}*[\w~-]\.[A-Za-z]\w{{0,9}}|[\w~.-]*[/\\]{_IN_PATH}*[^\W\d]\w*|\.[A-Za-z]\w+)"
)
QUOTED = f"[\"'`“‘][{MASK}{PATH_MASK}]*[\"'`”’]"

# An apostrophe inside a word neither opens nor closes a quotation.
_QUOTATION = re.compile(
    r"\"[^\"]*\"|“[^“”]*”|`[^`]*`|(?<!\w)['‘](?:[^'‘’]|(?<=\w)['’](?=\w))*+['’](?!\w)",
)
_FILE_NAME = re.compile(r"[^\n\"<>|?*]{0,255}\.[A-Za-z]\w{0,9}")


def mask(text: str) -> str:
    """The text with the inside of each quotation blanked. Positions stay as they were."""

    def blank(found: re.Match[str]) -> str:
        inner = found[0][1:-1]
        return found[0][0] + (PATH_MASK if _FILE_NAME.fullmatch(inner) else MASK) * len(inner) + found[0][-1]

    return _QUOTATION.sub(blank, text)


def quotations(text: str) -> tuple[tuple[int, int], ...]:
    return tuple(found.span() for found in _QUOTATION.finditer(text))


def is_quoted(text: str) -> bool:
    return _QUOTATION.fullmatch(text) is not None


def unquote(text: str) -> str:
    return text[1:-1] if is_quoted(text) else text
