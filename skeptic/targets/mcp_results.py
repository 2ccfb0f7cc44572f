"""A tool's result as a status and a body, so that experiments need not know the protocol."""

from __future__ import annotations

import json
import re

from skeptic.contract.dotted import ABSENT, Json
from skeptic.contract.errors import InputError
from skeptic.contract.parsing import check_size

_METHOD_NOT_FOUND = -32601
_OFFERED = re.compile(
    r"(?i)unknown tool|no such tool|(?<!executing )\btool (\S{0,130}[^\s:] )?(was |is )?not found|not implemented"
)
# An error result has only its words to say what went wrong. The first that fits is taken, and otherwise 400.
_STATUSES = {
    429: r"rate.?limit(ed| exceeded| reached)|too many requests|throttled",
    401: r"unauthori[sz]ed|unauthenticated|(invalid|missing|expired|bad) (api.?key|credentials|(access|auth\w*) token)",
    502: r"bad.gateway|service.unavailable|temporarily unavailable|timed out|ECONN[A-Z]+|ETIMEDOUT|fetch failed",
    500: r"internal.(server.)?error",
    400: r"validation|invalid.(argument|param|input|request)",
    403: r"forbidden|(access|permission) denied|EACCES",
    409: r"already exists|EEXIST|\bconflict",
    404: r"not.found|no such|does(n't| not) exist|ENOENT|could(n't| not) find|\bno \w+ (found )?(with|named)",
}
_JSON_AT_END = re.compile(r"(?:[^\n{\[]{0,200}[:\n]\s*)??(?:```(?:json)?\s*)?([{\[].*[}\]])(?:\s*```)?", re.DOTALL)


def of_result(result: dict[str, Json]) -> tuple[int, Json]:
    """From a result as it is on the wire."""
    blocks = result.get("content") or []
    texts = [block["text"] for block in blocks if block.get("type") == "text"]
    structured = result.get("structuredContent")
    if result.get("isError"):
        said = "\n".join(texts) or json.dumps(structured)
        return (501 if _OFFERED.search(said[:200]) else _status(said)), _parsed(said)
    if (
        isinstance(structured, dict)
        and len(structured) == 1
        and isinstance(text := next(iter(structured.values())), str)
    ):
        parsed = _parsed(text)
        return 200, structured if isinstance(parsed, str) else parsed
    if structured is not None:
        return 200, structured
    if len(texts) < len(blocks):
        # By place, and not as a list, which would be taken for rows.
        return 200, {"blocks": {str(place): block for place, block in enumerate(blocks)}}
    parts = [_parsed(text) for text in texts]
    values = [part for part in parts if not isinstance(part, str)]
    if len(values) == 1:
        return 200, values[0]
    return 200, values if values and len(values) == len(parts) else "\n".join(texts) if texts else ABSENT


def of_error(code: int, message: str) -> tuple[int, Json]:
    """From an error of the protocol, which servers also use for bad arguments."""
    is_missing = code == _METHOD_NOT_FOUND or _OFFERED.search(message[:200])
    return 501 if is_missing else _status(message), {"error": {"code": code, "message": message}}


def _status(said: str) -> int:
    return next((status for status, words in _STATUSES.items() if re.search(words, said[:600], re.IGNORECASE)), 400)


def _parsed(text: str) -> Json:
    """The list or object that the text is, or ends with after a few words. Otherwise the text."""
    stripped = text.strip()
    found = _JSON_AT_END.fullmatch(stripped) if stripped.endswith(("}", "]", "```")) else None
    try:
        value = json.loads(found[1]) if found else text
        check_size(value, "The result")
    except (ValueError, RecursionError, InputError):
        return text
    return value
