"""A server's process as a transport for the MCP SDK.

The SDK's own neither bounds what a server prints, nor tells why it ended, nor stops the children that it leaves.
"""

from __future__ import annotations

import asyncio
import contextlib
import os
import shutil
import signal
import sys
from collections.abc import AsyncIterator
from typing import Any

import anyio
from mcp import types
from mcp.shared.message import SessionMessage

from skeptic.core.errors import InputError
from skeptic.targets.http.connections import MAX_BYTES
from skeptic.targets.mcp.server import Server

_MOST_NOISE = 500  # lines in a row
_GRACE = 1.5


class Process:
    def __init__(self, server: Server) -> None:
        self._server = server
        self.ending: str | None = None  # why it can no longer be called
        self.noise: str | None = None  # the first line on standard output that was no message
        self.errors = b""  # the end of standard error

    @contextlib.asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        process = await self._start()
        arriving, incoming = anyio.create_memory_object_stream[SessionMessage | Exception](0)
        outgoing, leaving = anyio.create_memory_object_stream[SessionMessage](0)
        work = (self._read(process, arriving), self._write(process, leaving), self._listen(process), _reap(process))
        tasks = [asyncio.create_task(each) for each in work]
        try:
            yield incoming, outgoing
        finally:
            try:
                with anyio.CancelScope(shield=True):
                    await _stop(process, patiently=self.ending is None)
            finally:
                _signal(process, hard=True)
                for task in tasks:
                    task.cancel()
                for stream in (arriving, incoming, outgoing, leaving):
                    stream.close()
                process._transport.close()  # type: ignore[attr-defined]  # an unread pipe would keep it open

    async def _start(self) -> asyncio.subprocess.Process:
        server = self._server
        env = {name: value for name, value in os.environ.items() if not name.startswith("SKEPTIC_")} | server.env
        program = server.words[0] if os.sep in server.words[0] else shutil.which(server.words[0], path=env.get("PATH"))
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
        try:
            return await asyncio.create_subprocess_exec(
                program or server.words[0],
                *server.words[1:],
                **pipes,
                env=env,
                cwd=server.cwd,
                limit=MAX_BYTES,
                start_new_session=True,  # Ctrl-C must not reach it before our rows are removed
            )
        except (OSError, ValueError) as error:
            cause = f"{error.strerror}: {error.filename}" if isinstance(error, OSError) else str(error)
            raise InputError(f"The MCP server cannot be started ({cause}). Check its command.") from None

    async def _read(self, process: asyncio.subprocess.Process, arriving: Any) -> None:
        assert process.stdout
        noisy = 0
        with arriving, contextlib.suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            while noisy < _MOST_NOISE:
                try:
                    line = (await process.stdout.readline()).decode("utf-8", "replace")
                except ValueError:
                    self.ending = f"it printed a line of more than {MAX_BYTES >> 20} MB"
                    return
                if not line:
                    await _wait(process, _GRACE)
                    await asyncio.sleep(0.05)  # for its last words on standard error
                    self.ending = self.ending or _ending(process.returncode)
                    return
                try:
                    message = types.jsonrpc_message_adapter.validate_json(line.lstrip("\ufeff"), by_name=False)
                except ValueError:
                    noisy, self.noise = noisy + 1, self.noise or line.strip()[:1000] or None
                else:
                    noisy = 0
                    await arriving.send(SessionMessage(message))
            self.ending = f"it printed {_MOST_NOISE} lines in a row that are not MCP messages"

    async def _write(self, process: asyncio.subprocess.Process, leaving: Any) -> None:
        assert process.stdin
        with contextlib.suppress(anyio.ClosedResourceError):
            async for each in leaving:
                with contextlib.suppress(OSError):  # the reader reports the end
                    process.stdin.write(
                        each.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"
                    )
                    await process.stdin.drain()

    async def _listen(self, process: asyncio.subprocess.Process) -> None:
        assert process.stderr
        while chunk := await process.stderr.read(65536):
            self.errors = (self.errors + chunk)[-4000:]


def _ending(status: int | None) -> str:
    if status is None:
        return "it closed its standard output"
    return f"it was ended by signal {-status}" if status < 0 else f"it exited with status {status}"


async def _wait(process: asyncio.subprocess.Process, seconds: float) -> bool:
    """Polls, because `wait` also waits for the pipes, which a child of the server may hold open."""
    for _ in range(int(seconds / 0.01)):
        if process.returncode is not None:
            break
        await asyncio.sleep(0.01)
    return process.returncode is not None


async def _reap(process: asyncio.subprocess.Process) -> None:
    """The children of a dead server would keep its pipes open, and its death unseen."""
    while process.returncode is None:
        await asyncio.sleep(0.25)
    _signal(process, hard=True)


async def _stop(process: asyncio.subprocess.Process, *, patiently: bool) -> None:
    assert process.stdin
    process.stdin.close()
    for hard in (False, True):
        if await _wait(process, _GRACE if patiently or hard else 0):
            return
        _signal(process, hard=hard)
    await _wait(process, _GRACE)


def _signal(process: asyncio.subprocess.Process, *, hard: bool) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL if hard else signal.SIGTERM)
