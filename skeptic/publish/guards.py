"""guards.json: the published findings, with as much of the resource model as their guards need."""

from __future__ import annotations

import logging
import re
from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from skeptic.beliefs.report import Finding, Report
from skeptic.contract.effects import effect
from skeptic.contract.operations import Operation
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.core.listing import Listing
from skeptic.guards.file import FILE, is_under, origin_of, read_guards
from skeptic.kinds import kind_of
from skeptic.publish.caveat import caveat, findings_on
from skeptic.publish.files import write, write_json

log = logging.getLogger("skeptic")

_LARGEST_PAGE = 1000


def guard_name(finding: Finding) -> str:
    """What the finding's guard does, in a word or three."""
    guard = kind_of(finding.kind).guard(finding)
    return guard.name if guard else "warn"


def only_reads(report: Report, operation: Operation) -> bool:
    """Whether a call changes nothing, as far as the docs and the findings tell."""
    if any(each.operation == operation.key and kind_of(each.kind).makes_a_write for each in report.proven):
        return False
    resource = report.model.resource_of(operation.key)
    return effect(operation).kind == "read" or bool(resource and operation.key in (resource.read, *resource.lists))


def left_off(report: Report, directory: Path) -> set[str]:
    """The findings whose guard has `"enabled": false` in the directory's guards.json.

    They are matched by what they say, since a committed file may have come from a ledger with other ids.
    """
    guards = read_guards(directory / FILE).every_guard if (directory / FILE).exists() else []
    off = {(guard.kind, guard.operation, guard.parameter) for guard in guards if not guard.enabled}
    return {each.id for each in report.findings if (each.kind, each.operation, each.parameter) in off}


def write_guards(report: Report, directory: Path, *, switch: Mapping[str, bool] | None = None) -> set[str]:
    """Writes guards.json, and returns the ids that are off. A guard stays as it was unless `switch` names its id."""
    try:
        enabled = dict.fromkeys(left_off(report, directory), False)
    except InputError as error:  # writing it again is the remedy for a damaged file
        write(directory / f"{FILE}.damaged", (directory / FILE).read_text("utf-8", "replace"))
        log.warning(
            "%s It is kept as %s.damaged, and every guard is on again.", str(error).partition(". ")[0] + ".", FILE
        )
        enabled = {}
    enabled |= switch or {}
    off = {id for id, on in enabled.items() if not on}
    write_json(directory / FILE, compile_guards(report, off=off))
    return off


def compile_guards(report: Report, *, off: Collection[str] = (), every_operation: bool = False) -> dict[str, Any]:
    """The content of guards.json. It describes only the operations that a guard needs, unless asked for all."""
    findings = sorted((each for each in report.findings if each.published), key=lambda f: (len(f.id), f.id))
    known = report.contract.operations
    keys = set(known) if every_operation else _needed(report, findings)
    # The address of an MCP server is of no use to a guard, and its path may hold a key.
    origin = "" if any(each.method == "TOOL" for each in known.values()) else origin_of(report.target)
    return {
        "format": 1,
        "origin": origin,
        "base_path": urlsplit(report.target).path.rstrip("/") if origin else "",
        "guards": [_guard(report, finding, finding.id not in off) for finding in findings],
        "operations": {key: _operation(report, known[key], findings) for key in sorted(keys)},
        "resources": {
            name: {
                part: getattr(resource, part)
                for part in ("create", "read", "updates", "delete", "lists", "key", "envelope", "wrapper")
            }
            for name, resource in sorted(report.model.resources.items())
            if keys.intersection(resource.operations)
        },
    }


def _guard(report: Report, finding: Finding, enabled: bool) -> dict[str, Any]:
    kind = kind_of(finding.kind)
    detail = {name: item for name, item in sorted(finding.detail.items()) if name not in kind.noted}
    return {
        "id": finding.id,
        "kind": finding.kind,
        "name": guard_name(finding),
        "operation": finding.operation,
        "parameter": finding.parameter,
        "enabled": enabled,
        "value": kind.guard_value(kind.case(finding)),
        "detail": detail | kind.guard_extras(kind.case(finding), _row_fields(report, finding)),
    }


