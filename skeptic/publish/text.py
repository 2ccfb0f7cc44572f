"""Text from a target stays text: in Markdown, on a terminal, and in front of an agent."""

from __future__ import annotations

import json
import re
import unicodedata

NAME_LIMIT = 100
QUOTE_LIMIT = 160

_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")
# Letters and marks that draw nothing, and so can carry hidden text.
_BLANKS = re.compile("[\u034f\u115f\u1160\u2800\u3164\uffa0\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_MARKUP = re.compile(r"[\\*\[\]<>&|~#$`]|(?<![^\W_])_|_(?![^\W_])")
_LINK = re.compile(r"\S*(?:://|www\.|@\w)\S*", re.IGNORECASE)
_SPAN = re.compile(r"`([^`]*)`")


def plain(text: object) -> str:
    """One line with no terminal escape and no control, direction or invisible character."""
    line = str(text)
    if not (line.isascii() and line.isprintable()):
        line = _BLANKS.sub("", _ESCAPES.sub("", line))
        line = "".join(" " if c.isspace() else c for c in line if c.isspace() or unicodedata.category(c)[0] != "C")
    return " ".join(line.split())


def printable(text: str) -> str:
    """One line for a command: spaces are kept, and what `plain` would drop is written as a JSON escape."""
    if text.isascii() and text.isprintable():
        return text
    return "".join(c if c.isprintable() and not _BLANKS.match(c) else json.dumps(c)[1:-1] for c in text)


def code(name: object, limit: int = NAME_LIMIT) -> str:
    """A name as inline code. One that reads like a sentence is marked as a quotation instead."""
    line = plain(name)
    return quote(line) if line.count(" ") > 3 else _span(line, limit)


def quote(text: object, limit: int = QUOTE_LIMIT) -> str:
    """Someone else's words: one short line of inline code, in quotation marks that it cannot close."""
    return f"(quoted: “{_span(re.sub('[“”]', chr(34), plain(text)), limit)}”)"


def sentence(text: str) -> str:
    """One of Skeptic's own sentences as Markdown. Names from the target stand in it between backticks."""
    line = plain(text)
    parts = _SPAN.split(line + "`" * (line.count("`") % 2))  # a sentence that was cut short may end inside a name
    # Touching spans would merge into a longer run of backticks, which closes neither.
    return "".join(
        code(part) if index % 2 else _words(part) or (" " if 0 < index < len(parts) - 1 else "")
        for index, part in enumerate(parts)
    )


def shorten(line: str, limit: int) -> str:
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def _span(line: str, limit: int) -> str:
    return "`" + (shorten(line, limit).replace("`", "'") or '""') + "`"


def _words(text: str) -> str:
    """Escaped, in case a name with a backtick in it has spilt out of its span."""
    return " ".join(
        _span(word, NAME_LIMIT) if _LINK.fullmatch(word) else _MARKUP.sub(r"\\\g<0>", word) for word in text.split(" ")
    )
