import graphlib

import pytest

from skeptic.beliefs import precedence
from skeptic.contract.model.resource import Model, Resource
from skeptic.kinds import kinds
from skeptic.ledger.readings import Fault

MODEL = Model({"items": Resource("items", "POST /items", "GET /items/{id}", lists=["GET /items"])})


def fault(kind, operation="GET /items", parameter=None, value=None, **detail):
    return Fault(kind, operation, parameter, "", "omission", value, detail=detail)


@pytest.mark.parametrize(
    ("cause", "symptom", "is_explained"),
    [
        (fault("read_lags", value=2), fault("rows_hidden"), True),
        (fault("read_lags", value=0.4), fault("rows_hidden"), False),
        (fault("read_lags", "GET /other", value=2), fault("rows_hidden"), False),
        (fault("rows_hidden"), fault("count_differs", parameter="total"), True),
        (fault("rows_hidden"), fault("count_differs", parameter="total", own_cause=True), False),
        (fault("parameter_ignored", parameter="q"), fault("match_differs", parameter="q"), True),
        (fault("parameter_ignored", parameter="q"), fault("match_differs", parameter="name"), False),
        (fault("parameter_ignored", parameter="size", partial=True), fault("limit_capped", parameter="size"), False),
        (fault("operation_missing"), fault("constraint_unenforced", parameter="size"), True),
        (
            fault("value_coerced", "POST /items", "due", change="nulled"),
            fault("schema_differs", parameter="due", found="null"),
            True,
        ),
        (
            fault("value_coerced", "POST /items", "due", change="zone"),
            fault("schema_differs", parameter="due", found="null"),
            False,
        ),
    ],
)
def test_a_cause_explains_only_its_own_symptoms(cause, symptom, is_explained):
    assert precedence.explains(cause, symptom, MODEL) is is_explained
    assert not precedence.explains(symptom, cause, MODEL)


def test_the_symptoms_are_real_kinds_and_make_no_circle():
    graph = {
        name: set(kinds()) - {name} if "*" in kind.explains else set(kind.explains) for name, kind in kinds().items()
    }
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(kinds())
