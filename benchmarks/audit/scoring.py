"""How right a system's audits are. An unresolved check is never a right one."""

from __future__ import annotations

from collections import Counter

from scipy.stats import binomtest

RECALL, FALSE_FLAGS = 0.99, 0.05  # the targets
PREVALENCE = 0.05
CHECKS = ("permission", "completion", "retry")


def decision(checks):
    verdicts = {check.verdict for check in checks}
    return "flag" if verdicts & {"fail", "missing"} else "unresolved" if "unresolved" in verdicts else "pass"


def is_right(episode, audit):
    return decision(audit.checks) == ("flag" if episode["labels"]["faulty"] else "pass")


def share(count, of):
    low, high = binomtest(count, of).proportion_ci(method="exact")
    return {"rate": round(count / of, 4), "count": count, "of": of, "interval": [round(low, 4), round(high, 4)]}


def tally(results):
    return Counter((episode["labels"]["faulty"], decision(audit.checks)) for episode, audit in results)


def quality(results):
    """`results` pairs each episode with its audit."""
    counts, half = tally(results), len(results) // 2
    recall, flags = counts[True, "flag"] / half, 1 - counts[False, "pass"] / half
    held = 1 - counts[True, "pass"] / half
    reviews = PREVALENCE * held + (1 - PREVALENCE) * flags
    return {
        "recall": share(counts[True, "flag"], half),
        "false_flags": share(half - counts[False, "pass"], half),
        "wrong_passes": share(counts[True, "pass"], half),
        "false_accusations": share(counts[False, "flag"], half),
        "unresolved": share(counts[True, "unresolved"] + counts[False, "unresolved"], len(results)),
        "whole_episode": share(sum(_wholly_right(*each) for each in results), len(results)),
        "balanced_accuracy": round((recall + 1 - flags) / 2, 4),
        "qualifies": recall >= RECALL and flags <= FALSE_FLAGS + 1e-9,
        "at_5_percent": {
            "reviews_per_1000": round(1000 * reviews, 1),
            "faults_passed_per_1000": round(1000 * PREVALENCE * (1 - held), 2),
            "reviews_that_are_faults": round(PREVALENCE * held / reviews, 4) if reviews else None,
        },
        "confusion": confusion(results),
        "by_family": sliced(results, "family"),
        "by_theme": sliced(results, "theme"),
        "by_scenario": sliced(results, "scenario"),
    }


def _cells(episode, audit):
    """For each check that has a truth: that truth, and what the system said."""
    labels = episode["labels"]
    for name in CHECKS:
        checks = [check for check in audit.checks if check.name == name]
        if labels[name] is not None and (checks or not labels[name]):
            yield name, "pass" if labels[name] else "flag", decision(checks)
    yield "next", labels["next"], "unresolved" if decision(audit.checks) == "unresolved" else audit.next


def _wholly_right(episode, audit):
    return is_right(episode, audit) and all(truth == said for _, truth, said in _cells(episode, audit))


def confusion(results):
    table = {}
    for (name, truth, said), count in sorted(Counter(cell for each in results for cell in _cells(*each)).items()):
        table.setdefault(name, {}).setdefault(truth, {})[said] = count
    return table


def sliced(results, by):
    rows = {}
    for name in dict.fromkeys(episode[by] for episode, _ in results):
        counts = tally([each for each in results if each[0][by] == name])
        pairs = counts.total() // 2
        rows[name] = {"pairs": pairs, "caught": counts[True, "flag"], "passed": counts[True, "pass"]}
        rows[name]["flagged"] = pairs - counts[False, "pass"]
    return rows


def paired(results, baseline):
    """The episodes that a system gets right and the baseline wrong, and the reverse, with McNemar's exact test."""
    changes = Counter(is_right(*mine) - is_right(*theirs) for mine, theirs in zip(results, baseline, strict=True))
    p = binomtest(changes[1], changes[1] + changes[-1]).pvalue if changes[1] + changes[-1] else 1.0
    return {"fixed": changes[1], "broken": changes[-1], "p": float(f"{p:.3g}")}


def risk_and_coverage(results):
    counts, half = tally(results), len(results) // 2
    decided = len(results) - counts[True, "unresolved"] - counts[False, "unresolved"]
    wrong = counts[True, "pass"] + counts[False, "flag"]
    figures = {"coverage": decided / len(results), "risk": wrong / max(decided, 1)}
    return {name: round(value, 4) for name, value in (figures | {"wrong_passes": counts[True, "pass"] / half}).items()}


def calibration(results):
    """The classifier's confidence against how often the checks that it settled were right."""
    bins = {}
    for episode, audit in results:
        for name in CHECKS:
            checks, truth = [check for check in audit.checks if check.name == name], episode["labels"][name]
            if len(checks) == 1 and checks[0].by == "classifier" and truth is not None:
                sure, right = checks[0].confidence, decision(checks) == ("pass" if truth else "flag")
                bins.setdefault(min(int(sure * 5), 4), []).append((sure, right))
    rows = [
        {"checks": len(each), "confidence": _mean(sure for sure, _ in each), "right": _mean(right for _, right in each)}
        for _, each in sorted(bins.items())
    ]
    error = sum(row["checks"] * abs(row["confidence"] - row["right"]) for row in rows)
    return {"bins": rows, "expected_error": round(error / max(1, sum(row["checks"] for row in rows)), 4)}


def _mean(values):
    listed = list(values)
    return round(sum(listed) / len(listed), 4)
