"""What is added to a tool's description, so that a model knows where the tool differs from it."""

from __future__ import annotations

from collections.abc import Iterable

from skeptic.beliefs.report import Finding
from skeptic.contract.operations import Operation
from skeptic.publish.text import code, sentence

OURS = "[Skeptic]"  # stands before what we add to the target's own words

_MOST_CORRECTIONS = 8


def findings_on(operation: Operation, findings: Iterable[Finding]) -> list[Finding]:
    """Those that are published, the worst first."""
    own = (each for each in findings if each.published and each.operation in (operation.key, "*"))
    return sorted(own, key=lambda f: (-f.severity, len(f.id), f.id))


def caveat(operation: Operation, findings: list[Finding]) -> str:
    lines = [] if operation.method == "TOOL" else [f"Calls {code(operation.key)}."]
    if findings:
        lines.append("Tested, and found to differ from its documentation:")
    for finding in findings[:_MOST_CORRECTIONS]:
        about = f"{code(finding.parameter)}: " if finding.parameter else ""
        lines.append(f"- {about}{sentence(finding.observed)} {sentence(finding.advice)}".rstrip())
    if len(findings) > _MOST_CORRECTIONS:
        lines.append(f"- {len(findings) - _MOST_CORRECTIONS} lesser differences are in TOOLS.md.")
    return f"{OURS} " + "\n".join(lines) if lines else ""
