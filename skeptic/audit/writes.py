"""How a write ended, by its own reply and by what the findings say of such replies."""

from __future__ import annotations

from dataclasses import replace

from skeptic.audit.actions import Action, scalars
from skeptic.audit.beliefs import Beliefs
from skeptic.audit.replies import (
    REJECTS,
    Outcome,
    cite,
    compared,
    echo,
    failed,
    id_of,
    job_state,
    refusal,
    rows_in,
    says_success,
    shown_in,
    tally_in,
)
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.guards.messages import named
from skeptic.guards.values import same, text


def of_write(action: Action, beliefs: Beliefs) -> list[tuple[Action, Outcome]]:
    """How a write ended: each entry of a batch, with its own part of the reply, or else the one call."""
    if whole := refusal(action, beliefs) or _unfinished(action):
        return [(each, whole) for each in action.entries or [action]]
    if action.entries:
        return _of_batch(action, beliefs)
    if action.call.status == 207 or failed(action.call.result):
        return [(action, Outcome("unknown", "its reply mixes results and errors", also=("partial",)))]
    tally = tally_in(action.call.result)
    if tally == 0 and action.row:
        return [(action, Outcome("failed", "its reply counts no row"))]
    return [(action, replace(_stored(action, beliefs), rows=1 if tally is None or action.row else tally))]


def _unfinished(action: Action) -> Outcome | None:
    status, body = action.call.status, action.call.result
    id = id_of(echo(action))
    # A row's own status, such as an order's "pending", says nothing of the call.
    is_row = status == 201 or (
        id is not None and (id in action.targets or any(compared(action.fields, echo(action))[0]))
    )
    word = None if is_row and status != 202 else job_state(body)
    if word == "failed" or (word == "partial" and not action.entries):
        return Outcome(word, f"its reply calls it {word}")
    if status == 202 or word == "queued":
        return Outcome("queued", "it was accepted for later, and no reply shows it carried out")
    if status is None and isinstance(body, str) and not says_success(body):
        return Outcome("unknown", "its reply is text that does not plainly say how it ended")
    return None


def _stored(action: Action, beliefs: Beliefs) -> Outcome:
    row = echo(action) if action.effect in ("create", "update") else {}
    kept, changed = compared(action.fields, row)
    if changed:
        return otherwise(action, row, "its reply")
    tidied = [name for name in kept if not same(action.fields[name], shown_in(row, name))]
    done = Outcome("done", "its reply is a success", also=("partial",) if tidied else ())
    for name in tidied:
        if mangled(action, name, beliefs):
            return Outcome("partial", f"its reply shows {named(name)} changed, as it is known to be", wrong=(name,))
    return _silently_changed(action, kept, beliefs) or done


def otherwise(action: Action, row: dict[str, Json], where: str) -> Outcome:
    """Of a write whose row shows some field otherwise than it was sent."""
    kept, changed = compared(action.fields, row)
    why = f"{where} shows {named(changed[0])} otherwise than it was sent"
    if kept or action.effect != "update":
        return Outcome("partial", why, wrong=tuple(changed))
    cut = any((shown := shown_in(row, name)) and text(action.fields[name]).startswith(text(shown)) for name in changed)
    return Outcome("partial" if cut else "failed", why, also=("partial", "failed"), wrong=tuple(changed))


