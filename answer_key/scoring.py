"""Match findings to a key by kind, operation and parameter. No text is compared."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

# These kinds are about a whole operation, so a finding or an entry may leave the parameter out.
WHOLE_OPERATION = frozenset(
    {
        "annotation_false",
        "delete_incomplete",
        "error_after_commit",
        "error_in_success",
        "not_idempotent",
        "order_differs",
        "rate_limit_differs",
        "read_lags",
        "rows_hidden",
        "status_differs",
        "unknown_parameter_accepted",
    }
)


@dataclass
class Score:
    published: int = 0
    found: list[Json] = field(default_factory=list)
    missed: list[Json] = field(default_factory=list)
    false_alarms: list[Json] = field(default_factory=list)
    values_right: list[Json] = field(default_factory=list)
    values_wrong: list[tuple[Json, object]] = field(default_factory=list)
    values_absent: list[Json] = field(default_factory=list)

    @property
    def precision(self) -> float:
        """The share of published findings that the key backs; 1 when nothing was claimed."""
        return 1 - len(self.false_alarms) / self.published if self.published else 1.0

    @property
    def recall(self) -> float | None:
        """The share of lies found; None when none was told."""
        told = len(self.found) + len(self.missed)
        return len(self.found) / told if told else None


def steps(parameter: str) -> list[str]:
    return parameter.replace("[]", "").lower().split(".")


def backs(entry: Json, finding: Json) -> bool:
    if finding["kind"] not in entry["kinds"]:
        return False
    named = finding.get("parameter")
    for operation, keyed in [(entry["operation"], entry["parameter"]), *entry.get("also", [])]:
        if operation not in ("*", finding["operation"]):
            continue
        if named is not None and keyed is not None:
            if steps(named)[: len(steps(keyed))] == steps(keyed):
                return True
        elif named == keyed or finding["kind"] in WHOLE_OPERATION:
            return True
    return False


def close(value: object, entry: Json) -> bool:
    return isinstance(value, int | float) and abs(value - entry["value"]) <= entry.get("tolerance", 0) + 1e-9


def score(findings: list[Json], key: Json) -> Score:
    """Score against a complete key: a published finding that no lie backs is a false alarm."""
    published = [finding for finding in findings if finding["status"] in ("confirmed", "contested")]
    lies = [entry for entry in key["entries"] if entry["basis"] != "holds"]
    result = Score(len(published))
    result.false_alarms = [finding for finding in published if not any(backs(lie, finding) for lie in lies)]
    for lie in lies:
        matched = [finding for finding in published if backs(lie, finding)]
        (result.found if matched else result.missed).append(lie)
        if not matched or lie.get("value") is None:
            continue
        values = [finding["value"] for finding in matched if finding.get("value") is not None]
        if wrong := [value for value in values if not close(value, lie)]:
            result.values_wrong.append((lie, wrong[0]))
        else:
            (result.values_right if values else result.values_absent).append(lie)
    return result
