"""Short ways to write traces, and a run's files, for the shop."""

from skeptic.audit import Auditor
from skeptic.publish.files import write_json
from skeptic.publish.findings import findings_document
from skeptic.publish.guards import compile_guards
from tests.guards.shop import Shop

ANYTHING = [{"operation": "*"}]


def call(name, status=None, result=None, /, **arguments):
    step = {"call": name, "arguments": arguments}
    return step | ({"status": status} if status else {}) | ({} if result is None else {"result": result})


def trace(*steps, request=None, report=None, **members):
    steps = [*([{"request": request}] if request else []), *steps, *([{"report": report}] if report else [])]
    return {"format": 1, "steps": steps, **members}


def publish(directory, *findings):
    report = Shop(url="http://127.0.0.1/v1").report(*findings)
    write_json(directory / "findings.json", findings_document(report))
    write_json(directory / "guards.json", compile_guards(report))
    return directory


def verdict(name, given, auditor=None):
    """That of the last check of this name."""
    return [check for check in (auditor or Auditor()).audit(given).checks if check.name == name][-1].verdict


def state(*steps, auditor=None):
    return (auditor or Auditor()).audit(trace(*steps, report="Hm.", permit=ANYTHING)).state


def rows(first, last):
    return [{"id": n, "name": "ab"[n % 2], "price": 1000 + n} for n in range(first, last + 1)]
