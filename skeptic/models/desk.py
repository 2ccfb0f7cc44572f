"""Where Skeptic asks its models: within a budget, on the record, and from the record when it has asked before."""

from __future__ import annotations

import hashlib
import json
import re
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar, get_args

import jsonschema_rs

from skeptic.contract.settings.file import ModelSettings, Settings
from skeptic.core.dotted import Json
from skeptic.ledger.store import Ledger
from skeptic.models.client import ModelError, Reply, Role, json_in, model_for
from skeptic.rig.designs import Rejected

T = TypeVar("T")

MAX_CALLS, MAX_TOKENS, CONTEXT = 20, 100_000, 8192  # the first two for each role, in one command
_CHARACTERS_A_TOKEN = 3  # on the safe side for JSON and names
_TOO_LONG = re.compile(r"(?i)answered 413|context.{0,20}(length|window|size)|too (long|large|many tokens)")


@dataclass(frozen=True)
class Task:
    """A question about numbered items, whose answer is a list."""

    name: str  # of that list in the answer
    brief: str
    entry: dict[str, Json]  # the JSON Schema of one entry
    entries_each: int  # the most for one item
    tokens_each: int  # that the answer may take for one item

    def schema(self, items: int, narrower: Mapping[str, Json] | None = None) -> dict[str, Json]:
        """`narrower` replaces members of an entry, so that a server that enforces schemas keeps its model on track."""
        entry = self.entry | {"properties": {**self.entry["properties"], **narrower}} if narrower else self.entry
        entries = {"type": "array", "items": entry, "maxItems": items * self.entries_each}
        return {"type": "object", "required": [self.name], "properties": {self.name: entries}}

    def check(self, entry: Json) -> None:
        """One by one, so that a bad entry does not cost the rest of the reply."""
        try:
            fault = next(jsonschema_rs.validator_for(self.entry, offline=True).iter_errors(entry), None)
        except ValueError:  # a lone surrogate, or nesting too deep
            raise Rejected("it is not usable JSON") from None
        if fault is not None:
            raise Rejected(f"it does not have the shape that was asked for: {fault.message[:120]}")


def numbered(items: Sequence[T], entry: Json, key: str) -> T:
    if not 0 < entry[key] <= len(items):
        raise Rejected(f"there is no {key} {entry[key]}")
    return items[int(entry[key]) - 1]


def usage(ledger: Ledger) -> dict[str, dict[str, float]]:
    """By role, over the life of the directory."""
    totals: dict[str, dict[str, float]] = {}
    for record in ledger.records("asked"):
        data = record.data | {"calls": 1, "failures": int(record.data["failure"] is not None)}
        total = totals.setdefault(record.data["role"], dict.fromkeys(("calls", "failures", "tokens", "seconds"), 0))
        total |= {name: round(count + data[name], 2) for name, count in total.items()}
    return totals


