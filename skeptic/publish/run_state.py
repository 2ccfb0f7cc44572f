"""How the latest run stands: under way, finished, stopped early, refused or dead."""

from __future__ import annotations

from typing import Literal, TypedDict

from skeptic.beliefs.report import Report
from skeptic.ledger.store import EXCHANGE, Ledger, Record

State = Literal["not started", "running", "finished", "stopped early", "credentials refused", "nothing tested", "died"]

_DIED = "Its process ended without finishing. Run the same command again to resume, or `skeptic cleanup` to tidy up."


class RunState(TypedDict):
    state: State
    why: str  # and what to do about it
    at: float | None  # when it was last heard from


def is_running(ledger: Ledger) -> bool:
    sitting = ledger.last("sitting")
    return sitting is not None and _end_of(sitting, ledger) is None and ledger.has_other_writer()


def run_state(report: Report, ledger: Ledger, *, running: bool = False) -> RunState:
    """A later clean-up does not make a run that was cut short a finished one."""
    sitting = next((each for each in reversed(ledger.records("sitting")) if each.data["step"] != "cleanup"), None)
    if sitting is None:
        return {"state": "not started", "why": "", "at": None}
    ended = _end_of(sitting, ledger)
    if ended is None:
        at = max(sitting.at, (ledger.last(EXCHANGE) or sitting).at)
        return {"state": "running" if running else "died", "why": "" if running else _DIED, "at": at}
    stopped = ended.data.get("stopped") or ""
    why = stopped or report.cause or str(report.remainder or "")
    state: State = "stopped early" if why else "finished"
    if "credentials" in why:
        state = "credentials refused"
    elif report.cause and not stopped:
        state = "nothing tested"
    elif stopped and "resumes" not in stopped:
        why = f"{stopped.rstrip('.')}. Running again resumes it."
    return {"state": state, "why": why, "at": ended.at}


def _end_of(sitting: Record, ledger: Ledger) -> Record | None:
    following = ledger.records("sitting", "ended", after=sitting.seq)
    return following[0] if following and following[0].type == "ended" else None
