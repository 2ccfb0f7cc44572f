"""Python tools as a target. They are described as an MCP server's are, and so are tested in the same way."""

from __future__ import annotations

import asyncio
import json
import os
import time
from collections import Counter
from functools import partial

from skeptic.contract.load.tools import TOOL, from_tools
from skeptic.contract.model.actions import chosen_by, tool_of
from skeptic.contract.model.from_tools import arguments
from skeptic.contract.model.pairs import VERBATIM
from skeptic.contract.operations import Contract
from skeptic.core.dotted import ABSENT
from skeptic.core.errors import InputError
from skeptic.ledger.exchange import Call, Exchange
from skeptic.targets.functions.loading import Given, Loaded, load
from skeptic.targets.functions.outcome import Unusable, outcome
from skeptic.targets.functions.worker import apart
from skeptic.targets.mcp.secrets import in_variables
from skeptic.targets.target import TIMED_OUT, UNUSABLE

_HANGS = 2  # after this many, a tool is not called again
_SLOWEST_IMPORT = 120.0


class FunctionTarget:
    """Calls go one at a time, since few tools are written for threads."""

    local = False  # a function may call anything

    def __init__(self, loaded: Loaded, known: Contract | None = None, *, deadline: float = 30.0) -> None:
        self.name, self._tools, self._deadline = loaded.name, loaded.tools, deadline
        self._secrets = _secrets()
        self.contract = known or from_tools(json.loads(_masked(json.dumps(loaded.document(), default=str))))
        self.contract.warnings += loaded.warnings
        self._turn = asyncio.Lock()
        self._hangs: Counter[str] = Counter()

    @classmethod
    async def open(cls, given: Given, known: Contract | None = None, *, deadline: float = 30.0) -> FunctionTarget:
        try:
            loaded = await apart(lambda _: load(given), _SLOWEST_IMPORT)
        except InputError as error:
            raise InputError(_masked(str(error))) from None
        except TimeoutError:
            raise InputError(
                f"The tools were not loaded within {_SLOWEST_IMPORT:g} s. If their module starts an agent or a server, "
                'put that under `if __name__ == "__main__":`.'
            ) from None
        return cls(loaded, known, deadline=deadline)

    def secrets(self) -> list[str]:
        return self._secrets

    async def aclose(self) -> None:
        """The tools' own resources last as long as their module."""

    async def send(self, call: Call) -> Exchange:
        name = tool_of(call.operation)
        sent = arguments(self.contract.operations[name], call.path, call.query, call.body) | chosen_by(call.operation)
        sent = json.loads(json.dumps(sent))  # the tool may keep or change what it gets
        async with self._turn:
            started, status, body, error = time.time(), None, ABSENT, None
            try:
                if self._hangs[call.operation] >= _HANGS:
                    raise Unusable(f"the tool hung {_HANGS} times, and is no longer called")
                if name not in self._tools:
                    raise Unusable("it is no longer among the tools")
                work = partial(outcome, self._tools[name], sent, verbatim=call.headers == VERBATIM)
                status, body = await apart(work, self._deadline)
            except TimeoutError:
                self._hangs[call.operation] += 1
                error = f"{TIMED_OUT}: nothing came within {self._deadline:g} s"
            except Unusable as why:
                error = f"{UNUSABLE}: {why}"
            return Exchange(0, call, TOOL, f"python:{call.operation}", started, time.time(), status, {}, body, error)


def _secrets() -> list[str]:
    """The tools share our environment, to which their import may have added."""
    return list(in_variables({}, os.environ))


def _masked(text: str) -> str:
    for secret in sorted(_secrets(), key=len, reverse=True):
        text = text.replace(secret, "[hidden]") if len(secret) >= 6 else text
    return text
