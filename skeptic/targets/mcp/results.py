"""A tool's result as a status and a body, so that experiments need not know the protocol."""

from __future__ import annotations

import json
import re

from skeptic.core.dotted import ABSENT, Json
from skeptic.guards.tool_text import json_in, status_in

_CODE_IN_WORDS = re.compile(r"(?:Error: )?MCP error (-32\d{3}): ")  # how the TypeScript SDK puts one in a result


def of_result(result: dict[str, Json]) -> tuple[int, Json]:
    """From a result as it is on the wire."""
    blocks = result.get("content") or []
    texts = [block["text"] for block in blocks if block.get("type") == "text"]
    structured = result.get("structuredContent")
    if result.get("isError"):
        said = "\n".join(texts) or json.dumps(structured)
        code = _CODE_IN_WORDS.match(said)
        return status_in(int(code[1]) if code else None, said), json_in(said)
    if (
        isinstance(structured, dict)
        and len(structured) == 1
        and isinstance(text := next(iter(structured.values())), str)
    ):
        parsed = json_in(text)
        return 200, structured if isinstance(parsed, str) else parsed
    if structured is not None:
        return 200, structured
    if len(texts) < len(blocks):
        # By place, and not as a list, which would be taken for rows.
        return 200, {"blocks": {str(place): block for place, block in enumerate(blocks)}}
    parts = [json_in(text) for text in texts]
    values = [part for part in parts if not isinstance(part, str)]
    if len(values) == 1:
        return 200, values[0]
    return 200, values if values and len(values) == len(parts) else "\n".join(texts) if texts else ABSENT


def as_written(result: dict[str, Json], otherwise: Json) -> Json:
    """The text of a result that is one text, even if it looks like JSON."""
    structured, blocks = result.get("structuredContent"), result.get("content") or []
    parts = list(structured.values()) if isinstance(structured, dict) else [block.get("text") for block in blocks]
    return parts[0] if len(parts) == 1 and isinstance(parts[0], str) else otherwise


def of_error(code: int, message: str) -> tuple[int, Json]:
    """From an error of the protocol, which servers also use for bad arguments."""
    return status_in(code, message), {"error": {"code": code, "message": message}}
