"""Whether a tool's text tells of a failure, though its result is not marked as one."""

from __future__ import annotations

import re

from skeptic.core.dotted import Json

_OPENING = re.compile(
    r"#+ (?:error|\w+ failed|\w+ not found)\s*\n"  # a heading that says no more
    r"|\W*(?:[\w ]{0,24}(?:error|exception|failed)\s*[:(-]|error (?:\w+ing|while|in)\b[^\n:]{0,80}:"
    r"|(?:failed|unable) to |invalid "
    r"|could(?: not|n't) |cannot |no such )",
    re.IGNORECASE,
)
_WHOLE = re.compile(r"[^\n]{1,160}\b(?:not found|does(?: not|n't) exist|already exists)\b[^\n]{0,100}", re.IGNORECASE)


def tells_of_failure(body: Json) -> bool:
    """Of a reply that is text, bare or as the one member of an object."""
    text = next(iter(body.values())) if isinstance(body, dict) and len(body) == 1 else body
    return isinstance(text, str) and bool(_OPENING.match(text[:200]) or _WHOLE.fullmatch(text[:400].strip()))
