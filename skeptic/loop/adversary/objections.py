"""An outside adversary's objections, and the third pass over them: every fact that it cites is checked."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import get_args

from skeptic.beliefs.report import Finding, ProbeRecord, Report
from skeptic.contract.docs import Docs
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.experiments.checks import Template
from skeptic.loop.adversary import variations
from skeptic.loop.adversary.falsify import behind
from skeptic.loop.adversary.standing import Standing
from skeptic.loop.journal import Journal
from skeptic.loop.results import report as results
from skeptic.models.adversary import OBJECTIONS, OF_DESIGNS
from skeptic.models.client import Role
from skeptic.models.desk import Desk
from skeptic.models.reflector import calls_of
from skeptic.publish import evidence
from skeptic.publish.causes import settled_by
from skeptic.publish.claims import claim_of
from skeptic.publish.text import plain, shorten
from skeptic.rig.designs import Rejected
from skeptic.targets.masking import Mask

_WORDS = 400
_TEMPLATE = "|".join(each.replace("_", "[_ ]") for each in get_args(Template))
# "probe-004 is a header_burst run" and "the evidence was a timing probe"; not "try a header_burst".
_CALLED = re.compile(
    rf"(?i)\b(probe-\d+|evidence|(?:the|this|that|its) probe)\W+"
    r"(?:(?:is|was|used|ran|comes|came|from|only|just|a|an|the)\W+)*"
    rf"({_TEMPLATE})\b(?=`|\)|\W+(?:run|probe|template|experiment)|[.,;]|$)"
)


class Hearing:
    """Records what an adversary says. It calls no target, so the objections stand even if that is down."""

    def __init__(self, journal: Journal, docs: Docs, findings: Sequence[Finding], warn: Callable[[str], None]) -> None:
        self._journal, self._docs, self._findings = journal, docs, {each.id: each for each in findings}
        self._report: Report = results.build_report(journal.ledger, journal, docs)
        self._mask = Mask(journal.ledger.directory).text
        self._warn, self._beliefs = warn, journal.beliefs()
        self.desk = Desk(journal.ledger, docs.settings, warn, self._mask)
        self.heard: list[dict[str, Json]] = []

    async def ask_model(self) -> None:
        role: Role = "adversary" if "adversary" in self.desk.models else "reflector"
        if role not in self.desk.models:
            raise InputError("No model is set. Set SKEPTIC_ADVERSARY_URL and SKEPTIC_ADVERSARY_MODEL.")
        name = self.desk.models[role].name
        self._warn_if_proposer(name)
        self.desk.models["adversary"] = self.desk.models[role]
        asking = self.desk.ask("adversary", OBJECTIONS, [*self._findings.values()], self._describe, _narrow)
        async for batch, entries in asking:
            self._record(name, entries[: OBJECTIONS.entries_each * len(batch)])

    def ask_harness(self, name: str, model: str | None, secrets: Sequence[str]) -> None:
        from skeptic.models import harness

        findings, ledger = list(self._findings.values()), self._journal.ledger
        files = {
            f"probes/{probe.id}.json": evidence.record(self._report, ledger, probe)
            for finding in findings
            for probe in self._cited(finding)
        }
        keys = {each.operation for each in findings} & set(self._docs.operations)
        files["docs.json"] = {key: {"text": self._docs.text(key), "writes": calls_of(self._docs, key)} for key in keys}
        texts = {path: self._mask(json.dumps(each, indent=1)) for path, each in files.items()}
        brief = f"{OBJECTIONS.brief}\n\nThe probes are in probes/, and the docs in docs.json.\n\n"
        brief = self._mask(brief + self._describe(findings))
        try:
            answer = harness.ask(name, brief, texts, OBJECTIONS.schema(len(findings)), model=model, secrets=secrets)
        except harness.HarnessError as error:
            self.desk.warn(f"Going on with the built-in adversary alone: {error}")
            return
        if answer.model:
            self._warn_if_proposer(answer.model)
        self._record(f"{name} ({answer.model})" if answer.model else name, answer.verdict[OBJECTIONS.name])

    def _warn_if_proposer(self, name: str) -> None:
        asked = [
            each.data["model"] for each in self._journal.ledger.records("asked") if each.data["role"] != "adversary"
        ]
        proposers = [*asked, *(each.name for role, each in self.desk.models.items() if role == "reflector")]
        if name.casefold().rpartition("/")[2] in {each.casefold().rpartition("/")[2] for each in proposers}:
            self._warn(f"The adversary is the proposer's own model ({name}), so it shares its blind spots.")

    def _cited(self, finding: Finding) -> list[ProbeRecord]:
        """The probe that settled it, and the latest."""
        ids = [each.id for each in [settled_by(self._report, finding)] if each] + finding.probes[-1:]
        return [self._report.probes[id] for id in dict.fromkeys(ids)]

    def _describe(self, findings: Sequence[Finding]) -> str:
        lines = [OF_DESIGNS] if any(each.kind == "other" for each in findings) else []
        for finding in findings:
            can_vary = []
            for dimension in variations.DIMENSIONS:
                with contextlib.suppress(Rejected):
                    self._vet(finding, {"vary": dimension})
                    can_vary.append(dimension)
            probes = [
                {"probe": each.id, "template": each.template, "readings": len(each.readings), "calls": _calls(each)}
                for each in self._cited(finding)
            ]
            said = {"finding": finding.id, "kind": finding.kind, "operation": finding.operation}
            said |= {"docs": claim_of(self._report, finding).plain(), "seen": finding.observed}
            lines.append(json.dumps(said | {"parameter": finding.parameter, "probes": probes, "can_vary": can_vary}))
        return "\n".join(lines)

    def _vet(self, finding: Finding, attack: Json) -> None:
        belief = behind(finding, self._beliefs)[0]
        variations.attack(self._docs, belief, self._journal.by_check[belief.check][-1].check, attack)

    def _record(self, by: str, entries: list[Json]) -> None:
        for entry in entries:
            try:
                OBJECTIONS.check(entry)
                if (finding := self._findings.get(entry["finding"].strip().upper())) is None:
                    raise Rejected(f"{shorten(entry['finding'], 20)!r} is not a finding under attack")
            except Rejected as reason:
                self.desk.warn(f"An objection was dropped: {reason}.")
                continue
            text, attack, refused = shorten(plain(self._mask(entry["objection"])), _WORDS), entry["attack"], None
            try:
                self._vet(finding, attack)
            except Rejected as reason:
                attack, refused = None, str(reason)
            false = list(dict.fromkeys(false_facts(self._report, finding, text, entry["cites"])))
            data = {"finding": finding.id, "by": by, "text": text, "false": false, "attack": attack, "refused": refused}
            if data not in [each.data for each in Standing(self._journal).objections[finding.id]]:
                self._journal.ledger.append("objection", data)
            self.heard += [] if data in self.heard else [data]


def _narrow(findings: Sequence[Finding]) -> dict[str, Json]:
    return {"finding": {"enum": [each.id for each in findings]}}


def false_facts(report: Report, finding: Finding, text: str, cites: Sequence[Json]) -> Iterator[str]:
    """Each thing that an objection says of the evidence, in its citations or its words, that the ledger contradicts."""
    claims = [*cites, *({"probe": id} for id in re.findall(r"(?i)probe-\d+", text))]
    templates = {report.probes[id].template for id in finding.probes}
    for subject, template in _CALLED.findall(text):
        template = template.lower().replace(" ", "_")
        if subject[-1].isdigit():
            claims.append({"probe": subject, "template": template})
        elif template not in templates:
            yield f"the evidence is {' and '.join(sorted(templates))}, not {template}"
    for claim in claims:
        number = re.fullmatch(r"(?i)(?:probes/)?(?:probe-?)?(\d{1,9})(?:\.json)?", claim["probe"].strip())
        probe = report.probes.get(f"probe-{int(number[1]):03}") if number else None
        if probe is None:
            yield f"there is no probe {shorten(plain(claim['probe']), 30)}"
            continue
        if probe.id not in finding.probes:
            yield f"{probe.id} is not evidence for {finding.id}"
        if (template := claim.get("template", probe.template).strip().lower()) != probe.template:
            yield f"{probe.id} is {probe.template}, not {shorten(plain(template), 30)}"
        if claim.get("readings", len(probe.readings)) != len(probe.readings):
            yield f"{probe.id} has {len(probe.readings)} readings, not {claim['readings']}"
        # The calls of one reading are as fair a count as those of them all.
        if claim.get("calls", _calls(probe)) not in (_calls(probe), *(len(each.exchanges) for each in probe.readings)):
            yield f"{probe.id} cites {_calls(probe)} calls, not {claim['calls']}"


def _calls(probe: ProbeRecord) -> int:
    return len({seq for reading in probe.readings for _, seq in reading.exchanges})
