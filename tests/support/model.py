"""A scripted chat model behind a real OpenAI-compatible endpoint on loopback.

with scripted(["Hello", {"a": 1}, [Call("search", {"q": "x"})]]) as server:   # or a function of the request's JSON
    asyncio.run(server.model.ask([{"role": "user", "content": "Hi"}]))
    assert server.requests[0].json["messages"][0]["content"] == "Hi"

An answer is text, a dict (sent as JSON text), a list of Calls, a Response as it is, or None to drop the connection.
"""

import json
from contextlib import contextmanager
from dataclasses import dataclass

from skeptic.models.client import Model
from tests.support.server import Response, serve


@dataclass
class Call:
    name: str
    arguments: dict | str  # text goes as it is, so it may be broken JSON


def completion(answer, asked):
    message = {"role": "assistant", "content": None}
    if isinstance(answer, list):
        message["tool_calls"] = [
            {"id": f"call_{n}", "type": "function", "function": {"name": call.name, "arguments": _text(call.arguments)}}
            for n, call in enumerate(answer)
        ]
    else:
        message["content"] = _text(answer)
    prompt, written = len(json.dumps(asked["messages"])) // 4, len(json.dumps(message)) // 4
    finish = "tool_calls" if isinstance(answer, list) else "stop"
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": asked["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": prompt, "completion_tokens": written, "total_tokens": prompt + written},
    }


def _text(value):
    return value if isinstance(value, str) else json.dumps(value)


@contextmanager
def scripted(script, name="scripted"):
    """The server has `model`, a client of it, and `env(role)`, the variables that set it for a role."""
    answers = None if callable(script) else iter(script)

    def handler(request):
        if request.path != "/v1/chat/completions":
            return Response(404, {"error": {"message": "no such path"}})
        ended = Response(500, {"error": {"message": "the script has ended"}})
        answer = script(request.json) if answers is None else next(answers, ended)
        if answer is None or isinstance(answer, Response):
            return answer
        return Response(200, completion(answer, request.json))

    with serve(handler) as server:
        base = server.url + "/v1"
        server.model = Model(base, name, timeout=30)
        server.env = lambda role: {f"SKEPTIC_{role.upper()}_URL": base, f"SKEPTIC_{role.upper()}_MODEL": name}
        yield server
