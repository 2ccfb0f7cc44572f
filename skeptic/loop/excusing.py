"""The one step that sets a fault beside the docs' words. It can change the label on a fault, and never lose one."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from skeptic.contract.docs import Docs
from skeptic.contract.placed import sentences_about
from skeptic.core import dotted
from skeptic.english import naming
from skeptic.english.mentions import mentions
from skeptic.experiments.checks import Check
from skeptic.ledger.readings import Excuse, Fault, Subject

_CUES = {
    "limit_capped": "fewer", "parameter_ignored": "ignored conditional", "write_ignored": "ignored conditional",
    "default_differs": "conditional", "cursor_expires": "expiry", "order_differs": "grouped", "read_lags": "lag",
    "count_differs": "approximate unfiltered", "rows_hidden": "left_out", "update_clobbers": "reset",
    "not_idempotent": "ignored", "precondition_ignored": "ignored", "delete_incomplete": "kept",
    "batch_partial": "truncated", "value_truncated": "truncated", "unit_differs": "changed",
    "requirement_undocumented": "restricted", "unknown_parameter_accepted": "unknown", "rate_limit_differs": "throttle",
    "constraint_unenforced": "clamped truncated ignored", "value_coerced": "changed trimmed cased rounded time zone",
}  # fmt: skip


def excused(docs: Docs, check: Check, faults: Iterable[Fault]) -> list[Fault]:
    """Without those that are documented, and one for each subject: the first that no sentence may describe."""
    chosen: dict[Subject, Fault] = {}
    for fault in faults:
        earlier = chosen.get(fault.subject)
        if (earlier is None or earlier.excuse) and not _is_documented(docs, fault):
            excuse = excuse_for(docs, check, fault)
            if not (earlier and excuse):
                chosen[fault.subject] = replace(fault, excuse=excuse)
    return list(chosen.values())


def _is_documented(docs: Docs, fault: Fault) -> bool:
    return any(
        (each.get("kind"), each.get("parameter")) == (fault.kind, fault.parameter)
        for key in (docs.operations if fault.operation == "*" else [fault.operation])
        for each in docs.known(key)
    )


def excuse_for(docs: Docs, check: Check, fault: Fault) -> Excuse | None:
    for each in sentences_about(docs, [fault.operation, check.operation], [fault.parameter] if fault.parameter else []):
        is_named = not fault.parameter or naming.named_in(dotted.last(fault.parameter), each.text)
        is_near = each.text != check.quote and not each.owner and (each.place == "field" or is_named)
        if is_near and mentions(each.text, *_CUES.get(fault.kind, "").split()):
            return Excuse(each.text, each.place, each.source, "it speaks of this behaviour")
    return None
