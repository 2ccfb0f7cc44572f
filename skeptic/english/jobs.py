"""The words in which a reply says how far a job has got."""

from __future__ import annotations

from typing import Literal

from skeptic.english.naming import joined

Stage = Literal["queued", "failed", "cancelled", "partial", "done"]

_WORDS: dict[Stage, str] = {
    "queued": "queued enqueued scheduled accepted pending running processing inprogress waiting submitted started",
    "failed": "failed failure error errored rejected declined denied bounced",
    "cancelled": "cancelled canceled aborted",
    "partial": "partial partiallyfailed partialsuccess partiallycompleted",
    "done": "done complete completed succeeded success successful finished ok delivered sent",
}
_STAGES = {word: stage for stage, listed in _WORDS.items() for word in listed.split()}


def stage_named(word: str) -> Stage | None:
    return _STAGES.get(joined(word))
