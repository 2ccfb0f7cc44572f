"""One cause, one finding: which fault explains which other, so that kinds need not know of each other."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from skeptic.contract.model.resource import Model
from skeptic.core import dotted
from skeptic.ledger.readings import Fault

Relation = Callable[[Fault, Fault, Model], bool]  # of the cause, the symptom and the model


def _operation(cause: Fault, symptom: Fault, _: Model) -> bool:
    return cause.operation == symptom.operation


def _parameter(cause: Fault, symptom: Fault, _: Model) -> bool:
    return (cause.operation, cause.parameter) == (symptom.operation, symptom.parameter)


def _resource(cause: Fault, symptom: Fault, model: Model) -> bool:
    resource = model.resource_of(cause.operation)
    return resource is not None and symptom.operation in resource.operations


def _field(cause: Fault, symptom: Fault, model: Model) -> bool:
    names = {dotted.last(each.parameter or "") for each in (cause, symptom)}
    return len(names) == 1 and _resource(cause, symptom, model)


def _never_applied(cause: Fault, symptom: Fault, model: Model) -> bool:
    return _parameter(cause, symptom, model) and not (cause.detail.get("partial") or cause.detail.get("clearing"))


def _same_status(cause: Fault, symptom: Fault, model: Model) -> bool:
    return _operation(cause, symptom, model) and symptom.value in cause.detail.get("statuses", ())


def _outwaits(cause: Fault, symptom: Fault, model: Model) -> bool:
    return _resource(cause, symptom, model) and (cause.value or 0) >= symptom.detail.get("waited", 1)


def _miscounts(cause: Fault, symptom: Fault, model: Model) -> bool:
    return _operation(cause, symptom, model) and not symptom.detail.get("own_cause")


def _serves_missing(cause: Fault, symptom: Fault, model: Model) -> bool:
    is_served = symptom.detail.get("situation") == "missing" and symptom.value < 300
    is_by_id = not {cause.operation, symptom.operation} & set(model.listings)
    return is_served and is_by_id and _resource(cause, symptom, model)


def _our_bad_value(cause: Fault, symptom: Fault, model: Model) -> bool:
    return _field(cause, symptom, model) and symptom.detail.get("found") not in ("missing", "null")


def _nulled(cause: Fault, symptom: Fault, model: Model) -> bool:
    is_null = cause.detail.get("change") == "nulled" and symptom.detail.get("found") in ("missing", "null")
    return is_null and _field(cause, symptom, model)


# The cause, the kinds that it explains, and when. No chain of rows leads back to its start.
_TABLE: tuple[tuple[str, str, Relation], ...] = (
    ("operation_missing", "*", _operation),
    ("error_after_commit", "status_differs", _same_status),
    ("read_lags", "rows_hidden delete_incomplete batch_partial", _outwaits),
    (
        "parameter_ignored",
        "constraint_unenforced match_differs bound_differs default_differs order_differs limit_capped "
        "pagination_unstable",
        _never_applied,
    ),
    ("limit_capped", "constraint_unenforced", _parameter),
    ("order_differs", "default_differs", _parameter),
    (
        "write_ignored",
        "value_coerced value_truncated constraint_unenforced replace_merges default_differs",
        _never_applied,
    ),
    ("value_truncated", "constraint_unenforced value_coerced", _parameter),
    ("unit_differs", "value_coerced", _field),
    ("constraint_unenforced", "schema_differs", _our_bad_value),
    ("value_coerced", "schema_differs", _nulled),
    ("delete_incomplete", "status_differs", _serves_missing),
    ("delete_incomplete", "count_differs", _miscounts),
    ("rows_hidden", "count_differs", _miscounts),
    ("pagination_unstable", "count_differs", _miscounts),
)


def explains(cause: Fault, symptom: Fault, model: Model) -> bool:
    return cause.kind != symptom.kind and any(
        cause.kind == kind and (symptoms == "*" or symptom.kind in symptoms.split()) and applies(cause, symptom, model)
        for kind, symptoms, applies in _TABLE
    )


def cause_of(symptom: Fault, candidates: Iterable[Fault], model: Model) -> Fault | None:
    return next((each for each in candidates if explains(each, symptom, model)), None)
