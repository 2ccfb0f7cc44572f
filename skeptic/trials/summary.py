"""trials.json as text for a terminal."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from skeptic.core.dotted import Json


def summary(trial: Mapping[str, Json]) -> str:
    arms, recipes = trial["arms"], trial["recipes"]
    counts = ("right", "abstained", "wrong")
    costs = ("tokens", "calls", "target_calls", "seconds")
    stages = ("requested", "received", "applied", "checked")
    lines = [f"Executor: {trial['executor']}. {trial['pairs']} pairs, and {trial['left_out']} left out."]
    lines += [f"  {count} left out because {why}" for why, count in trial["left_out_because"].items()]
    lines += _table(
        ["arm", *counts, "mean score", *costs],
        [[name, *map(arm.get, counts), _estimate(arm), *map(arm.get, costs)] for name, arm in arms.items()],
    )
    lines += _table(
        ["funnel", "started", "called", "answered", "right", "lost at"],
        [
            [name, *arm["funnel"].values(), "; ".join(f"{at} {n}" for at, n in list(arm["lost_at"].items())[:4])]
            for name, arm in arms.items()
        ],
    )
    tallies = ("pairs", "left_out", "better", "worse")
    lines += _table(
        ["recipe", "status", "score difference", *tallies, *stages],
        [[row["title"], row["status"], _estimate(row), *map(row.get, (*tallies, *stages))] for row in recipes],
    )
    lines += [f"Revoked: {row['title']}, because {row['reason']}." for row in recipes if row["reason"]]
    if trial["untried"]:
        lines.append(f"Not tried, since they never acted in screening: {', '.join(trial['untried'])}.")
    return "\n".join([*lines, "", trial["licenses"]])


def _estimate(row: Mapping[str, Json]) -> str:
    return "none" if row["mean"] is None else f"{row['mean']:+.2f} ({row['low']:+.2f} to {row['high']:+.2f})"


def _table(head: Sequence[str], rows: Sequence[Sequence[Json]]) -> list[str]:
    cells = [[name.replace("_", " ") for name in head], *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    aligns = [str.ljust if isinstance(cell, str) else str.rjust for cell in rows[0]]
    return [
        "",
        *("  ".join(fit(c, w) for c, w, fit in zip(row, widths, aligns, strict=True)).rstrip() for row in cells),
    ]
