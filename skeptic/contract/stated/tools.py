"""What the docs say of a tool's arguments."""

from __future__ import annotations

from collections.abc import Iterable

from skeptic.contract.docs import Docs
from skeptic.contract.operations import Parameter
from skeptic.contract.stated.filters import names_state


def states_listed_anyway(docs: Docs, operation: str, filter: Parameter, states: Iterable[str]) -> list[str]:
    """A filter with a default, an `all`, or words on a state has said that it does more than narrow the rows."""
    has_default = docs.promise(operation, filter.name, "default")
    if filter.required or has_default or {"all", "any"} & set(map(str, filter.schema.enum or ())):
        return []
    return [state for state in states if not names_state(filter.description, state)]
