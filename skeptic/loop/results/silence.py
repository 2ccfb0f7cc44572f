"""Which operations never succeeded, and why a run tested nothing."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from skeptic.beliefs.report import PromiseResult
from skeptic.contract.docs import Docs
from skeptic.contract.operations import Parameter
from skeptic.core import dotted
from skeptic.ledger.store import EXCHANGE, PRUNED, Record
from skeptic.loop.journal import Journal
from skeptic.loop.judging import is_web_page
from skeptic.targets.target import UNUSABLE

_BASE = "Check --url: the description's paths are appended to it."
_WEB_PAGE, _INSIDE = "a web page in place of JSON", "an error inside a success"


class Answers:
    """What each operation's calls got, since it was last asked whether it exists."""

    def __init__(self, journal: Journal, docs: Docs) -> None:
        self._ledger, self._docs = journal.ledger, docs
        since = _last_tried(journal)
        calls: dict[str, list[Record]] = defaultdict(list)
        for record in journal.ledger.records(EXCHANGE):
            if record.seq > since.get(operation := record.data["call"]["operation"], 0):
                calls[operation].append(record)
        self.succeeded = {key for key, made in calls.items() if any(self._failure(each) is None for each in made)}
        self.failures = {
            key: Counter(str(self._failure(each)) for each in made).most_common(1)[0][0]
            for key, made in calls.items()
            if key not in self.succeeded
        }

    def _failure(self, record: Record) -> str | None:
        status, error = record.data.get("status"), record.data.get("error")
        if error or not 200 <= (status or 0) < 300:
            return str(error or status)
        exchange = self._ledger.exchange(record.seq)
        if is_web_page(self._docs, exchange):
            return _WEB_PAGE
        return _INSIDE if exchange.failure_inside and exchange.error != PRUNED else None

    def why_unproven(self, operation: str) -> str | None:
        """Why nothing can be said to hold of an operation, if so."""
        if operation in self.succeeded or (operation == "*" and self.succeeded):
            return None
        got = self.failures.get(operation)
        return f"no call of it succeeded{f' (it got {got})' if got else ''}, so a refusal shows nothing"


def never_sent(journal: Journal, docs: Docs) -> Iterator[tuple[str, Parameter]]:
    """The inputs that no call had, of the reads that were called at all."""
    sent: dict[str, set[str]] = defaultdict(set)
    for record in journal.ledger.records(EXCHANGE):
        call = record.data["call"]
        if call["operation"] in docs.operations and docs.is_read(call["operation"]):
            parts = (call.get(part) for part in ("query", "body"))
            sent[call["operation"]] |= {path for part in parts for path, _ in dotted.leaves(part, depth=4)}
    for operation, paths in sent.items():
        for each in docs.inputs(operation):
            if not any(f"{path}.".startswith(f"{each.name}.") for path in paths):
                yield operation, each


def _last_tried(journal: Journal) -> dict[str, int]:
    """Where the sitting began that last called each operation rightly. An older success says nothing of today."""
    starts, since = [each.seq for each in journal.sittings], {}
    for reading in journal.readings:
        check = journal.probes[reading.probe].check
        if check.promise == "exists" and reading.judged and not journal.probes[reading.probe].is_aside:
            since[check.operation] = reading.seq
    return {key: max((start for start in starts if start < seq), default=0) for key, seq in since.items()}


def cause(journal: Journal, docs: Docs, answers: Answers, promises: Sequence[PromiseResult]) -> str | None:
    """Why nothing was tested, if nothing was."""
    if not journal.sittings or any(each.verdict != "untested" for each in promises):
        return None
    if answers.failures and not answers.succeeded:
        got, count = Counter(answers.failures.values()).most_common(1)[0]
        which = "the calls" if count == len(answers.failures) else "most calls"
        return f"Nothing was tested: no call succeeded, and {which} got {_explained(got)}"
    if not any(map(docs.is_read, docs.operations)) and not answers.succeeded:
        if all(map(docs.withheld, docs.operations)):
            return "Nothing was tested: every operation is withheld. `skeptic inspect` says why, and what allows each."
        if not journal.sittings[-1].data.get("allow_writes"):
            return "Nothing was tested: every operation is withheld, or writes and needs `--allow-writes`."
    stopped = journal.ended.data.get("stopped") if journal.ended else None
    tried = Counter(each.reason for each in promises if each.check) or Counter(each.reason for each in promises)
    why = stopped or next((reason for reason, _ in tried.most_common(1)), "the description makes no promise")
    return f"Nothing was tested: {str(why).rstrip('.')}."


def _explained(got: str) -> str:
    if got.startswith(UNUSABLE):
        return f"a reply that cannot be used{got.removeprefix(UNUSABLE)}."
    if got in ("404", "405", _WEB_PAGE) or got.startswith("3"):
        return f"{got}. The base path may be wrong. {_BASE}"
    if got in ("401", "403"):
        return f"{got}. Pass valid credentials with -H or under [auth]."
    if got in ("400", "422", _INSIDE):
        return f"{got}. The service may need a header (-H) or a value (--param) that the description leaves out."
    return f"{got}. The service is down, or turns calls away."
