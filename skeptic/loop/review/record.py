"""What a directory remembers of its review: where the answers are kept, and what they have unlocked."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from skeptic.contract.settings.editing import Edit
from skeptic.contract.settings.file import Settings, load_settings
from skeptic.core.dotted import Json
from skeptic.ledger.store import Ledger, Record
from skeptic.loop.journal import Journal
from skeptic.loop.opening import last_docs

_FILE, _ANSWERED = "settings_file", "answered"


def settings_file(ledger: Ledger) -> Path | None:
    """The one that the last run read, or the last answer was written to."""
    record = ledger.last(_FILE)
    return Path(record.data["path"]) if record and Path(record.data["path"]).is_file() else None


def keep_file(ledger: Ledger, path: Path) -> None:
    if settings_file(ledger) != path.resolve():
        ledger.append(_FILE, {"path": str(path.resolve())})


def with_answers(settings: Settings, path: Path | None) -> Settings:
    """Remembered settings, with all that a review can answer as the file has it now."""
    if path is None:
        return settings
    now = load_settings(path)
    given = {
        name: value
        for name, value in settings.params.items()
        if not (settings.is_tentative("params", name) or now.is_tentative("params", name))
    }
    answerable = ("allow", "reads", "resources", "listings", "rulings", "tentative")
    return replace(settings, **{name: getattr(now, name) for name in answerable}, params=now.params | given)


def carried_over(settings: Settings) -> dict[str, Json]:
    """What a new file must start with, or `with_answers` would lose it."""
    table = settings.to_json()
    table["params"] = {name: value for name, value in settings.params.items() if settings.is_tentative("params", name)}
    keys = ("allow", "reads", "tentative", "params", "resources", "listings", "ruling")
    return {key: table[key] for key in keys if table.get(key)}


def keep_answer(ledger: Ledger, id: str, edits: list[Edit], operations: set[str], checks: set[str]) -> None:
    written = [[list(each.place), each.value if len(each.place) == 1 else None] for each in edits]
    ledger.append(_ANSWERED, {"id": id, "operations": sorted(operations), "checks": sorted(checks), "edits": written})


def keep_withdrawal(ledger: Ledger, id: str) -> None:
    ledger.append(_ANSWERED, {"id": id, "operations": [], "checks": [], "is_withdrawn": True})


def removals(ledger: Ledger, id: str) -> list[Edit]:
    """What takes back every answer to the question that still stands."""
    found: list[Edit] = []
    for data in (each.data for each in ledger.records(_ANSWERED) if each.data["id"] == id):
        more = [Edit(tuple(place), value, is_removal=True) for place, value in data.get("edits", ())]
        found = [] if data.get("is_withdrawn") else found + more
    return found


def untried(ledger: Ledger) -> list[Record]:
    """The answers given since the last pass over the promises was finished."""
    ends = [each.seq for each in ledger.records("ended") if each.data["completes_pass"]]
    return ledger.records(_ANSWERED, after=max(ends, default=0))


def spared(journal: Journal) -> set[str]:
    """The checks that a run after a review need not read again, unless `unlocked`. None, if more has changed."""
    ledger, answers = journal.ledger, untried(journal.ledger)
    before = [each for each in journal.sittings if answers and each.seq < answers[0].seq and each.data["is_pass"]]
    if not before or journal.sittings[-1].data["step"] != "run" or journal.pass_began < answers[0].seq:
        return set()
    if any(each.data.get("is_withdrawn") for each in answers):  # any verdict may rest on it
        return set()
    described = [
        max((each for each in ledger.records("docs") if each.seq < answers[0].seq), key=lambda it: it.seq),
        last_docs(ledger),
    ]
    scopes = [
        (each.data["description"], each.data["judge"], *map(each.data["settings"].get, ("include", "exclude")))
        for each in described
    ]
    permissions = [
        [each.data.get(name) for name in ("allow_writes", "disposable", "seed")]
        for each in (before[-1], journal.sittings[-1])
    ]
    if scopes[0] != scopes[-1] or permissions[0] != permissions[1]:
        return set()
    return {id for id in journal.by_check if journal.readings_of(id)}


def unlocked(journal: Journal) -> set[str]:
    """The checks that an answer bears on, and that have not been read after it."""
    found = set()
    for answer in untried(journal.ledger):
        operations = set(answer.data["operations"])
        for id, probes in journal.by_check.items():
            if id in answer.data["checks"] or (
                probes[-1].check.operation in operations and not journal.has_verdict(id)
            ):
                found |= {id} if all(each.seq < answer.seq for each in journal.readings_of(id)) else set()
    return found
