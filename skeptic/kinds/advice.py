"""What a caller should do about a fault: as exactly as its detail allows, or else in its kind's general words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from skeptic.core.dotted import Json
from skeptic.core.ticks import ticked
from skeptic.kinds import kinds
from skeptic.ledger.readings import Fault

_MOST_NAMES = 12
_DEMANDS = {
    "maximum": "is at most {}",
    "minimum": "is at least {}",
    "maxLength": "has at most {} characters",
    "minLength": "has at least {} characters",
    "maxItems": "has at most {} items",
    "minItems": "has at least {} items",
    "type": "is of type {}",
    "format": "is a valid {}",
    "pattern": "matches {}",
    "enum": "is one of the listed values",
    "required": "is sent",
}
_STATUSES = {
    "fails": "Do not rely on this call, and do not keep retrying it after a {}.",
    "missing": "Read {} here as: there is no such row.",
    "exists": "Do not take {} as proof that a row is gone; look for it in a listing before making it again.",
    "invalid": "Read {} here as invalid input, and do not send the same call again.",
    "duplicate": "Read {} here as a possible duplicate, and look for the existing row.",
    "success": "Read {} here as a success.",
}


def advice(fault: Fault) -> str:
    exact = None if "advice" in fault.detail else _EXACT.get(fault.kind)
    return (exact and exact(fault, ticked(fault.parameter) if fault.parameter else "the body")) or general_advice(fault)


def general_advice(fault: Fault) -> str:
    """The judge's own words, or else its kind's."""
    value = f"{fault.value:g}" if isinstance(fault.value, float) else fault.value
    words = defaultdict(str, fault.detail, parameter=ticked(fault.parameter or "it")[1:-1], value=value)
    return str(fault.detail.get("advice", kinds()[fault.kind].advice)).format_map(words)


def widened(fault: Fault, others: list[Fault]) -> Fault:
    """One finding can rest on several checks, such as a minimum and a maximum. Its guard needs what each one saw."""
    detail = dict(fault.detail)
    for other in others:
        if "rules" in detail:
            detail["rules"] = dict(sorted((other.detail.get("rules", {}) | detail["rules"]).items()))
        if "when" in detail and detail["when"] != other.detail.get("when"):
            detail["when"] = None
        if "writes" in detail:
            detail["writes"] = sorted({*detail["writes"], *other.detail.get("writes", ())})
            detail["search"] = detail.get("search") if detail.get("search") == other.detail.get("search") else None
    return replace(fault, detail=detail)


def _listed(names: list[Json], separator: str = ", ") -> str:
    return separator.join(map(ticked, dict.fromkeys(names)))


def _batch(fault: Fault, name: str) -> str:
    if fault.value is None:
        return "Check which entries arrived before sending any of them again."
    return f"Send at most {fault.value} entries of {name} in one call; the rest are lost with no error."


def _hidden(fault: Fault, _: str) -> str:
    flags = [f"{name}={ticked(value)[1:-1]}" for name, value in (fault.detail.get("flag") or {}).items()]
    if not flags:
        return "Do not take this listing for all of the rows; get those by id or from another listing."
    return f"Send {_listed(flags, ' and ')} with every page to list all of the rows."


def _order(fault: Fault, _: str) -> str | None:
    fields = {each["field"] for each in (fault.detail.get("sorts") or {}).values()}
    return f"Read every page and sort the rows by {ticked(*fields)} yourself." if len(fields) == 1 else None


def _refilter(fault: Fault, name: str) -> str | None:
    field = fault.detail.get("field")
    return field and f"Do not rely on {name}; read every page and filter the rows by their {ticked(field)} yourself."


def _match(fault: Fault, name: str) -> str | None:
    field = fault.detail.get("field")
    return field and f"Leave out {name}, read every page, and match the rows by their {ticked(field)} yourself."


def _ignored(fault: Fault, name: str) -> str | None:
    if fault.detail.get("partial"):
        return f"Do not send 0 as {name} to get no rows."
    return {
        "sort": "Read every page and sort the rows yourself.",
        "position": "Only the first page can be had; ask for the largest, and narrow the listing with filters.",
        "size": "Do not assume that a page has the size that you asked for.",
        "fields": "Expect every field, and pick those that you need yourself.",
    }.get(fault.detail.get("role", "")) or _refilter(fault, name)


def _bound(fault: Fault, name: str) -> str | None:
    if factor := fault.detail.get("factor"):
        return f"Multiply the documented value of {name} by {factor:g} before sending it."
    field = fault.detail.get("field")
    return field and f"Send a slightly wider {name}, and filter the rows by their {ticked(field)} yourself."


def _unknown(fault: Fault, _: str) -> str | None:
    known = fault.detail.get("known") or []
    if not 0 < len(known) <= _MOST_NAMES:
        return None
    return f"Check your spelling, since a success does not mean that a name was understood. Known: {_listed(known)}."


def _schema(fault: Fault, name: str) -> str | None:
    detail = fault.detail
    if fault.parameter is None:
        return None
    if detail.get("found") in ("missing", "null"):
        return f"Expect {name} to be {detail['found']} at times."
    if detail.get("keyword") == "type":
        return f"Convert {name} to {ticked(detail['expected'])} before you compare or calculate with it."
    return f"Expect other values of {name} than the docs allow."


def _rules(fault: Fault, name: str) -> str | None:
    demands = [
        _DEMANDS[keyword].format(ticked(rule) if isinstance(rule, str) else rule)
        for keyword, rule in sorted((fault.detail.get("rules") or {}).items())
        if keyword in _DEMANDS
    ]
    why = "; the server does not" if fault.kind == "constraint_unenforced" else ", although the docs do not ask it"
    return f"Make sure that {name} {' and '.join(demands)}{why}." if demands else None


def _replace(fault: Fault, name: str) -> str | None:
    if fault.detail.get("appends"):
        return f"Sending {name} only adds to the list; read it back, and do not assume that the old items are gone."
    return f"To clear {name}, send it as {ticked(fault.detail['empty'])}." if "empty" in fault.detail else None


def _write(fault: Fault, name: str) -> str:
    verb = "clear" if fault.detail.get("clearing") else "set"
    return f"Do not rely on this call to {verb} {name}; read the row back before you report that it did."


def _deleted(fault: Fault, _: str) -> str | None:
    marker = fault.detail.get("marker")
    return f"Treat a row whose {ticked(next(iter(marker)))} is true as gone." if marker else None


def _rate(fault: Fault, _: str) -> str | None:
    return None if fault.value else "Space your calls, and after a 429 wait even if no Retry-After comes."


def _status(fault: Fault, _: str) -> str | None:
    return _STATUSES.get(fault.detail.get("situation", ""), "").format(fault.detail.get("actual"))


_EXACT: dict[str, Callable[[Fault, str], str | None]] = {
    "batch_partial": _batch,
    "bound_differs": _bound,
    "constraint_unenforced": _rules,
    "delete_incomplete": _deleted,
    "match_differs": _match,
    "order_differs": _order,
    "parameter_ignored": _ignored,
    "rate_limit_differs": _rate,
    "replace_merges": _replace,
    "requirement_undocumented": _rules,
    "rows_hidden": _hidden,
    "schema_differs": _schema,
    "status_differs": _status,
    "unknown_parameter_accepted": _unknown,
    "write_ignored": _write,
}
