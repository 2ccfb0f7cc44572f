"""One cause, one finding: which fault explains which other."""

from __future__ import annotations

from collections.abc import Iterable

from skeptic.contract.model.resource import Model
from skeptic.kinds import kind_of
from skeptic.ledger.readings import Fault


def explains(cause: Fault, symptom: Fault, model: Model) -> bool:
    symptoms = kind_of(cause.kind).explains
    applies = symptoms.get(symptom.kind) or symptoms.get("*")
    return cause.kind != symptom.kind and applies is not None and applies(cause, symptom, model)


def cause_of(symptom: Fault, candidates: Iterable[Fault], model: Model) -> Fault | None:
    return next((each for each in candidates if explains(each, symptom, model)), None)
