"""How near a cause must be to its symptom. A kind's `explains` uses these, or builds on them."""

from __future__ import annotations

from collections.abc import Callable

from skeptic.contract.model.resource import Model
from skeptic.core import dotted
from skeptic.ledger.readings import Fault

Relation = Callable[[Fault, Fault, Model], bool]  # of the cause, the symptom and the model


def same_operation(cause: Fault, symptom: Fault, _: Model) -> bool:
    return cause.operation == symptom.operation


def same_parameter(cause: Fault, symptom: Fault, _: Model) -> bool:
    return (cause.operation, cause.parameter) == (symptom.operation, symptom.parameter)


def same_resource(cause: Fault, symptom: Fault, model: Model) -> bool:
    resource = model.resource_of(cause.operation)
    return resource is not None and symptom.operation in resource.operations


def same_field(cause: Fault, symptom: Fault, model: Model) -> bool:
    names = {dotted.last(each.parameter or "") for each in (cause, symptom)}
    return len(names) == 1 and same_resource(cause, symptom, model)


def never_applied(cause: Fault, symptom: Fault, model: Model) -> bool:
    return same_parameter(cause, symptom, model) and not (cause.detail.get("partial") or cause.detail.get("clearing"))


def miscounts(cause: Fault, symptom: Fault, model: Model) -> bool:
    return same_operation(cause, symptom, model) and not symptom.detail.get("own_cause")
