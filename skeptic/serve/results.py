"""A guarded call's answer as the result of a tool."""

from __future__ import annotations

import json

from skeptic.core.dotted import ABSENT, Json
from skeptic.guards import digits
from skeptic.targets.mcp import results as mcp_results
from skeptic.targets.target import Target

Result = dict[str, Json]  # as on the wire


def of_texts(texts: list[str], *, failed: bool) -> Result:
    return {"content": [{"type": "text", "text": each} for each in texts], "isError": failed}


def with_body(original: Result, body: Json, *, is_structured: bool) -> Result:
    """The server's result around the body that a guard made. Its images and its `_meta` stay."""
    before = original.get("structuredContent")
    old = mcp_results.of_result(original)[1]
    if body == old:
        return original
    result = {name: value for name, value in original.items() if name != "structuredContent"}
    if isinstance(before, dict) and len(before) == 1 and before != old:  # a frame around JSON text
        result["structuredContent"] = dict.fromkeys(before, shown(body))
    elif isinstance(body, dict) and (is_structured or before is not None):
        result["structuredContent"] = body
    # Beside structured content, words may tell the old body in another form.
    keeps_words = before is None and not isinstance(old, str)
    blocks = original.get("content") or ()
    kept = [block for block in blocks if block.get("type") != "text" or (keeps_words and _is_remark(block))]
    return result | {"content": [*of_texts([] if body is ABSENT else [shown(body)], failed=False)["content"], *kept]}


def shown(body: Json) -> str:
    text = body if isinstance(body, str) else digits.dumps(body, ensure_ascii=False)
    return text.encode("utf-8", "backslashreplace").decode()  # half a surrogate pair cannot be sent


def masked(value: Json, target: Target) -> Json:
    """With the target's credentials taken out of every text in it."""
    # With and without a scheme such as Bearer, and as they stand in JSON text.
    bare = {form for secret in target.secrets() for form in (secret, secret.rpartition(" ")[2]) if len(form) >= 8}
    forms = sorted(bare | {json.dumps(form)[1:-1] for form in bare}, key=len, reverse=True)

    def walk(item: Json) -> Json:
        if isinstance(item, dict):
            return {walk(name): walk(member) for name, member in item.items()}
        if isinstance(item, list):
            return [walk(member) for member in item]
        for form in forms if isinstance(item, str) else ():
            item = item.replace(form, "[credential]")
        return item

    return walk(value)


def _is_remark(block: Result) -> bool:
    return isinstance(mcp_results.of_result({"content": [block]})[1], str)
