"""What is said of one input. A collection has no place for that in a body, so people use lists, tables and comments."""

from __future__ import annotations

import re
from collections.abc import Container

_ITEM = re.compile(r"\s*[-*+] +[`*]*([\w.\[\]-]+)[`*]*(?: ?\([^()]{0,80}\))? ?[:\u2013\u2014-][* ]+(.+)")
_ROW = re.compile(r"\s*\| *[`*]*([\w.\[\]-]+)[`*]* *\|(.+)")
_HEADING = re.compile(r"\s*(#.*|\*\*[^*]+\*\*:?|\w[\w ]{0,40}:)\s*")
_OF_REPLIES = re.compile(r"(?i)respon|repl(y|ies)|return|result|output|error")
_COMMENT = re.compile(r'(?m)^[ \t]*"([^"\n]+)" ?: ?(?:"(?:[^"\\\n]|\\.)*+"|[^"/\n])*+//(.+)')


def taken_from(text: str, inputs: Container[str]) -> tuple[str, dict[str, str]]:
    """The text without the lines that each describe one input, and what those say."""
    rest, notes, is_of_inputs = [], dict[str, str](), True
    for line in text.split("\n"):
        if _HEADING.fullmatch(line):
            is_of_inputs = not _OF_REPLIES.search(line)
        found = _ITEM.match(line) or _ROW.match(line)
        if found and is_of_inputs and found[1] in inputs and found[1] not in notes:
            notes[found[1]] = max(found[2].split("|"), key=len).strip() if found.re is _ROW else found[2].strip()
        else:
            rest.append(line)
    return "\n".join(rest), notes


def comments(body: str) -> dict[str, str]:
    """Those at the end of a member's line."""
    return {name: said.strip() for name, said in _COMMENT.findall(body)}
