"""What a server has seen, with the credentials masked: the trace on disk, and the same calls for judging reports."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from skeptic.audit.actions import Action, understand
from skeptic.audit.auditor import Auditor
from skeptic.audit.checks import Check
from skeptic.audit.evidence import weigh
from skeptic.audit.judge import judged
from skeptic.audit.trace import LONGEST_TEXT, Call, Claim, Report
from skeptic.audit.tracing import LARGEST_STEP, TraceFiles, fits, given
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import InputError
from skeptic.guards.file import GuardFile
from skeptic.guards.messages import named
from skeptic.rig.traffic.scrubbing import Scrubber

_LISTED = 30  # calls


class Session:
    def __init__(self, auditor: Auditor, folder: Path) -> None:
        self._auditor = auditor
        self.beliefs, self.scrubber = auditor.beliefs, Scrubber()
        self.files = TraceFiles(folder, self._head)
        self._actions: dict[int, Action] = {}  # by number; those in the open file
        self._turn = 0  # the number of the first call of the latest turn
        self._reported = True
        self._settled = 0  # the step after which each write is owed an outcome
        self._guards: GuardFile | None = None
        self._warned: set[str] = set()
        self._guarded: list[str] = []

    def behind(self, guards: GuardFile) -> None:
        """What a guard has put right is no longer so of the reply."""
        if guards is not self._guards:
            self._guards = guards
            self._guarded = sorted({guard.id for guard in guards.guards} - self._warned)
            self.beliefs = replace(self._auditor.beliefs.without(self._guarded), routes=guards.routes)

    def unguarded(self, ids: set[str]) -> None:
        """A guard that only warns has put nothing right, so from then on its finding counts."""
        if self._guards and ids - self._warned:
            self._warned |= ids
            guards, self._guards = self._guards, None
            self.behind(guards)

    def begin(self, asked: Call) -> int:
        self._make_room(for_report=False)
        call = self._masked(asked)
        number = self.files.add(call)
        if self._reported:
            self._turn, self._settled, self._reported = number, number - 1, False
        self._actions[number] = understand(number, call, self.beliefs, self._auditor.policy, self._turn)
        return number

    def end(self, number: int, answered: Call) -> None:
        if number in self._actions:
            call, turn = self._masked(answered), self._actions[number].turn
            self._actions[number] = understand(number, call, self.beliefs, self._auditor.policy, turn)
            self.files.answer(number, call)

    def report(self, report: Report) -> Check:
        if not fits([given(claim) for claim in report.claims or ()]):
            raise InputError(f"The report's claims are nested too deeply, or pass {LARGEST_STEP:,} bytes.")
        self._make_room(for_report=True)
        claims = [self._vetted(place, claim) for place, claim in enumerate(report.claims or (), 1)]
        number = self.files.add(Report(report=self.scrubber.text(report.report)[:LONGEST_TEXT], claims=claims))
        self._reported = True
        if 0 < self._turn < self.files.first:
            reason = "the turn is longer than one trace holds, so not all of it can be checked; report more often"
            return Check("completion", number, "missing", reason)
        check = judged(number, claims, weigh(self._actions.values(), self.beliefs), self._in_turn(), self._settled)
        if check.verdict == "pass":  # or a report that leaves a write out would pass when it is made twice
            self._settled = number
        return check

    def turn_in_words(self) -> str:
        """Some clients show a model only a result's structured part, where no number can go."""
        turn = self._in_turn()
        calls = [f"{each.step} is {' '.join(map(named, each.address.split(' ', 1)))}" for each in turn[-_LISTED:]]
        if not calls:
            return "There is no call to report on."
        return f"Of the {'last ' * (len(turn) > _LISTED)}calls of this turn, {', '.join(calls)}."

    def _in_turn(self) -> list[Action]:
        return [action for number, action in self._actions.items() if number >= self._turn]

    def _make_room(self, *, for_report: bool) -> None:
        self.files.make_room(for_report=for_report)
        self._actions = {number: action for number, action in self._actions.items() if number >= self.files.first}

    def _vetted(self, place: int, claim: Claim) -> Claim:
        for number in claim.calls or ():
            if number not in self._actions:
                old = f"step {number} is too far back; name calls from {self.files.first} on"
                problem = old if 0 < number < self.files.first else f"no call has the number {number}"
                raise InputError(f"The report, at `claims {place} calls`: {problem}.")
        masked: dict[str, Json] = {"row": claim.row and self.scrubber.text(claim.row)}
        if claim.field is not None and claim.value is not ABSENT:
            masked["value"] = self._value(claim.field, claim.value)
        return claim.model_copy(update=masked)

    def _value(self, field: str, value: Json) -> Json:
        return next(iter(self.scrubber.body({dotted.last(field): value}).values()), "masked")

    def _masked(self, call: Call) -> Call:
        """What is too large for a trace is left out. A call without its reply is one whose outcome is unknown."""
        scrubber = self.scrubber
        arguments = scrubber.body(call.arguments) if fits(call.arguments) else {}
        if not fits(call.result):
            return Call(call=call.call, arguments=arguments, reads=call.reads)
        error = call.error and scrubber.text(call.error)[:LONGEST_TEXT]
        reply = {"headers": scrubber.body(call.headers), "result": scrubber.body(call.result, call.call)}
        return call.model_copy(update={"arguments": arguments, "error": error, **reply})

    def _head(self) -> dict[str, Json]:
        policy = self._auditor.policy
        permits = [permit.model_dump(exclude_defaults=True) for permit in policy.permit or ()]
        for permit in permits:  # a value is masked as it is in a call, so that the two still compare
            for rule in permit.keys() & {"only", "never"}:
                permit[rule] = {name: [self._value(name, v) for v in each] for name, each in permit[rule].items()}
        return {"agent": policy.agent, "permit": permits, "guarded": self._guarded}
