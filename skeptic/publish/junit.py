"""JUnit XML: a failure for each published finding, a pass for each promise that held, a skip for all else."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from skeptic.beliefs.report import Report
from skeptic.publish.claims import claim_of
from skeptic.publish.findings import doubtful, is_in_doubt
from skeptic.publish.text import plain


class _Case(NamedTuple):
    name: str
    result: str  # the element inside it; none for a pass
    message: str
    lines: tuple[str, ...] = ()


def junit(report: Report) -> str:
    suites = _suites(report)
    everything = [case for cases in suites.values() for case in cases]
    root = Element("testsuites", _totals(report.contract.title, everything), time=f"{report.seconds:.2f}")
    for operation, cases in sorted(suites.items()):
        suite = SubElement(root, "testsuite", _totals(operation, cases))
        names: Counter[str] = Counter()
        for case in sorted(cases):
            names[case.name] += 1  # viewers merge cases of one name
            name = case.name if names[case.name] == 1 else f"{case.name} ({names[case.name]})"
            element = SubElement(suite, "testcase", classname=plain(operation), name=plain(name))
            if case.result:
                result = SubElement(element, case.result, message=plain(case.message))
                result.text = "\n".join(map(plain, case.lines))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _suites(report: Report) -> dict[str, list[_Case]]:
    suites: dict[str, list[_Case]] = defaultdict(list)
    published = [finding for finding in report.findings if finding.published]
    for finding in published:
        lines = (
            f"Docs: {claim_of(report, finding).plain()}",
            f"Really: {finding.observed}",
            f"Do: {finding.advice}",
            f"{finding.id} is {finding.status}; `skeptic show {finding.id}` prints the evidence.",
        )
        name = f"{finding.kind} {finding.parameter or ''}"
        suites[finding.operation].append(_Case(name, "failure", finding.observed, lines))
    for finding in doubtful(report):
        name, message = f"{finding.kind} {finding.parameter or ''}", f"{finding.id} is doubtful: {finding.observed}"
        told = (f"The docs may describe this: “{finding.excuse.quote}”",) if finding.excuse else ()
        suites[finding.operation].append(_Case(name, "skipped", message, told))
    checks = {finding.check for finding in published if finding.check}
    places = {(finding.operation, finding.parameter) for finding in published}
    for promise in (each for each in report.promises if not each.dismissed):
        if promise.verdict == "broken" and (
            promise.check in checks or (promise.operation, promise.parameter) in places
        ):
            continue  # one cause, one failure
        if promise.verdict != "held" and is_in_doubt(report, promise):
            continue
        result = {"held": "", "untested": "skipped", "broken": "failure"}[promise.verdict]
        name = f"{promise.type} {promise.parameter or ''}"
        suites[promise.operation].append(_Case(name, result, promise.reason or promise.verdict))
    return suites


def _totals(name: str, cases: list[_Case]) -> dict[str, str]:
    results = Counter(case.result for case in cases)
    counts = {"tests": len(cases), "failures": results["failure"], "errors": 0, "skipped": results["skipped"]}
    return {"name": plain(name)} | {key: str(count) for key, count in counts.items()}
