"""What a run published about the tools: findings.json says what is believed, guards.json has the particulars."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from skeptic.audit.trace import read_json
from skeptic.core.errors import InputError
from skeptic.english.naming import joined
from skeptic.guards.file import Guard, Route, read_guards


@dataclass(frozen=True)
class Beliefs:
    findings: list[Guard] = field(default_factory=list)
    routes: dict[str, Route] = field(default_factory=dict)
    base_path: str = ""
    names: dict[str, str] = field(default_factory=dict)  # from a tool's name, as joined words, to its operation

    @cached_property
    def by_method(self) -> dict[str, list[str]]:
        """The operations, those with the fewest parameters first."""
        found: dict[str, list[str]] = {}
        for key in sorted(self.routes, key=lambda each: each.count("{")):
            found.setdefault(self.routes[key].method, []).append(key)
        return found

    def without(self, guarded: list[str]) -> Beliefs:
        """No guard can tell every failed write from a saved one, so such a finding stays."""
        left = [each for each in self.findings if each.id not in guarded or each.kind == "error_after_commit"]
        return replace(self, findings=left)

    def on(self, operation: str, *kinds: str) -> list[Guard]:
        return [each for each in self.findings if each.kind in kinds and each.operation in (operation, "*")]


def read_beliefs(directory: str | os.PathLike[str]) -> Beliefs:
    place = Path(directory)
    if not (place / "findings.json").is_file():
        raise InputError(f"{place} has no findings.json. Give the directory that `skeptic run` wrote.")
    findings, guards = read_json(place / "findings.json"), read_json(place / "guards.json")
    try:
        if findings["format"] != 1:
            raise InputError(f"{place / 'findings.json'} has a format that this version cannot read. Upgrade Skeptic.")
        published = {each["id"]: each for each in findings["findings"] if each["status"] in ("confirmed", "contested")}
        # Switching a guard off does not make its finding untrue.
        file = read_guards(guards | {"guards": [each | {"enabled": True} for each in guards["guards"]]})
        if set(published) != {guard.id for guard in file.guards}:
            raise LookupError
        believed = [replace(guard, value=published[guard.id]["value"]) for guard in file.guards]
        names = {joined(each["name"]): key for key, each in guards["operations"].items() if each.get("name")}
    except (LookupError, TypeError, AttributeError):
        raise InputError(
            f"findings.json and guards.json in {place} are damaged, or disagree. `skeptic export` writes both again."
        ) from None
    return Beliefs(believed, file.routes, file.base_path, names)