def _row_fields(report: Report, finding: Finding) -> list[str]:
    listing, operation = report.model.listings.get(finding.operation), report.contract.operations.get(finding.operation)
    rows = operation.result.at(listing.rows) if listing and operation and operation.result else None
    return sorted((rows.items or rows).properties) if rows else []


def _needed(report: Report, findings: list[Finding]) -> set[str]:
    known = report.contract.operations
    keys = {finding.operation for finding in findings}
    if "*" in keys:
        return set(known)
    for finding in findings:
        resource = report.model.resource_of(finding.operation)
        keys.update(resource.operations if resource else (), finding.detail.get("writes") or ())
        keys.add(finding.detail.get("delete") or "")
        if kind_of(finding.kind).watches_subpaths and (read := known.get(finding.operation)):
            keys.update(key for key, each in known.items() if each.method != "GET" and is_under(each.path, read.path))
    keys &= set(known)
    # Without its own entry, GET /items/search would be taken for GET /items/{id}.
    patterns = [re.compile(".+".join(map(re.escape, re.split(r"\{[^}]*\}", key)))) for key in keys if "{" in key]
    shadowing = {
        key for key in known if any(p.fullmatch(key) and p.pattern.count("/") == key.count("/") for p in patterns)
    }
    return keys | shadowing


def _operation(report: Report, operation: Operation, findings: list[Finding]) -> dict[str, Any]:
    resource = report.model.resource_of(operation.key)
    listing = report.model.listings.get(operation.key)
    binds = report.model.bindings.get(operation.key, {})
    own = [finding for finding in findings if finding.operation == operation.key]
    body = operation.body.schema.standalone() if operation.body else {}
    body = body if isinstance(body, dict) else {}
    is_tool = operation.method == "TOOL"
    listing = replace(listing, inputs="body") if listing and is_tool else listing
    entry: dict[str, Any] = {
        "method": operation.method,
        "path": operation.path,
        "name": operation.name,  # by which an agent's trace may call it
        "reads": only_reads(report, operation),
        "success": next((int(code) for code in sorted(operation.responses) if re.fullmatch(r"2\d\d", code)), 200),
        "needs": list(binds or body.get("required", ())) if is_tool else re.findall(r"\{([^}]*)\}", operation.path),
        "binds": {name: list(bound) for name, bound in sorted(binds.items())},
        "headers": sorted(parameter.name.lower() for parameter in operation.located("header")),
        "query": sorted(body.get("properties", ()) if is_tool else (each.name for each in operation.located("query"))),
        "resource": resource.name if resource else None,
    }
    if is_tool and (words := caveat(operation, findings_on(operation, findings))):
        entry["caveat"] = words
    inputs = {each.name: each.schema.standalone() for each in operation.located("query")}
    if listing and listing.inputs == "body":
        inputs = body.get("properties", {})
    if several := sorted(name for name, node in inputs.items() if "array" in str(dotted.get(node, "type"))):
        entry["lists"] = several
    if listing:
        entry["listing"] = {name: value for name, value in asdict(listing).items() if name != "operation"}
        entry["inputs"] = sorted(inputs)
        entry["defaults"] = {
            name: schema["default"]
            for name, schema in sorted(inputs.items())
            if isinstance(schema, dict) and schema.get("default") is not None
        }
        entry["largest"] = _largest(report, listing, inputs.get(listing.size or ""), own)
    return entry


def _largest(report: Report, listing: Listing, schema: Json, findings: list[Finding]) -> int | None:
    """The biggest page that a guard may ask for when it walks this listing."""
    limits = [dotted.get(schema, "maximum")]
    limits += [
        promise.value
        for promise in report.promises
        if (promise.operation, promise.parameter, promise.type) == (listing.operation, listing.size, "maximum")
    ]
    for finding in findings:
        if finding.parameter == listing.size:
            is_cap = kind_of(finding.kind).limit == "maximum"
            limits.append(finding.value if is_cap else dotted.get(finding.detail, "rules.maximum"))
    numbers = [int(limit) for limit in limits if isinstance(limit, int | float) and limit >= 1]
    return min(*numbers, _LARGEST_PAGE) if numbers else None