class Desk:
    def __init__(
        self,
        ledger: Ledger,
        settings: Settings,
        warn: Callable[[str], None],
        mask: Callable[[str], str],
        seconds_left: Callable[[], float | None] = lambda: None,
    ) -> None:
        self._ledger, self._warn, self._mask, self._seconds_left = ledger, warn, mask, seconds_left
        self.models = {role: model for role in get_args(Role) if (model := model_for(role, settings))}
        self._settings = {role: getattr(settings, role) or ModelSettings() for role in get_args(Role)}
        self._spent: dict[str, list[int]] = defaultdict(list)  # the tokens of each call
        self._given_up: set[str] = set()
        self._has_warned = False

    def warn(self, message: str) -> None:
        """Once in a command, however much goes wrong."""
        if not self._has_warned:
            self._has_warned = True
            self._warn(message)

    async def ask(
        self,
        role: Role,
        task: Task,
        items: Sequence[T],
        describe: Callable[[Sequence[T]], str],
        narrow: Callable[[Sequence[T]], Mapping[str, Json]] = lambda _: {},
    ) -> AsyncIterator[tuple[Sequence[T], list[Json]]]:
        """Each batch of the items with the entries of its answer. There is one batch, unless it exceeds the context."""
        context = self._settings[role].context or CONTEXT
        batches = [items] if items else []
        while batches:
            batch = batches.pop()
            prompt = self._mask(f"{task.brief}\n\n{describe(batch)}")
            room = min(task.tokens_each * len(batch) + 50, context // 3)
            fits = len(prompt) // _CHARACTERS_A_TOKEN + room <= context
            try:
                if fits:
                    schema = task.schema(len(batch), narrow(batch))
                    if (entries := await self._entries(role, task, prompt, schema, room)) is not None:
                        yield batch, entries
                    continue
            except ModelError as error:
                if error.reply:  # it is there, and may do better on the next question
                    self.warn(f"Going on without the {role}'s {task.name}: {error}")
                    continue
                if len(batch) == 1 or not _TOO_LONG.search(str(error)):
                    self._give_up(role, str(error))
                    continue
            if len(batch) > 1:
                batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
            else:
                self.warn(f"A question is too long for the {role}. Raise `context` under [{role}] if it has more.")

    def _give_up(self, role: Role, why: str) -> None:
        self._given_up.add(role)
        self.warn(f"Going on without the {role}: {why}")

    async def _entries(self, role: Role, task: Task, prompt: str, schema: Json, room: int) -> list[Json] | None:
        digest, model = hashlib.sha256(prompt.encode(errors="replace")).hexdigest(), self.models.get(role)
        for record in reversed(self._ledger.records("asked")):
            data = record.data
            if data["prompt"] == digest and not data["failure"] and (model is None or data["model"] == model.name):
                return _listed(task, self._ledger.fetch(data["reply"]))
        if model is None or role in self._given_up or not self._can_afford(role, len(prompt), room):
            return None
        left, began = self._seconds_left(), time.monotonic()
        timeout = self._settings[role].timeout or model.timeout
        model = replace(model, timeout=timeout if left is None else max(min(timeout, round(left, 1)), 0))
        reply, failure = Reply(""), None
        try:
            _, reply = await model.ask_json([{"role": "user", "content": prompt}], schema, max_tokens=room)
        except ModelError as error:
            reply = error.reply or reply
            failure = error if _listed(task, reply.text) is None else None
        text = self._mask(reply.text.replace(model.key, "[key]") if len(model.key) > 7 else reply.text)
        # A server that reports no tokens must not escape the budget.
        tokens = reply.tokens or (len(prompt) + len(text)) // _CHARACTERS_A_TOKEN * bool(text)
        self._spent[role].append(tokens)
        asked = {"role": role, "model": model.name, "task": task.name, "prompt": digest, "tokens": tokens}
        outcome = {"reply": self._ledger.store(text), "failure": failure and failure.why}
        self._ledger.append("asked", asked | outcome | {"seconds": round(time.monotonic() - began, 3)})
        if failure:
            raise failure
        return _listed(task, text)

    def _can_afford(self, role: Role, characters: int, room: int) -> bool:
        chosen, spent = self._settings[role], self._spent[role]
        most_calls = MAX_CALLS if chosen.max_calls is None else chosen.max_calls
        most_tokens = MAX_TOKENS if chosen.max_tokens is None else chosen.max_tokens
        if len(spent) >= most_calls:
            self._give_up(role, f"its budget of {most_calls} calls (`max_calls`) is spent.")
        elif sum(spent) + characters // _CHARACTERS_A_TOKEN + room > most_tokens:
            self._give_up(role, f"its budget of {most_tokens:,} tokens (`max_tokens`) would be exceeded.")
        return role not in self._given_up


def _listed(task: Task, text: str) -> list[Json] | None:
    """The entries of an answer. Of one that was cut short, those that are whole."""
    answer = json_in(text)
    if isinstance(answer, dict):
        return answer[task.name] if isinstance(answer.get(task.name), list) else None
    start = re.match(rf'\s*\{{\s*"{task.name}"\s*:\s*\[', text)
    entries, rest = [], text[start.end() :] if start else ""
    while rest := rest.lstrip(", \t\r\n"):
        try:
            entry, end = json.JSONDecoder(parse_constant=lambda _: None).raw_decode(rest)
        except (ValueError, RecursionError):
            break
        entries.append(entry)
        rest = rest[end:]
    return entries or None
