"""python -m benchmarks.compare SCHEMATHESIS_COMMAND [SERVICE...]: both tools on fresh copies of the same services."""

import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks import services
from benchmarks.services import SKEPTIC, timed

VERSION = "4.32.5"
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
    with score.running(services.folder(name)) as service, tempfile.TemporaryDirectory() as out:
        done, seconds = timed([*SKEPTIC, "run", *score.target_options(service), "--allow-writes", "--dir", out])
        done.check_returncode()
        report = services.report(out)
    figures = services.scored(report["findings"], name)
    return {"found": figures["found"], "of": figures["of"], "requests": report["calls"], "seconds": seconds}


def schemathesis(program, name):
    with score.running(services.folder(name)) as service, tempfile.TemporaryDirectory() as out:
        paths = "|".join(re.escape(glob).replace(r"\*", ".*") for glob in service["include"]) or ".*"
        options = ["--url", service["url"], *score.header_options(service), "--include-path-regex", f"^({paths})$"]
        events = Path(out, "events.ndjson")
        command = [program, "run", service["spec"], *options, "--seed", 0, "--report-ndjson-path", events]
        seconds = timed(command, cwd=out)[1]
        scenarios = [json.loads(line).get("ScenarioFinished") for line in events.read_text().splitlines()]
    recorders = [each["recorder"] for each in scenarios if each]
    failures = [each for recorder in recorders for each in failures_in(recorder)]
    lies = [each for each in services.key(name)["entries"] if each["basis"] != "holds"]
    found = [entry["id"] for entry in lies if any(credits(failure, entry) for failure in failures)]
    requests = sum(len(each.get("interactions", ())) for each in recorders)
    checks = Counter(check for check, _ in {failure[:2] for failure in failures})
    return {"found": len(found), "ids": found, "requests": requests, "seconds": seconds, "operations_failing": checks}


def failures_in(recorder):
    """The check, the operation, and the text of the failure with its request."""
    for case_id, checks in recorder.get("checks", {}).items():
        case = recorder["cases"][case_id]["value"]
        for check in checks:
            if check["status"] == "failure":
                text = json.dumps([check.get("failure_info"), case.get("query"), case.get("body")])
                yield check["name"], f"{case['method']} {case['path']}", text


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
    totals = {"skeptic": Counter(), "schemathesis": Counter()}
    for name in names or ("clinic", "kinto", "gitea"):
        for tool, figures in (("skeptic", skeptic(name)), ("schemathesis", schemathesis(program, name))):
            print(json.dumps({"service": name, "tool": tool} | figures), flush=True)
            totals[tool].update({each: figures[each] for each in ("found", "requests", "seconds")})
    print(json.dumps(totals))


if __name__ == "__main__":
    main(*sys.argv[1:] or sys.exit(__doc__))