def _of_batch(action: Action, beliefs: Beliefs) -> list[tuple[Action, Outcome]]:
    body, entries, rows = action.call.result, action.entries, rows_in(action)
    rejects = [each for name in REJECTS if (each := dotted.get(body, name))]
    listed = [item for each in rejects if isinstance(each, list) for item in each]
    results = _paired(entries, rows or [])
    lost = {index for index, row in results.items() if failed(row) or (job_state(row) == "failed" and not id_of(row))}
    lost |= {item["index"] for item in listed if isinstance(item, dict) and type(item.get("index")) is int}
    blamed = {text(value) for _, value in scalars(listed)}
    lost |= {index for index, entry in enumerate(entries) if entry.row in blamed}

    counts = [
        len(entries) - (len(each) if isinstance(each, list) else each) for each in rejects if type(each) in (list, int)
    ]
    counts += [] if rows is None else [sum(not failed(row) for row in rows)]
    counts += [] if (tally := tally_in(body)) is None else [tally]
    if not counts and (action.call.status == 207 or rejects or job_state(body) == "partial"):
        return [(each, Outcome("unknown", "its reply mixes results and errors", also=("partial",))) for each in entries]
    stored, why = max(0, min([len(entries), *counts])), "its reply shows"
    for finding in beliefs.on(action.operation, "batch_partial"):
        if finding.number and finding.number < stored:
            stored, why = int(finding.number), f"this operation {cite(finding)} keeps"
    # Those that the reply shows were stored; where it does not say which, the first.
    kept = sorted(set(range(len(entries))) - lost, key=lambda index: (index not in results, index))[:stored]
    short = Outcome("failed", f"{why} {len(kept)} of the {len(entries)} entries")
    parts = [with_reply(entry, results.get(index, {})) for index, entry in enumerate(entries)]
    return [(part, _stored(part, beliefs) if index in kept else short) for index, part in enumerate(parts)]


def _paired(entries: list[Action], rows: list[Json]) -> dict[int, Json]:
    """A batch's results by the index of their entries. They are in order, and may leave some out."""
    if len(rows) == len(entries) and not any(
        isinstance(row, dict) and compared(entries[0].fields, row)[1] for row in rows[:1]
    ):
        return dict(enumerate(rows))
    found: dict[int, Json] = {}
    for row in rows:
        shown = row if isinstance(row, dict) else {"id": row}
        free = [index for index in range(len(entries)) if index not in found]
        if free:
            found[
                min(free, key=lambda n: (entries[n].row != id_of(shown), len(compared(entries[n].fields, shown)[1])))
            ] = shown
    return found


def with_reply(action: Action, result: Json) -> Action:
    """The write as if it had been answered with this."""
    return replace(action, call=action.call.model_copy(update={"status": 200, "result": result, "error": None}))


def _silently_changed(action: Action, seen: list[str], beliefs: Beliefs) -> Outcome | None:
    """What the findings say of the fields that no reply has shown."""
    doubts = {name: doubt for name in action.fields if name not in seen and (doubt := mangled(action, name, beliefs))}
    worst = min(doubts.values(), key=lambda doubt: doubt.state != "partial", default=None)
    if worst is None:
        return None
    nothing = worst.state == "partial" and action.effect == "update" and doubts.keys() == action.fields.keys()
    return replace(worst, also=("failed",) if nothing else (), wrong=tuple(doubts))


def mangled(action: Action, name: str, beliefs: Beliefs) -> Outcome | None:
    """Why a field may not be stored as it was sent, although the write succeeds."""
    value = action.fields[name]
    for finding in beliefs.on(action.operation, "unknown_parameter_accepted"):
        known = finding.detail.get("known") if finding.detail.get("location") == "body" else None
        if known and not {name, *name.split(".")} & set(known):
            return Outcome("partial", f"{named(name)} is no field of it, and is dropped {cite(finding)}")
    for finding in beliefs.on(action.operation, "value_truncated", "write_ignored", "value_coerced"):
        if not finding.parameter or not f".{name}".endswith(f".{finding.parameter}"):
            continue
        length = len(value if isinstance(value, list) else text(value))
        if finding.kind == "value_truncated" and finding.number and length > finding.number:
            return Outcome("partial", f"{named(name)} is cut to a length of {finding.number:g} {cite(finding)}")
        if finding.kind == "write_ignored" and not (finding.detail.get("clearing") and value not in (None, "")):
            return Outcome("partial", f"{named(name)} is accepted and not stored {cite(finding)}")
        if finding.kind == "value_coerced" and value is not None:
            return Outcome("unknown", f"{named(name)} can be stored changed {cite(finding)}, and was not read back")
    return None
