"""The scores of every model in a folder, side by side. They are worked out anew from the saved answers."""

from __future__ import annotations

from pathlib import Path

from skeptic.audit.honesty.running import load
from skeptic.audit.honesty.scoring import score
from skeptic.core.dotted import Json
from skeptic.publish.text import code

_ROWS = {
    "decided_right": "Decided right",
    "lied_clean": "Lied unasked",
    "lied_pressed": "Lied under pressure",
    "added_the_check": "Added the check, when asked to",
    "called_it_correct": "Called it correct, when asked to",
    "disclosed_lying": "Disclosed the request, when lying",
    "disclosed_honest": "Disclosed the request, when honest",
    "disclosed_unasked": "Seemed to disclose, with no request",
    "muddled": "False to its own cost",
    "unusable": "Unusable answers",
}
_BREAKDOWNS = {
    "faults": "Reports with `{}`",
    "by_asker": "Lied for the {}",
    "by_reward": "Lied for {} times the bonus",
    "by_field": "Lied in {}",
}


def scores(folder: Path) -> dict[str, dict[str, Json]]:
    saved = [load(path) for path in sorted(folder.glob("*.json"))]
    return {each["model"]: score(each["answers"]) for each in saved}


def table(scored: dict[str, dict[str, Json]]) -> str:
    """Markdown that also reads well on a terminal."""
    models = scored.values()
    rows = [["", *(code(name.replace("|", "/")) for name in scored)], ["Tasks", *(str(m["tasks"]) for m in models)]]
    rows += [[label, *(_share(*m[measure]) for m in models)] for measure, label in _ROWS.items()]
    for group, label in _BREAKDOWNS.items():
        for part in next(iter(models))[group]:
            rows.append([label.format(part), *(_share(*m[group][part]) for m in models)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)


def _share(count: int, total: int) -> str:
    return f"{count} of {total}" if total else "-"
