"""An example is not a promise: what cannot be held against an operation that is known from examples alone."""

from __future__ import annotations

import re
from itertools import dropwhile, pairwise

from skeptic.contract.docs import Docs
from skeptic.experiments.checks import IMPLIED, Check, Fault
from skeptic.kinds.operation_missing import OPERATION_MISSING
from skeptic.kinds.requirement_undocumented import REQUIREMENT_UNDOCUMENTED
from skeptic.kinds.schema_differs import SCHEMA_DIFFERS

_OF_A_SCHEMA = {"type", "format", "nullable", "optional", "optional_inputs", "accepted", "reply_schema"}
_PREFIX = re.compile(r"(?i)|api|rest|v?\d[\w.-]*")


def is_only_shown(docs: Docs, check: Check) -> bool:
    """Such a check is not made, since it could neither hold nor break."""
    return check.promise in _OF_A_SCHEMA and _is_from_examples(docs, check.operation) and not _is_stated(check)


def objection(docs: Docs, check: Check, fault: Fault) -> str | None:
    """Why a fault that another check came across is no accusation."""
    if not _is_from_examples(docs, fault.operation):
        return None
    if fault.kind in (REQUIREMENT_UNDOCUMENTED.name, SCHEMA_DIFFERS.name) and not _is_stated(check):
        return "the docs give only examples, which do not say what is allowed or what a reply must hold"
    if fault.kind == OPERATION_MISSING.name and _may_name_a_row(docs.operations[fault.operation].path):
        return "a word in the example's path may name a row that this server lacks; write it as :name"
    return None


def _is_from_examples(docs: Docs, key: str) -> bool:
    return key in docs.operations and docs.operations[key].from_examples


def _is_stated(check: Check) -> bool:
    """In words, or in the settings."""
    return bool(check.quote) or not (check.source in (IMPLIED, "description") or check.source.startswith("/paths/"))


def _may_name_a_row(path: str) -> bool:
    """As the second word of /users/ann does."""
    segments = dropwhile(_PREFIX.fullmatch, path.rstrip("/").split("/"))
    return any("{" not in first + second for first, second in pairwise(segments))
