"""What a right finding looks like for each of the lab's lies."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from lab.lies import RECIPES, Quirk, sites
from lab.plan import Json, Plan

Place = tuple[str, str | None]


@dataclass(frozen=True)
class Answer:
    kinds: str
    parameter: str  # a role, "part" for the quirk's own, "" for none, or one of the cases in `parameter`
    claim: str
    observed: str
    spread: str = ""  # "writes" or "replies": the cause shows in each of those of its resource
    tolerance: float | None = None  # set where the number can be measured


ANSWERS = {
    "page_cap": Answer("limit_capped", "size", "a page is as long as asked", "at most {n} rows come back", tolerance=0),
    "ghost_write": Answer(
        "error_after_commit",
        "",
        "a 502 means that nothing was saved",
        "a share of {n} of creates is saved and answered 502",
        tolerance=0.04,
    ),
    "unknown_filter": Answer("unknown_parameter_accepted", "", "an unknown filter is refused", "it gets an empty 200"),
    "unknown_field": Answer("unknown_parameter_accepted", "", "an unknown field is refused", "it is dropped"),
    "truncation": Answer(
        "value_truncated", "part", "text within its limit is kept", "it is cut to {n} characters", "writes", 0
    ),
    "old_dates": Answer("value_coerced", "part", "any date is kept", "a date before {n} is stored as null", "writes"),
    "big_amounts": Answer("schema_differs", "part", "it is an integer", "above {n} it is a string", "replies", 1),
    "late_rows": Answer("read_lags", "", "a new row shows at once", "it shows after {n} s", tolerance=0.25),
    "cursor_expiry": Answer("cursor_expires", "position", "a cursor lasts", "it is refused after {n} s", tolerance=0.5),
    "hidden_archived": Answer("rows_hidden", "flag", "archived rows are listed", "only with an undocumented flag"),
    "archived_404": Answer("status_differs rows_hidden", "", "an archived row can be read by id", "it gets 404"),
    "short_batch": Answer("batch_partial", "invoices", "all are stored or none", "the first {n} are", tolerance=0),
    "sort_by_edit": Answer("order_differs", "sort", "it sorts by creation", "it sorts by last edit"),
    "rate_limit": Answer(
        "rate_limit_differs",
        "",
        "no limit is stated",
        "429 after {n} calls a second, with Retry-After only at times",
        tolerance=1,
    ),
    "default_size": Answer("default_differs", "size", "the default is as stated", "it is {n}", tolerance=0),
    "default_value": Answer("default_differs", "part", "the default is as stated", "it is another value", "writes"),
    "filter_ignored": Answer("parameter_ignored", "part", "it filters", "it changes nothing"),
    "wrong_edge": Answer("bound_differs", "part", "the edge is as stated", "a row on the edge goes the other way"),
    "case_sensitive": Answer("match_differs", "part", "case is ignored", "case matters"),
    "page_skip": Answer(
        "pagination_unstable", "position", "a walk shows each row once", "later pages start a row late"
    ),
    "wrong_count": Answer("count_differs", "count", "it counts the matching rows", "it is {n} too high"),
    "case_folded": Answer("value_coerced", "part", "text is kept as sent", "it is put in lower case", "writes"),
    "write_dropped": Answer("write_ignored", "part", "the field is writable", "it is accepted and not stored"),
    "patch_clobbers": Answer("update_clobbers", "part", "unnamed fields are kept", "this one is cleared"),
    "put_merges": Answer("replace_merges", "part", "omitted fields are cleared", "this one is kept"),
    "stale_write": Answer("precondition_ignored", "If-Match", "a stale ETag gets 412", "the write succeeds"),
    "key_ignored": Answer("not_idempotent", "key_header", "a repeated key creates nothing", "it creates a second row"),
    "deleted_served": Answer("delete_incomplete", "", "a deleted row is gone", "it is still served"),
    "missing_status": Answer("status_differs", "", "an unknown id gets 404", "it gets 410"),
    "error_as_200": Answer(
        "error_in_success status_differs", "", "bad input gets an error status", "the error comes in a 200"
    ),
    "milliseconds": Answer("unit_differs", "part", "it is in seconds", "it is in milliseconds", "replies"),
    "no_route": Answer("operation_missing", "", "the operation exists", "it only answers 404"),
    "loose_length": Answer("constraint_unenforced", "part", "longer text is refused", "it is stored", "writes"),
    "tight_length": Answer(
        "requirement_undocumented",
        "part",
        "text within its limit is accepted",
        "more than {n} characters are refused",
        "writes",
        0,
    ),
    "read_marks": Answer("annotation_false", "", "a GET changes nothing", "it clears the row's unread mark"),
    "cross_field": Answer("other", "part", "the total is the amount plus tax", "it leaves out the tax", "replies"),
    "wildcards": Answer("match_differs", "part", "the text is looked for as it is", "`%` and `_` are wildcards"),
    "ascii_case": Answer("match_differs", "part", "case is ignored", "it matters outside ASCII"),
    "offset_dropped": Answer("bound_differs", "part", "the bound is a moment", "its offset is dropped"),
    "count_unfiltered": Answer("count_differs", "count", "it counts the matching rows", "it ignores the filters"),
    "unstated_cap": Answer("limit_capped", "size", "no maximum is stated", "at most {n} rows come back", tolerance=0),
    "past_end": Answer("requirement_undocumented", "position", "any page may be asked for", "one past the last is not"),
    "one_direction": Answer("order_differs", "sort", "it sorts either way", "it only sorts ascending"),
    "spaces_trimmed": Answer("value_coerced", "part", "text is kept as sent", "outer spaces are removed", "writes"),
    "ascii_only": Answer("value_coerced", "part", "text is kept as sent", "what is not ASCII becomes ?", "writes"),
    "lines_joined": Answer("value_coerced", "part", "text is kept as sent", "line breaks become spaces", "writes"),
    "doubles": Answer("value_coerced", "part", "any 64-bit integer is kept", "past 2^53 it is rounded", "writes"),
    "zone_dropped": Answer("value_coerced", "part", "the moment is kept", "its offset is taken for UTC", "writes"),
    "dangling": Answer("constraint_unenforced", "part", "it names a row that exists", "any id is stored"),
    # These two occur only as documented twins.
    "trimmed": Answer("value_coerced", "part", "", "surrounding whitespace is removed", "writes"),
    "void_left_out": Answer("rows_hidden", "", "", "void rows are left out by default"),
}


def parameter(plan: Plan, quirk: Quirk) -> str | None:
    style, role = plan.style, ANSWERS[quirk.name].parameter
    special = {
        "part": plan.names.get(quirk.part),
        "position": plan.names[style.position],
        "count": style.envelope["count"],
        "key_header": style.key_header,
        "If-Match": "If-Match",
    }
    operation = plan.operations.get(quirk.where)
    if role == "part" and operation and operation.filtering != "flat":
        return f"{plan.names['filter']}.{special[role]}"
    return special.get(role) or plan.names.get(role)


def places(plan: Plan, quirk: Quirk) -> list[Place]:
    """Every operation and parameter where the cause shows, the plainest first."""
    spread, name = ANSWERS[quirk.name].spread, parameter(plan, quirk)
    if not spread:
        return [(plan.operations[quirk.where].label, name)]
    actions = ["create", "batch"]
    if quirk.name != "default_value":  # a partial update applies no default
        actions.append("update")
    actions.append("replace")
    if spread == "replies":
        actions = ["read", "list", "search", *actions]
    found: list[Place] = []
    for action in actions:
        if operation := plan.operations.get(f"{quirk.resource}.{action}"):
            nested = action == "batch" and spread == "writes"
            found.append((operation.label, f"{plan.names['invoices']}.{name}" if nested else name))
    if quirk.name == "cross_field":  # `other` leaves the parameter free
        found += [(label, other) for label, _ in found for other in (None, plan.names["amount"], plan.names["tax"])]
    return found


def entry(plan: Plan, quirk: Quirk, identifier: str, basis: str, observed: str | None = None) -> Json:
    answer = ANSWERS[quirk.name]
    (operation, name), *also = places(plan, quirk)
    return {
        "id": identifier,
        "kinds": answer.kinds.split(),
        "operation": operation,
        "parameter": name,
        "also": [list(place) for place in also],
        "basis": basis,
        "claim": answer.claim,
        "observed": observed or answer.observed.format(n=quirk.value),
    }


def lie_entry(plan: Plan, quirk: Quirk) -> Json:
    silent = quirk.name in ("unstated_cap", "past_end") or (
        quirk.name == "rate_limit" and not plan.style.say("unlimited")
    )
    made = entry(plan, quirk, quirk.name, "omission" if silent else "contradiction")
    tolerance = ANSWERS[quirk.name].tolerance
    return made if tolerance is None else {**made, "value": quirk.value, "tolerance": tolerance}


def identities(item: Json) -> set[tuple[str | None, ...]]:
    spots = [(item["operation"], item["parameter"]), *item["also"]]
    return {(kind, *spot) for kind in item["kinds"] for spot in spots}


def kept_sites(name: str) -> list[Quirk]:
    """The places that make the promise which this lie breaks at one of them."""
    siblings = [Quirk(name, "vendor.read")] if name in ("archived_404", "read_marks") else []
    if name == "dangling":
        siblings = [Quirk(name, "invoice.create", "vendor_id")]
    return [*sites(name, RECIPES[name]), *siblings]


def key(seed: int, lies: Iterable[str] | None = None) -> Json:
    """The complete key of a seed that tells these lies: by default those that it draws, and none for `[]`."""
    plan = Plan(seed)
    told = list(plan.drawn if lies is None else dict.fromkeys(lies))
    if unknown := [name for name in told if name not in plan.lies]:
        raise ValueError(f"seed {seed} has no lie named {unknown[0]!r}; it has {', '.join(plan.lies)}")
    entries = [lie_entry(plan, plan.lies[name]) for name in told]
    truths = [
        {**entry(plan, twin, f"documented:{name}", "holds"), "claim": "the description says so"}
        for name, twin in plan.twins.items()
    ]
    truths += [
        entry(plan, site, f"kept:{name}:{site.where}:{site.part}".rstrip(":"), "holds", "as documented")
        for name in plan.lies
        for site in kept_sites(name)
    ]
    listed = {identity for item in entries for identity in identities(item)}
    for truth in truths:
        if not identities(truth) & listed:
            entries.append(truth)
            listed |= identities(truth)
    return {"service": "lab", "version": f"seed {seed}", "complete": True, "entries": entries}
