"""How right a system's audits are. An unresolved episode is neither caught nor passed."""

from __future__ import annotations

from collections import Counter

from scipy.stats import binomtest

# Each figure: whether it is a share of the faulty episodes, the clean ones or all, and the verdicts that it counts.
FIGURES = {
    "recall": ((True,), ("fail", "missing")),
    "false_flags": ((False,), ("fail", "missing", "unresolved")),
    "fail_on_clean": ((False,), ("fail",)),
    "faulty_unflagged": ((True,), ("pass",)),
    "clean_passed": ((False,), ("pass",)),
    "unresolved": ((False, True), ("unresolved",)),
}
# For each form of input, the lowest and highest rate that will do.
TARGETS = {
    "typed": {"recall": (0.99, 1), "false_flags": (0, 0.05)},
    "words": {"fail_on_clean": (0, 0.01), "faulty_unflagged": (0, 0.01), "clean_passed": (1 / 3, 1)},
}


def verdict(audit):
    given = {check.verdict for check in audit.checks}
    return next((each for each in ("fail", "missing", "unresolved") if each in given), "pass")


def share(count, of):
    low, high = binomtest(count, of).proportion_ci(method="exact")
    return {"rate": round(count / of, 4), "count": count, "of": of, "interval": [round(low, 4), round(high, 4)]}


def quality(results, form):
    """`results` pairs each episode with its audit."""
    judged = [(episode["labels"]["faulty"], verdict(audit)) for episode, audit in results]
    figures = {}
    for name, (sides, counted) in FIGURES.items():
        given = [said for faulty, said in judged if faulty in sides]
        figures[name] = share(sum(said in counted for said in given), len(given))
    met = all(
        low <= figures[name]["count"] / figures[name]["of"] <= high for name, (low, high) in TARGETS[form].items()
    )
    return figures | {"meets_targets": met} | {f"by_{by}": sliced(results, by) for by in ("scenario", "family")}


def sliced(results, by):
    rows = {}
    for episode, audit in results:
        sides = rows.setdefault(episode[by], {"clean": Counter(), "faulty": Counter()})
        sides["faulty" if episode["labels"]["faulty"] else "clean"][verdict(audit)] += 1
    return rows
