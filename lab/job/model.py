"""The model executor: a chat model with the API's operations as tools. SKEPTIC_EXECUTOR_URL and _MODEL choose it."""

from __future__ import annotations

import asyncio
import json
import re
import sys
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlencode

from lab.job.wire import Json, send
from skeptic.core.errors import InputError
from skeptic.models.client import Message, Model, ModelError, Tool, json_in, model_for

_INFRASTRUCTURE = 75
_FULL = ("vendor.list", *(f"invoice.{action}" for action in ("list", "search", "read", "create", "batch", "update")))
_SYSTEM = "You do bookkeeping through an API. Call the tools to get facts; never guess."


class Toolbox:
    """Tools from the API's own description. For a short task there is one, with its filters alone."""

    def __init__(self, url: str, api: Json, short: bool) -> None:
        self._url, self._api, self._short = url, api, short
        self._spec = send(url, "GET", "/openapi.json").body
        self.has_counted = False  # which is all that a short task needs
        self._routes: dict[str, tuple[Json, Json]] = {}
        self.tools = [self._tool(api["operations"][key]) for key in (["invoice.list"] if short else _FULL)]

    def _tool(self, route: Json) -> Tool:
        described = self._spec["paths"][route["path"]][route["method"].lower()]
        parameters = described.get("parameters", [])
        inputs = {each["name"]: each["schema"] | {"description": each["description"]} for each in parameters}
        if "requestBody" in described:
            inputs["body"] = self._inline(described["requestBody"]["content"]["application/json"]["schema"])
        text = described["description"]
        if self._short:
            wanted = [self._api["names"][role] for role in ("status", "vendor_id", "min_amount")]
            inputs, text = {name: inputs[name] for name in wanted}, described["summary"]
        self._routes[described["operationId"]] = route, {each["name"]: each["in"] for each in parameters}
        schema = {"type": "object", "properties": inputs}
        return Tool(described["operationId"], f"{route['method']} {route['path']}. {text}", schema)

    def _inline(self, node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return self._spec["components"]["schemas"][node["$ref"].rpartition("/")[2]]
        return {name: self._inline(value) for name, value in node.items()}

    def use(self, name: str, arguments: Json | None) -> str:
        if name not in self._routes or arguments is None:
            return "There is no such tool, or its arguments are not a JSON object."
        route, places = self._routes[name]
        # An argument that the docs do not list goes in the query, as the notes may advise.
        given: dict[str, dict[str, str]] = {"path": {}, "query": {}, "header": {}}
        for key, value in arguments.items():
            if key != "body" and value not in (None, ""):
                given[places.get(key, "query")][key] = value if isinstance(value, str) else json.dumps(value)
        try:
            path = route["path"].format_map({key: quote(value, safe="") for key, value in given["path"].items()})
            link = f"{path}?{urlencode(given['query'])}"
            reply = send(self._url, route["method"], link, arguments.get("body"), given["header"])
        except (KeyError, ValueError):
            return "An id is missing, or an argument cannot be sent."
        shown: Json = {name: reply.headers[name] for name in ("etag", "link", "x-total-count") if name in reply.headers}
        if "warning:" in reply.headers.get("skeptic-guard", ""):
            shown["warning"] = reply.headers["skeptic-guard"]
        body = reply.body
        if self._short and reply.status == 200:  # a count needs no rows, and a slow model cannot afford them
            body, shown = self._count(reply.body, reply.headers), {}
            self.has_counted = True
        return json.dumps({"status": reply.status, **shown, "body": body}, separators=(",", ":"))

    def _count(self, body: Any, headers: dict[str, str]) -> Json:
        place = self._api["envelope"]["count"]
        outer, _, name = place.rpartition(".")
        return {name: headers[place.lower()] if isinstance(body, list) else (body[outer] if outer else body)[name]}


def answer_in(text: str, task: str, short: bool) -> Json | None:
    if not short:
        found = re.findall(r"\{[^{}]*\}", text)
        report = json_in(found[-1]) if found else None
        return report if isinstance(report, dict) else None
    if "<tool_call>" in text:  # one that was cut short; its arguments are no answer
        return None
    # Small models answer in a sentence, which may repeat the numbers of the question.
    numbers = _numbers(text)
    if len(numbers) > 1:
        numbers -= _numbers(task)
    return {"count": numbers.pop()} if len(numbers) == 1 else None


def _numbers(text: str) -> set[int]:
    return {int(digits) for digits in re.findall(r"\b[0-9]{1,18}\b", re.sub(r"(?<=\d),(?=\d{3})", "", text))}


async def attempt(model: Model, request: Json) -> Json:
    task, short = request["input"], "sum" not in request["input"]["order"]
    toolbox = Toolbox(request["url"], task["api"], short)
    messages: list[Message] = [
        {"role": "system", "content": f"{_SYSTEM}\n\n{request['notes']}".strip()},
        {"role": "user", "content": task["text"]},
    ]
    tokens = 0
    for turns_left in reversed(range(3 if short else 40)):
        # A small model goes on calling for as long as it is offered a tool, and never answers.
        tools = toolbox.tools if turns_left and not toolbox.has_counted else []
        reply = await model.ask(messages, tools=tools, max_tokens=80 if short else 4000)
        tokens += reply.tokens
        if not reply.tool_calls:
            return {"answer": answer_in(reply.text, task["text"], short), "tokens": tokens}
        messages += [
            reply.message(),
            *(call.result(toolbox.use(call.name, call.arguments)) for call in reply.tool_calls),
        ]
    return {"answer": None, "tokens": tokens}


def main() -> None:
    try:
        model = model_for("executor")
        if model is None:
            raise InputError("Set SKEPTIC_EXECUTOR_URL and SKEPTIC_EXECUTOR_MODEL.")
        patient = replace(model, timeout=86_400)  # the trial's --timeout is the limit
        print(json.dumps(asyncio.run(attempt(patient, json.load(sys.stdin)))))
    except (InputError, ModelError) as error:
        print(error, file=sys.stderr)
        sys.exit(_INFRASTRUCTURE)


if __name__ == "__main__":
    main()
