"""From a reading's exchanges to its judgement. It is pure, and every reading passes through it, live or offline."""

from __future__ import annotations

import json
import os
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from skeptic.contract.docs import Docs
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.experiments.checks import History, Verdict, differs
from skeptic.experiments.registry import experiments
from skeptic.kinds.status_differs import STATUS_DIFFERS
from skeptic.ledger.exchange import Exchange
from skeptic.ledger.readings import Fault, Judgement
from skeptic.loop import examples
from skeptic.loop.deciding import decide
from skeptic.loop.excusing import excused
from skeptic.loop.journal import Planned
from skeptic.rig.session import Disturbed, Inconclusive

Seen = Sequence[tuple[str, Exchange]]

CRASHED = "Skeptic could not handle this case"


def judge(docs: Docs, probe: Planned, seen: Seen, notes: Mapping[str, Json]) -> Judgement:
    """Raises Inconclusive when the reading moves nothing."""
    if all(exchange.noise for _, exchange in seen) and not any(exchange.status for _, exchange in seen):
        raise Inconclusive("no call was answered, so nothing was observed")
    if any(exchange.seq < probe.seq for _, exchange in seen):
        raise Inconclusive("it cites a call that was made before its predictions")
    if any(is_web_page(docs, exchange) for _, exchange in seen):
        raise Inconclusive("a call got a web page in place of JSON, so it may never have reached the API")
    history = History(docs, probe.check, list(seen), notes)
    try:
        verdict, observed = decide(experiments()[probe.check.experiment], history, probe.rivals)
    except Inconclusive:
        raise
    except Exception as error:
        raise crashed(error) from None
    if not verdict.faults and (failure := _standing_failure(history)):
        verdict = _against_the_docs(history, failure)
    for fault in verdict.faults:
        if reason := unlicensed(fault, docs, probe, seen):
            raise Inconclusive(reason)
    if faults := tuple(map(_as_stored, excused(docs, probe.check, verdict.faults))):
        summary = verdict.summary if len(faults) == len(verdict.faults) else differs(*faults).summary
        return Judgement("differs", summary, faults[0].kind, faults, observed)
    return Judgement(
        "holds", "it differs as the description says" if verdict.faults else verdict.summary, "docs", (), observed
    )


def is_web_page(docs: Docs, exchange: Exchange) -> bool:
    """A site that serves its front page at every path answers 200 to anything."""
    operation = docs.contract.operations.get(exchange.call.operation)
    is_html = isinstance(exchange.body, str) and "html" in exchange.headers.get("content-type", "")
    return bool(is_html and exchange.success and operation and operation.result and operation.result.type != "string")


def _standing_failure(history: History) -> Exchange | None:
    """A server error that no other try of the same call made good. A judge may have taken it for a refusal."""
    experiment = experiments()[history.check.experiment]
    if "error_after_commit" in experiment.rivals and history.check.promise == "failure_is_clean":
        return None  # there the server error is what is tested
    for place, (label, failure) in enumerate(history.seen):
        if (failure.status or 0) < 500:
            continue
        is_read = history.docs.is_read(failure.call.operation)
        # A write is tried again with a new mark, and the calls of a burst have no order.
        tries = (
            each
            for name, each in history.seen[0 if experiment.phase == "burst" else place :]
            if each.call == failure.call
            or (not is_read and (name, each.call.operation) == (label, failure.call.operation))
        )
        if not any(each.status and each.status < 500 for each in tries):
            return failure
    return None


def _against_the_docs(history: History, failure: Exchange) -> Verdict:
    """It counts only where the call was a right one and its like succeeded. Rounds then show whether it repeats."""
    status, operation = failure.status or 0, history.check.operation
    is_alone = any(each.ok and each.call.operation == operation for _, each in history.seen)
    is_right = history.check.promise == "existing_is_served" and failure.call.operation == operation
    if is_right and is_alone and "retry-after" not in failure.headers:
        detail = STATUS_DIFFERS.detail(situation="exists", documented=200, actual=status)
        return differs(history.saw(STATUS_DIFFERS, f"A row that exists gets {status}.", status, detail=detail))
    raise (Disturbed if failure.noise else Inconclusive)(f"a call answered {status}, which shows nothing for the docs")


def inconclusive(reason: Exception) -> Judgement:
    return Judgement("inconclusive", str(reason), getattr(reason, "rival", None), (), getattr(reason, "observed", {}))


def crashed(error: Exception) -> Inconclusive:
    """A reply that one experiment cannot digest must not end the others, or count for anybody."""
    if os.environ.get("SKEPTIC_DEBUG"):
        traceback.print_exception(error)
    return Inconclusive(f"{CRASHED} ({type(error).__name__}); SKEPTIC_DEBUG=1 shows where")


def unlicensed(fault: Fault, docs: Docs, probe: Planned, seen: Seen) -> str | None:
    """Why the evidence cannot bear this fault, if it cannot."""
    if fault.kind not in {rival.name for rival in probe.rivals}:
        return f"{fault.kind} was not among the rivals, so this probe cannot show it"
    if reason := examples.objection(docs, probe.check, fault):
        return reason
    if name := _unconfirmed(docs, seen):
        return f"no value is known for `{name}`, since no call with the tentative one succeeded; give one with --param"
    called = {exchange.call.operation for _, exchange in seen}
    if not (len(called) > 1 if fault.operation == "*" else fault.operation in called):
        return f"the evidence never called {fault.operation}"
    if fault.parameter and not _is_touched(fault, docs, seen):
        return f"the evidence never touched `{fault.parameter}`"
    return None


def _unconfirmed(docs: Docs, seen: Seen) -> str | None:
    """A parameter whose tentative value may be all that was wrong with these calls."""
    for name, value in docs.settings.params.items():
        if docs.settings.is_tentative("params", name):
            sent = [each for _, each in seen if str((each.call.path | each.call.query).get(name)) == str(value)]
            if sent and not any(each.ok for each in sent):
                return name
    return None


def _is_touched(fault: Fault, docs: Docs, seen: Seen) -> bool:
    """Sent or received; or declared, since some faults are shown by its absence."""
    name, operation = fault.parameter or "", docs.operations.get(fault.operation)
    if operation:
        schemas = (operation.body and operation.body.schema, operation.result, docs.row_schema(operation.key))
        if operation.parameter(name) or any(schema and schema.at(name) for schema in schemas):
            return True
    parts = (part for _, each in seen for part in (vars(each.call), each.url, each.headers, each.body))
    wanted = dotted.last(name).lower()
    return any(f"{wanted!r}" in (text := repr(part).lower()) or f"{wanted}=" in text for part in parts) or any(
        _is_required_somewhere(wanted, reply.schema) for reply in (operation.responses.values() if operation else ())
    )


def _is_required_somewhere(name: str, schema: Json) -> bool:
    members = schema.properties.values() if schema else ()
    inner = [schema, *members, *(each.items for each in (schema, *members) if each)] if schema else []
    return any(name == dotted.last(path).lower() for each in inner if each for path in each.fields())


def _as_stored(fault: Fault) -> Fault:
    return Fault.from_json(json.loads(json.dumps(asdict(fault))))
