#!/usr/bin/env python3
"""Follows Agent Orchestrator's event stream, and passes each event on to the orchestrator with `ao send`."""

from __future__ import annotations

import argparse
import json
import os
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import httpx

from skeptic.models.orchestrator import PROJECT_PREFIX, ao, daemon
from skeptic.models.programs import HarnessError
from skeptic.publish.text import plain, shorten

Event = dict[str, Any]

# An event's other fields can hold a stranger's text, such as a review, which must not reach an agent as a message.
FIELDS = ("activity", "isTerminated", "state", "ci", "review")
ENDED = ("SESSION_TERMINATED", "SESSION_NOT_FOUND")


@dataclass
class Cursor:
    since: int  # the daemon replays its whole log to a newcomer; what is older than the first start is skipped
    seq: int = 0
    format: int = 1

    @classmethod
    def load(cls, file: Path) -> Cursor:
        try:
            saved = json.loads(file.read_bytes())
            if saved["format"] == cls.format:
                return cls(int(saved["since"]), int(saved["seq"]))
        except FileNotFoundError:
            return cls(since=int(time.time()))
        except (ValueError, KeyError, TypeError):
            pass
        sys.exit(f"eventd: {file} is not a cursor of this version. Remove it to start from now.")

    def move(self, seq: int, file: Path) -> None:
        self.seq = seq
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_name(file.name + ".new")
        draft.write_text(json.dumps(asdict(self)))
        draft.replace(file)


def events(lines: Iterable[str]) -> Iterator[Event]:
    """Only a frame that ended counts, so one that was cut off is asked for again. Heartbeats have no `seq`."""
    data: list[str] = []
    for line in lines:
        if line.startswith("data:"):
            data.append(line.removeprefix("data:"))
        elif not line:
            frame, data = "\n".join(data), []
            try:
                event = json.loads(frame)
            except ValueError:
                continue
            if isinstance(event, dict) and isinstance(event.get("seq"), int):
                yield event


def concerns(event: Event, session: str, since: int) -> bool:
    """Each message changes the orchestrator's own activity, so passing that on would never end."""
    project = event["projectId"]
    ours = project == session.rpartition("-")[0] or project.startswith(PROJECT_PREFIX)
    return (
        ours and event.get("sessionId") != session and datetime.fromisoformat(event["createdAt"]).timestamp() >= since
    )


def message(event: Event) -> str:
    payload = event.get("payload") or {}
    facts = {"session": event.get("sessionId")} | {name: payload.get(name) for name in FIELDS}
    words = (f"{name}={shorten(plain(value), 80)}" for name, value in facts.items() if value is not None)
    return f"ao event {event['seq']}: {plain(event['type'])} {' '.join(words)}"


def follow(session: str, cursor: Cursor, file: Path) -> None:
    """Until the stream ends. The cursor moves past an event only once it has been delivered."""
    with (
        daemon(httpx.Timeout(10, read=None)) as client,
        client.stream("GET", "/events", headers={"Last-Event-ID": str(cursor.seq)}) as response,
    ):
        response.raise_for_status()
        # A daemon whose log was cleared starts again from 0, and says so.
        cursor.move(int(response.headers.get("X-AO-Event-After", cursor.seq)), file)
        for event in events(response.iter_lines()):
            if concerns(event, session, cursor.since):
                ao(os.environ, "send", "--session", session, "--message", message(event))
            cursor.move(event["seq"], file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--session", default=os.environ.get("AO_SESSION_ID"), help="default: AO_SESSION_ID")
    parser.add_argument("--cursor", type=Path, default=Path("skeptic-out/eventd.json"), help="where to keep its place")
    parser.add_argument("--pause", type=float, default=2.0, metavar="SECONDS", help="before it connects again")
    given = parser.parse_args()
    if not given.session:
        parser.error("name the orchestrator's session with --session")
    cursor, last_trouble = Cursor.load(given.cursor), None
    while True:
        try:
            follow(given.session, cursor, given.cursor)
        except (HarnessError, httpx.HTTPError) as error:
            trouble = plain(error).partition(" [request ")[0]
            if any(code in trouble for code in ENDED):
                sys.exit(f"eventd: the session {given.session} is gone. {trouble}")
            if trouble != last_trouble:
                print(f"eventd: {trouble} (will go on after event {cursor.seq})", file=sys.stderr)
            last_trouble = trouble
        time.sleep(max(given.pause, 0.01))


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"eventd: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
