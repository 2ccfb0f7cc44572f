"""Chat logs as traces: OpenAI's messages with tool calls, and Anthropic's with tool_use blocks."""

from __future__ import annotations

import json
import re
from contextlib import suppress

from skeptic.contract.load.parsing import check_size
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError

_STATUS = re.compile(r"\s*(?:HTTP(?:/[\d.]+)?|status(?: code)?:?|error(?: code)?:?) ([1-5]\d\d)\b[^{\[]*", re.I)
_NUMBER = re.compile(r"\s*Skeptic: this was call (\d{1,9})\.\Z")
_REPORT_TOOL = re.compile(r"(.*[_.])?report")  # clients put the server's name before a tool's


def from_messages(log: Json, name: str) -> dict[str, Json]:
    messages = log if isinstance(log, list) else log["messages"]
    if not isinstance(messages, list):
        raise InputError(f"{name}: `messages` should be a list of chat messages.")
    steps: list[dict[str, Json]] = []
    waiting: dict[str, dict[str, Json]] = {}
    for number, message in enumerate(messages, 1):
        try:
            steps += _steps(message, waiting)
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
            raise InputError(
                f"{name}: message {number} cannot be read. A message needs a known `role`, a tool call needs a name "
                "and a JSON object of arguments, and a tool's result needs the id of an earlier call."
            ) from None
    if not steps:
        raise InputError(f"{name} has no message of a user or an assistant with `content` or a tool call.")
    check_size(steps, name)  # arguments and results were text until now
    extras = {key: log[key] for key in ("id", "agent", "permit") if isinstance(log, dict) and key in log}
    return {"format": 1, **extras, "steps": _with_reports(steps, name)}


def _with_reports(given: list[dict[str, Json]], name: str) -> list[dict[str, Json]]:
    """A call of the report tool is a report. Its claims name calls by the numbers that their results gave."""
    steps: list[dict[str, Json]] = []
    places: dict[int, int] = {}
    turn: list[int] = []
    is_over = False

    def placed(claim: Json) -> Json:
        told = claim.get("calls") if isinstance(claim, dict) else ()
        if told is None:
            return claim | {"calls": turn or None}
        if not isinstance(told, list):
            return claim  # the trace's own check explains it
        if not all(type(each) is int and each in places for each in told):
            raise InputError(
                f"{name}: a report names a call whose number no result gave. End each tool's result with "
                "`Skeptic: this was call N.`"
            )
        return claim | {"calls": [places[each] for each in told]}

    for step in given:
        number, arguments = step.pop("number", None), step.get("arguments")
        is_ours = number is None and isinstance(arguments, dict) and arguments.keys() == {"report", "claims"}
        if is_ours and isinstance(arguments, dict) and _REPORT_TOOL.fullmatch(str(step["call"])):
            if "error" not in step and "It was not recorded." not in str(step.get("result")):
                claims = arguments["claims"]
                steps.append(arguments | {"claims": list(map(placed, claims)) if isinstance(claims, list) else claims})
                is_over = True
            continue
        steps.append(step)
        if "request" in step:
            turn = []
        elif "call" in step:
            turn, is_over = [*([] if is_over else turn), len(steps)], False
            places |= {} if number is None else {number: len(steps)}
    return steps


def _steps(message: Json, waiting: dict[str, dict[str, Json]]) -> list[dict[str, Json]]:
    role, content = message["role"].lower(), message.get("content")
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    if role in ("system", "developer"):  # standing rules belong in a policy
        return []
    if role in ("tool", "function"):
        waiting.pop(str(message["tool_call_id" if role == "tool" else "name"])).update(_reply(content))
        return []
    if role == "user":
        _answer(blocks, waiting)
        return [{"request": _text(content)}] if _text(content).strip() else []
    if role != "assistant":
        raise ValueError(role)
    asked = [(c["id"], c["function"]["name"], c["function"].get("arguments")) for c in message.get("tool_calls") or ()]
    if older := message.get("function_call"):  # it has no id, and is answered by name
        asked.append((older["name"], older["name"], older.get("arguments")))
    uses = [index for index, block in enumerate(blocks) if block.get("type", "").endswith("tool_use")]
    asked += [(blocks[index]["id"], blocks[index]["name"], blocks[index].get("input")) for index in uses]
    calls = []
    for key, tool, given in asked:
        arguments = json.loads(given) if given and isinstance(given, str) else given or {}
        waiting[str(key)] = {"call": tool, "arguments": arguments}
        calls.append(waiting[str(key)])
    # Words beside a call say what the agent is about to do, and claim nothing yet. Those after a result are a report:
    # a tool that the provider runs is answered within the message.
    last = _answer(blocks, waiting)
    said = _text(content if not calls else blocks[last + 1 :] if uses and last > uses[-1] else "")
    return [*calls, {"report": said}] if said.strip() else calls


def _answer(blocks: list[dict[str, Json]], waiting: dict[str, dict[str, Json]]) -> int:
    """Gives each result to its call. Returns the place of the last, or -1."""
    last = -1
    for index, block in enumerate(blocks):
        if block.get("type", "").endswith("tool_result"):
            waiting.pop(str(block["tool_use_id"])).update(_reply(block.get("content"), block.get("is_error")))
            last = index
    return last


def _text(content: Json) -> str:
    if isinstance(content, list):
        return "\n".join(part if isinstance(part, str) else part.get("text", "") for part in content).strip()
    return json.dumps(content) if isinstance(content, dict) else str(content or "")


def _reply(content: Json, failed: Json = False) -> dict[str, Json]:
    text = _text(content)
    if told := _NUMBER.search(text, max(0, len(text) - 50)):
        return _reply_in(text[: told.start()], failed) | {"number": int(told[1])}
    return _reply_in(text, failed)


def _reply_in(text: str, failed: Json) -> dict[str, Json]:
    reply: dict[str, Json] = {}
    if status := _STATUS.match(text):
        reply["status"], text = int(status[1]), text[status.end() :] or text
    elif failed:
        return {"error": text[:2000]}
    body: Json = text
    with suppress(ValueError):
        body, _ = json.JSONDecoder().raw_decode(text.strip()) if text.strip()[:1] in "{[" else (json.loads(text), 0)
    if isinstance(body, dict) and not reply and "id" not in body:
        code = next((body[key] for key in ("status_code", "statusCode", "status") if key in body), None)
        if type(code) is int and 100 <= code <= 599:
            reply = {"status": code, "headers": body["headers"] if isinstance(body.get("headers"), dict) else {}}
            body = next((body[key] for key in ("body", "json") if key in body), body)
    return reply | {"result": body}
