"""A documented operation, rightly called, only ever answers 404, 405 or 501."""

from typing import TypedDict

from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Guarding, Kind, Says
from skeptic.kinds.relations import same_operation


class Detail(TypedDict):
    status: int | None


OPERATION_MISSING = Kind[Detail](
    name="operation_missing",
    severity=3,
    title="The operation does not exist",
    is_silent=lambda _: False,
    meaning="A documented operation, rightly called, only ever answers 404, 405 or 501.",
    detail=Detail,
    advice="Do not call it.",
    guards=(Guarding("hide-operation"),),
    correction="remove operation",
    explains={"*": same_operation},
    excuses=(Says(of_calls.UNAVAILABLE),),
)
