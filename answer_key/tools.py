"""The key of the lab's MCP face: the same entries under the tools' names, and those of the face's own lies."""

from __future__ import annotations

from collections.abc import Iterable

from answer_key.entries import key
from lab import functions
from lab.mcp_tools import OWN_LIES, UNTOLD, told, tool_name
from lab.plan import Json, Plan

# For each lie: its kind, its tool, the tool that does the same and says so, the claim, and what is seen.
_OWN = {
    "add_overwrites": ("annotation_false", "add_shortcut", "add_template", "it is not destructive", "it overwrites"),
    "missing_as_text": ("error_in_success", "get_shortcut", "get_template", "a failure is marked", "it is plain text"),
}


def functions_key(seed: int, lies: Iterable[str] | None = None) -> Json:
    names = functions.told(Plan(seed), lies)
    if untold := [name for name in names if name in functions.UNTOLD]:
        raise ValueError(f"Python tools cannot tell {untold[0]}; lab/functions.py says why")
    return tools_key(seed, names)


def tools_key(seed: int, lies: Iterable[str] | None = None) -> Json:
    plan = Plan(seed)
    names = told(plan, lies)
    if untold := [name for name in names if name in UNTOLD]:
        raise ValueError(f"the MCP face cannot tell {untold[0]}, since tools have neither headers nor statuses")
    tools = {each.label: tool_name(plan, each) for each in plan.operations.values()}
    whole = key(seed, [name for name in names if name not in OWN_LIES])
    reshaped = plan.style.position == "cursor" and plan.style.paging != "cursor"
    for entry in whole["entries"]:
        entry["operation"] = tools[entry["operation"]]
        entry["also"] = [[tools[operation], parameter] for operation, parameter in entry["also"]]
        if reshaped and entry["kinds"] == ["count_differs"]:
            entry["parameter"] = "total"
    for name, (kind, tool, twin, claim, observed) in _OWN.items():
        entry = {"kinds": [kind], "parameter": None, "claim": claim, "observed": observed}
        whole["entries"] += [
            {**entry, "id": name, "operation": tool, "basis": "contradiction" if name in names else "holds"},
            {**entry, "id": f"documented:{name}", "operation": twin, "basis": "holds"},
        ]
    return whole
