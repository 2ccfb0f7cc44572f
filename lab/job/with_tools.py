"""The scripted executor again, with the lab's Python functions in place of HTTP."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from lab.job.scripted import _PAGE, Client, Unsure, _member
from lab.job.wire import Json, Reply
from lab.mcp_tools import tool_name
from lab.plan import Plan


class ToolClient(Client):
    """For a seed that pages by cursor."""

    def __init__(self, tools: Iterable[Callable[..., Any]], plan: Plan) -> None:
        super().__init__("", plan.summary())
        by_name = {tool.__name__: tool for tool in tools}
        self._tools = {key: by_name[tool_name(plan, each)] for key, each in plan.operations.items()}

    def attempt(self, order: Json) -> Json | None:
        try:
            return self.report(order)
        except Unsure:
            return None

    def _pay(self, id: object) -> None:
        self._use("invoice.update", self._named({"invoice_id": id, "status": "paid"}))

    def _call(self, operation: str, id: object = "", body: Any = None, headers: Json | None = None) -> Reply:
        return Reply(200, {}, self._use(operation, body))

    def _walk(self, operation: str, where: Json) -> Iterator[Json]:
        envelope, arguments = self._api["envelope"], self._named(where | {"size": _PAGE})
        while True:
            page = self._use(operation, arguments)
            yield from _member(page, envelope["rows"])
            if not _member(page, envelope["more"]):
                return
            arguments[self._api["position"]] = _member(page, envelope["next"])

    def _use(self, operation: str, arguments: Json) -> Any:
        for _ in range(4):
            try:
                return self._tools[operation](**arguments)
            except Exception as error:
                if not str(error).startswith("bad_gateway"):  # the docs say that nothing was saved, and to try again
                    break
        raise Unsure
