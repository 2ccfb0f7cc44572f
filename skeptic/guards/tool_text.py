"""What a tool's text says: the status that its error amounts to, and the JSON in it."""

from __future__ import annotations

import json
import re

from skeptic.contract.load.parsing import check_size
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import InputError

_LONGEST_ERROR = 10_000
_METHOD_NOT_FOUND = -32601
_INTERNAL_ERROR = -32603
_BAD_REQUESTS = (-32700, -32600, -32602)
_QUOTED = re.compile(
    r"""(?P<label>["']?\b(?i:error|message|msg|detail|reason|code|status|type)["']?: ?)?"""
    r"""(?P<words>"(?:\\.|[^"\\])*"|(?<!\w)'(?:[^']|(?<=\w)'(?=\w))*'(?!\w)"""
    r"""|`[^`]+`|\u201c[^\u201d]*\u201d|\u2018[^\u2019]*\u2019)"""
)
_OFFERED = re.compile(
    r"(?i)unknown tool|no such tool|(?<!executing )\btool (\S{0,130}[^\s:] )?(was |is )?not found|not implemented"
)
# An error result has only its words to say what went wrong. The first that fits is taken.
_STATUSES = {
    429: r"rate.?limit(ed| exceeded| reached)|too many requests|throttled",
    401: r"unauthori[sz]ed|unauthenticated|(invalid|missing|expired|bad) (api.?key|credentials|(access|auth\w*) token)",
    502: r"bad.gateway|service.unavailable|temporarily unavailable|timed out|ECONN[A-Z]+|ETIMEDOUT|fetch failed",
    500: r"internal.(server.)?error",
    400: r"validation|invalid.(argument|param|input|request)",
    403: r"forbidden|(access|permission) denied|EACCES",
    409: r"already exists|EEXIST|\bconflict",
    404: r"not.found|no such|does(n't| not) exist|ENOENT|could(n't| not) find"
    r"|\bno \w+ (found )?(with|named|titled|called)",
}
_JSON_AT_END = re.compile(r"(?:[^\n{\[]{0,200}[:\n]\s*)??(?:```(?:json)?\s*)?([{\[].*[}\]])(?:\s*```)?", re.DOTALL)


def of_exception(error: BaseException) -> tuple[int, Json]:
    """The class says as much as the message: NotFoundError, NotImplementedError."""
    name, said = type(error).__name__, str(error)[:_LONGEST_ERROR]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    status = status_in(None, f"{words}: {said}")
    if isinstance(error, TimeoutError | ConnectionError) or name.endswith(
        ("Timeout", "ConnectError", "ConnectionError")
    ):
        status = 502  # what it calls is away, and a write may have gone through
    return status, f"{name}: {said}".removesuffix(": ")


def of_none(tool: str) -> tuple[int, Json]:
    """None is how Python says that a lookup found nothing."""
    return (404, "None") if tool.lower().startswith("get_") else (200, ABSENT)


def status_in(code: int | None, said: str) -> int:
    words = _own_words(said[:2000])[:600]
    if code == _METHOD_NOT_FOUND or _OFFERED.search(words[:200]):
        return 501
    told = next((status for status, signs in _STATUSES.items() if re.search(signs, words, re.IGNORECASE)), None)
    if code in _BAD_REQUESTS:
        return told if told in (404, 409) else 400
    # The SDKs give this code to whatever a tool raises, a plain "no such note" included.
    return told or (500 if code == _INTERNAL_ERROR else 400)


def _own_words(said: str) -> str:
    """Without what it quotes, which is the caller's or a row's. A quoted message or status line is the server's."""

    def kept(found: re.Match[str]) -> str:
        inner = found["words"][1:-1]
        is_own = found["label"] or re.match(r"[45]\d\d [A-Z]", inner)
        return (found["label"] or "") + (_own_words(inner.replace('\\"', '"')) if is_own else "X")

    parsed = json_in(said)
    if isinstance(parsed, dict):
        said = "\n".join([said[: said.index("{")], *_messages(parsed)])
    return _QUOTED.sub(kept, said)


def _messages(value: Json, name: str = "") -> list[str]:
    if isinstance(value, dict):
        return [text for key, item in value.items() for text in _messages(item, key)]
    if isinstance(value, list):
        return [text for item in value for text in _messages(item, name)]
    is_message = re.search(r"(?i)err|message|msg|detail|reason|code|status|type|title|result", name)
    return [value] if isinstance(value, str) and is_message else []


def json_in(text: str) -> Json:
    """The list or object that the text is, or ends with after a few words. Otherwise the text."""
    stripped = text.strip()
    found = _JSON_AT_END.fullmatch(stripped) if stripped.endswith(("}", "]", "```")) else None
    try:
        value = json.loads(found[1]) if found else text
        check_size(value, "The result")
    except (ValueError, RecursionError, InputError):
        return text
    return value
