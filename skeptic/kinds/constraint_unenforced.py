"""Input that the docs say is rejected is accepted."""

from typing import TypedDict

from skeptic.contract.model.resource import Model
from skeptic.core.dotted import Json
from skeptic.english.excuses import of_values
from skeptic.kinds.kind import Guarding, Kind, Promises, Says
from skeptic.kinds.relations import same_field
from skeptic.kinds.shared import make_sure
from skeptic.ledger.readings import Fault


class Detail(TypedDict):
    location: str
    rules: dict[str, Json]  # the schema keywords that are not enforced


def _our_bad_value(cause: Fault, symptom: Fault, model: Model) -> bool:
    return same_field(cause, symptom, model) and symptom.detail.get("found") not in ("missing", "null")


CONSTRAINT_UNENFORCED = Kind[Detail](
    name="constraint_unenforced",
    severity=2,
    title="Invalid input is accepted",
    is_silent=lambda _: False,
    may_be_convention=lambda _: True,
    meaning="Input that the docs say is rejected is accepted.",
    detail=Detail,
    advice="Check the input yourself before sending it; a success does not mean that it was valid.",
    exact_advice=lambda case: make_sure(case.name, case.detail.get("rules"), "; the server does not check"),
    guards=(Guarding("reject-invalid", when=lambda case: case.detail.get("rules")),),
    correction="drop rules",
    explains={"schema_differs": _our_bad_value},
    excuses=(
        Promises("clamped", lambda case, _: "maximum" in case.detail.get("rules", ())),
        Says(of_values.UNENFORCED),
    ),
)
