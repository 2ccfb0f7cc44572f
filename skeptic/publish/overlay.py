"""The corrected description, and the OpenAPI Overlay that yields it."""

from __future__ import annotations

import json

from skeptic.beliefs.report import Report
from skeptic.contract.load.openapi import mapping
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.publish.causes import worst_first
from skeptic.publish.corrections import correct
from skeptic.publish.rewriting import Node
from skeptic.publish.text import plain


def is_openapi(report: Report) -> bool:
    operations = report.contract.operations.values()
    return "paths" in mapping(report.contract.document) and all(each.method != "TOOL" for each in operations)


def corrected(report: Report) -> Node:
    """The description with every published finding corrected. It shares its unchanged parts with the original."""
    if not is_openapi(report):
        raise InputError("This target has no OpenAPI description to correct. Its corrections are in tools.json.")
    document: Node = report.contract.document
    for finding in sorted(report.findings, key=worst_first):
        if finding.published:
            document = correct(document, report, finding)
    return document


def overlay(report: Report) -> Node | None:
    """None when there is nothing to correct, since an overlay must have an action."""
    actions = _actions(report.contract.document, corrected(report), "$") if is_openapi(report) else None
    if not actions:
        return None
    info = {"title": f"Corrections to {plain(report.contract.title)}", "version": report.contract.version or "1"}
    return {"overlay": "1.0.0", "info": info, "actions": actions}


def _actions(old: Json, new: Json, target: str) -> list[Node] | None:
    """What turns one value into the other, or None when its parent must replace it whole.

    Overlay 1.0 can neither target a scalar nor replace a list: objects merge, and lists are appended to.
    """
    if old is new or json.dumps(old, sort_keys=True) == json.dumps(new, sort_keys=True):  # to Python, 1 == True
        return []
    if isinstance(old, list) and isinstance(new, list):
        return _list_actions(old, new, target)
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return None
    actions: list[Node] = []
    update = {name: value for name, value in new.items() if name not in old}
    for name, value in old.items():
        place = f"{target}[{_literal(name)}]"
        inner = _actions(value, new[name], place) if name in new else None
        if inner is not None:
            actions += inner
            continue
        if isinstance(value, dict | list):
            actions.append({"target": place, "remove": True})
        elif name not in new or isinstance(new[name], dict | list):
            return None
        if name in new:
            update[name] = new[name]
    return [*actions, {"target": target, "update": update}] if update else actions


def _list_actions(old: list[Json], new: list[Json], target: str) -> list[Node] | None:
    if len(old) != len(new):
        return None
    names = [mapping(each).get("name") for each in old]
    actions: list[Node] = []
    for index, (before, after, name) in enumerate(zip(old, new, names, strict=True)):
        # By name where that is enough, so that the overlay outlives a reordering of parameters.
        named = isinstance(name, str) and names.count(name) == 1 and mapping(after).get("name") == name
        inner = _actions(before, after, f"{target}[?@.name=={_literal(name)}]" if named else f"{target}[{index}]")
        if inner is None:
            return None
        actions += inner
    return actions


def _literal(name: Json) -> str:
    """A string as RFC 9535 spells it. In double quotes, that is JSON's spelling."""
    quoted = json.dumps(name, ensure_ascii=False)
    return quoted if "'" in quoted or "\\" in quoted else f"'{name}'"
