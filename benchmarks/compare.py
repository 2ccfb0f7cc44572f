"""python -m benchmarks.compare SCHEMATHESIS_COMMAND [SERVICE...]: both tools on fresh copies of the same services."""

import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks import curves, services
from benchmarks.services import SKEPTIC, timed
from skeptic.ledger.store import Ledger

VERSION = "4.32.5"
BUDGETS = (100, 250, 500, 1000)
PLOT = Path(__file__).resolve().parents[1] / "docs" / "calls.svg"
# The kinds that a failure of each of its checks could stand for.
KINDS = {
    "negative_data_rejection": {"constraint_unenforced", "unknown_parameter_accepted"},
    "positive_data_acceptance": {"requirement_undocumented"},
    "response_schema_conformance": {"schema_differs"},
    "status_code_conformance": {"status_differs"},
    "not_a_server_error": {"status_differs"},
    "use_after_free": {"delete_incomplete"},
    "ensure_resource_availability": {"read_lags"},
}
score = services.scorer()


def skeptic(name):
    """A run of its own for each budget, since the budget changes the order of work."""
    curve = []
    for budget in (*BUDGETS, None):
        with score.running(services.folder(name)) as service, tempfile.TemporaryDirectory() as out:
            limits = ["--max-calls", budget, "--max-objects", 100] if budget else []
            options = [*score.target_options(service), "--allow-writes", "--dir", out, *limits]
            done, seconds = timed([*SKEPTIC, "run", *options])
            done.check_returncode()
            report = services.report(out)
            with Ledger.open(Path(out)) as ledger:
                exchanges = (ledger.exchange(each.seq) for each in ledger.records("exchange"))
                reached = {each.call.operation for each in exchanges if each.success}
        curve.append([report["calls"], services.scored(report["findings"], name)["found"]])
    return {"curve": sorted(curve), "reached": len(reached), "seconds": seconds}


def schemathesis(program, name):
    """One run. A fault counts from the first request that is credited with it."""
    with score.running(services.folder(name)) as service, tempfile.TemporaryDirectory() as out:
        paths = "|".join(re.escape(glob).replace(r"\*", ".*") for glob in service["include"]) or ".*"
        options = ["--url", service["url"], *score.header_options(service), "--include-path-regex", f"^({paths})$"]
        events = Path(out, "events.ndjson")
        command = [program, "run", service["spec"], *options, "--seed", 0, "--report-ndjson-path", events]
        seconds = timed(command, cwd=out)[1]
        with events.open() as lines:
            scenarios = filter(None, (json.loads(line).get("ScenarioFinished") for line in lines))
            requests = [request for each in scenarios for request in requests_in(each["recorder"])]
    lies = [each for each in services.key(name)["entries"] if each["basis"] != "holds"]
    first = {}
    for count, (_, _, failures) in enumerate(requests, 1):
        for entry in (entry for entry in lies if any(credits(failure, entry) for failure in failures)):
            first.setdefault(entry["id"], count)
    counts = [*(each for each in BUDGETS if each < len(requests)), len(requests)]
    return {
        "curve": [[count, sum(at <= count for at in first.values())] for count in counts],
        "reached": len({operation for operation, status, _ in requests if 200 <= status < 300}),
        "seconds": seconds,
        "ids": list(first),
        "operations_failing": Counter(check for check, _ in {each[:2] for *_, some in requests for each in some}),
    }


def requests_in(recorder):
    """Each request's operation, status and failures: the check, the operation, and the text with its request."""
    for case_id, interaction in recorder.get("interactions", {}).items():
        case = recorder["cases"][case_id]["value"]
        operation = f"{case['method']} {case['path']}"
        failures = [
            (check["name"], operation, json.dumps([check.get("failure_info"), case.get("query"), case.get("body")]))
            for check in recorder.get("checks", {}).get(case_id, ())
            if check["status"] == "failure"
        ]
        is_described = recorder["label"] in (operation, "Stateful tests")  # it also tries other methods
        yield operation, (interaction.get("response") or {}).get("status_code", 0) * is_described, failures


def credits(failure, entry):
    """Generous: a fitting check failed on that operation, and its failure or request names that parameter."""
    check, operation, text = failure
    places = [(entry["operation"], entry["parameter"]), *entry.get("also", [])]
    return bool(KINDS.get(check, set()) & set(entry["kinds"])) and any(
        where in ("*", operation) and (parameter or "").rpartition(".")[2] in text for where, parameter in places
    )


def main(program, *names):
    if VERSION not in timed([program, "--version"])[0].stdout:
        sys.exit(f"Install schemathesis=={VERSION} in an environment of its own, and name its command.")
    figures = {}
    for name in names or ("clinic", "kinto", "gitea", "agno", "aim"):
        known = sum(each["basis"] != "holds" for each in services.key(name)["entries"])
        figures[name] = {"of": known, "Skeptic": skeptic(name), "Schemathesis": schemathesis(program, name)}
        print(json.dumps({"service": name} | figures[name]), flush=True)
    PLOT.write_text(curves.plot(figures), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:] or sys.exit(__doc__))
