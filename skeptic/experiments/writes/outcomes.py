"""What is observed of one written value, and what each explanation predicts of that."""

from __future__ import annotations

from dataclasses import dataclass

from skeptic.core.predictions import Predicts, Value, predicts
from skeptic.experiments.writes import changes

Expected = dict[str, Value | tuple[Value, ...]]


@dataclass(frozen=True)
class Seen:
    write_is_accepted: bool
    stored_value: str | None = None  # one of the relations in `changes`
    rest_of_write_is_missing: bool | None = None
    only_the_read_differs_in_case: bool | None = None
    write_is_queued: bool | None = None
    path_names_the_same_row: bool | None = None
    replacement_is_promised: bool | None = None
    # Of a refusal, for the experiments that look into one.
    shorter_text_is_refused_too: bool | None = None
    accepted_with_another_field: bool | None = None
    value_is_promised: bool | None = None
    accepted_the_second_time: bool | None = None
    refusal_names_another_field: bool | None = None
    value_sent: str | None = None  # "null", "zero in a new row" or "ordinary"


_CHANGED: Expected = {"write_is_accepted": True, "stored_value": changes.CHANGED}
_FRESH: Expected = _CHANGED | {"rest_of_write_is_missing": False}
_AGREED: Expected = _FRESH | {"only_the_read_differs_in_case": False}
_UNTOUCHED = (changes.AS_BEFORE, changes.NOT_CLEARED)


def _settled(*stored: str, **more: bool) -> Expected:
    """The read can be trusted to show what the write did."""
    return {**_AGREED, "write_is_queued": False, "stored_value": stored, **more}


_RIVALS = {
    "docs": predicts(
        "the write is accepted and the value reads back as sent", write_is_accepted=True, stored_value=changes.AS_SENT
    ).otherwise(**_settled(changes.ROUNDED)),
    "write_ignored": predicts(
        "the write is accepted and the field reads as it did without it",
        **_settled(changes.NOT_CLEARED, path_names_the_same_row=False),
    ),
    "value_truncated": predicts(
        "the write is accepted and only the start of the value reads back", **_settled(changes.CUT)
    ),
    "value_coerced": predicts(
        "the write is accepted and another value reads back", **_settled(changes.OTHER)
    ).otherwise(**_settled(changes.AS_BEFORE, path_names_the_same_row=False)),
    "unit_differs": predicts("the value reads back multiplied by a round factor", **_settled(changes.SCALED)),
    "replace_merges": predicts(
        "the old items read back beside the new", **_settled(changes.JOINED, replacement_is_promised=True)
    ),
    "may_add": predicts(
        "the new items were added to the old, and the docs do not say which should happen",
        **_settled(changes.JOINED, replacement_is_promised=False),
    ),
    "path_decides": predicts(
        "it names a row that the path already decides", **_settled(*_UNTOUCHED, path_names_the_same_row=True)
    ),
    "queued": predicts("the write was only queued", **_AGREED, write_is_queued=True),
    "read_respells": predicts(
        "the write shows it as sent, so it is the read that spells it otherwise",
        **_FRESH,
        only_the_read_differs_in_case=True,
    ),
    "stale_read": predicts(
        "the read did not show the rest of the write either", **_CHANGED, rest_of_write_is_missing=True
    ),
    "never_shown": predicts("no read shows this field", write_is_accepted=True, stored_value=changes.NOT_SHOWN),
    "value_refused": predicts(
        "the value was refused, and the docs do not promise that it is accepted", write_is_accepted=False
    ),
}
# An ordinary value that leaves no trace is a field that is not stored; an unusual one is a value that is not.
OF_ORDINARY_VALUES = {
    "write_ignored": predicts(_RIVALS["write_ignored"].caption, **_settled(*_UNTOUCHED, path_names_the_same_row=False)),
    "value_coerced": predicts(_RIVALS["value_coerced"].caption, **_settled(changes.OTHER)),
}


def rivals(*names: str) -> dict[str, Predicts]:
    """Those that any value can meet, and these."""
    wanted = {"docs", "value_coerced", "queued", "stale_read", *names}
    return {name: rival for name, rival in _RIVALS.items() if name in wanted}
