"""The evidence for one finding or probe: for a terminal, and as a report for the vendor."""

from __future__ import annotations

import re
from collections import Counter
from difflib import get_close_matches

from skeptic.beliefs.report import Finding, ProbeRecord, Reading, Report, Rival
from skeptic.core.errors import InputError
from skeptic.ledger.store import Ledger
from skeptic.publish.causes import probes_of, settled_by
from skeptic.publish.claims import claim_of
from skeptic.publish.evidence import answer, digests, telling
from skeptic.publish.guards import guard_name
from skeptic.publish.manual import subject
from skeptic.publish.rivals import spelt, why_ruled_out
from skeptic.publish.script.assembly import script
from skeptic.publish.script.writer import Unscriptable
from skeptic.publish.text import code, plain, quote, sentence, shorten

_RECENT = 4  # a belief checked daily has hundreds of probes


def show(report: Report, ledger: Ledger, id: str) -> str:
    """Plain text with no control character but the newline. Print it with markup off."""
    found = _find(report, id)
    if isinstance(found, ProbeRecord):
        citing = [f"{each.id} ({each.status})" for each in report.findings if found.id in each.probes]
        lines = [*_probe(found), *([f"  Cited by {', '.join(citing)}"] if citing else []), ""]
        return "\n".join(lines + _reproduction(report, ledger, found)).rstrip()
    lines = [*_finding(report, found), ""]
    probes, settling = probes_of(report, found), settled_by(report, found)
    shown = [probe for probe in probes if probe is settling or probe in probes[:1] + probes[-_RECENT:]]
    for probe in shown:
        lines += [*_probe(probe), ""]
    if len(shown) < len(probes):
        lines += [f"{len(probes) - len(shown)} more probes are listed in findings.json.", ""]
    if settling and found.published and any(each.method != "TOOL" for each in report.contract.operations.values()):
        lines += [
            f"Rows named below are gone. `skeptic show {found.id} --script` prints a script that makes its own.",
            "",
        ]
    return "\n".join(lines + (_reproduction(report, ledger, settling) if settling else [])).rstrip()


def bug_report(report: Report, ledger: Ledger, id: str) -> str:
    """Markdown that the vendor can act on without Skeptic. A probe's id stands for the finding that cites it."""
    finding = _reportable(report, _find(report, id))
    where = "every operation" if finding.operation == "*" else code(finding.operation)
    version = f", version {code(report.contract.version)}" if report.contract.version else ""
    claim = claim_of(report, finding)
    lines = [f"# {subject(finding)} on {where}", "", f"In {code(report.contract.title)}{version}.", ""]
    lines += ["## Expected", "", "From the docs: " * bool(claim.source or claim.quote) + claim.markdown(400), ""]
    if not claim.assumed:
        lines += [f"We took that to mean: {sentence(finding.claim)}", ""]
    lines += ["## Actual", "", f"Seen: {sentence(finding.observed)}", ""]
    settling = settled_by(report, finding)
    # Indented code, which nothing inside it can close.
    try:
        steps = [f"    {line}".rstrip() for line in script(report, ledger, finding).splitlines()]
        how = "Save this as `reproduce.py`, and run it with your credentials. It makes its own rows, and deletes them."
    except Unscriptable as why:
        steps = [f"  {line}" for line in (_reproduction(report, ledger, settling) if settling else [])[1:]]
        how = (
            f"There is no script, since {why}. These are the calls as they were made. Add your own credentials and "
            "ids. `HIDDEN` is a cursor, or a value of a row."
        )
    reproduction = ["## To reproduce", "", how, "", *steps, ""] if steps else []
    lines += ["## Evidence", "", *_evidence(report, finding), "", "## Suggested fix", ""]
    lines.append(
        "Make the service do what the docs say, or correct the docs."
        if finding.basis == "contradiction"
        else "The docs are silent on this, so a caller cannot allow for it. Document it, or change it."
    )
    return "\n".join([*lines, "", f"Until then, for callers: {sentence(finding.advice)}", "", *reproduction])


def reproducer(report: Report, ledger: Ledger, id: str) -> str:
    """A Python file that shows the fault without Skeptic."""
    finding = _reportable(report, _find(report, id))
    try:
        return script(report, ledger, finding)
    except Unscriptable as why:
        raise InputError(
            f"There is no script for {finding.id}, since {why}. `skeptic show {finding.id}` prints the recorded calls."
        ) from None


def _find(report: Report, id: str) -> Finding | ProbeRecord:
    everything: list[Finding | ProbeRecord] = [*report.findings, *report.dismissed, *report.probes.values()]
    known = {_key(each.id): each for each in everything}
    if _key(id) in known:
        return known[_key(id)]
    near = get_close_matches(_key(id), known, n=3, cutoff=0.4) or list(known)[:3]
    hint = f"Nearest: {', '.join(known[key].id for key in near)}." if near else "There are none until `skeptic run`."
    raise InputError(f"No finding or probe has the id {shorten(plain(id), 40)!r}. {hint}")


def _key(id: str) -> str:
    """Probe-4 and probe-004 are the same."""
    return re.sub(r"[-_\s]+|(?<!\d)0+(?=\d)", "", id[:40].casefold())


def _reportable(report: Report, found: Finding | ProbeRecord) -> Finding:
    if isinstance(found, Finding):
        if found.known:
            raise InputError(f"{found.id} is dismissed. Remove its [[known]] entry, and run `skeptic export`.")
        if not found.published:
            raise InputError(
                f"{found.id} has the status {found.status}, and only a confirmed or contested finding can be "
                f"reported. `skeptic show {found.id}` prints its evidence."
            )
        return found
    for finding in report.findings:
        if finding.published and found.id in finding.probes:
            return finding
    raise InputError(f"No published finding cites {found.id}. Give a finding's id; `skeptic status` lists them.")


def _evidence(report: Report, finding: Finding) -> list[str]:
    probes = [probe for probe in probes_of(report, finding) if not (probe.invalidated or probe.varied)]
    readings = [reading for probe in probes for reading in probe.readings]
    outcomes = Counter(reading.outcome for reading in readings)
    lines = [
        f"- Seen in {outcomes['differs']} of {outcomes['differs'] + outcomes['holds']} tries, with one credential."
    ]
    if finding.share:
        lines.append(f"- {finding.share:.1%} of the valid calls of that run got this answer.")
    winners = {reading.winner for reading in readings}
    excluded = {
        rival.name: f"- Ruled out: {sentence(rival.says).rstrip('.')}. {sentence(why[0].upper() + why[1:])}."
        for probe in probes
        for rival in probe.rivals
        if rival.name not in ("docs", *winners) and not rival.name.startswith("reflector")  # a model's words
        if (why := why_ruled_out(rival, [each for each in probe.readings if each.outcome == "differs"]))
    }
    lines += excluded.values()
    if finding.status == "contested":
        lines += [f"- Unanswered objection: {quote(text, 400)}" for text in finding.objections]
    return lines


def _finding(report: Report, finding: Finding) -> list[str]:
    claim, excuse = claim_of(report, finding), finding.excuse if finding.status == "doubtful" else None
    facts = [
        ("Status", f"{finding.status}, p(docs correct) {finding.p_docs_correct:.2f}, basis: {finding.basis}"),
        ("Docs", claim.plain()),
        ("Read as", "" if claim.assumed else finding.claim),
        ("Really", finding.observed),
        ("Doubt", f"The docs may describe this: “{shorten(excuse.quote, 400)}” (at {excuse.source})" if excuse else ""),
        ("Why", excuse.rule if excuse else ""),
        ("Do", finding.advice),
        ("Known", finding.known or ""),
        ("Guard", guard_name(finding) if finding.published else ""),
        ("Cause", f"explained by {finding.charged_to}" if finding.charged_to else ""),
        *(("Objection", f"“{text}”") for text in finding.objections),
    ]
    title = plain(f"{finding.id}: {finding.kind} on {finding.operation} {finding.parameter or ''}")
    return [title, *(f"  {name:<10}{plain(text)}" for name, text in facts if text)]


def _probe(probe: ProbeRecord) -> list[str]:
    lines = [plain(f"{probe.id}: {probe.template} during {probe.step}, on {probe.operation} {probe.parameter or ''}")]
    if probe.varied:
        lines.append(f"  An attack: {plain(probe.varied)}")
    if probe.invalidated:
        lines.append(f"  Invalidated: {plain(probe.invalidated)}")
    lines.append("  Rivals, recorded before the first call")
    for rival in probe.rivals:
        lines += _rival(rival, probe.readings)
    lines.append("  Readings" if probe.readings else "  No readings")
    for number, reading in enumerate(probe.readings, 1):
        winner = f", for {plain(reading.winner)}" if reading.winner else ""
        lines.append(f"    {number}. {reading.outcome}{winner}: {plain(reading.summary)}")
        if reading.observed and (number == 1 or reading.observed != probe.readings[number - 2].observed):
            seen = (f"{name.replace('_', ' ')}: {spelt(value)}" for name, value in reading.observed.items())
            lines.append(f"       observed: {plain('; '.join(seen))}")
    return lines


def _rival(rival: Rival, readings: list[Reading]) -> list[str]:
    name = "docs, in Skeptic's words" if rival.name == "docs" else plain(rival.name)
    lines = [f"    {name}: {plain(rival.says)}", f"      predicts: {plain(rival.predicts)}"]
    why = why_ruled_out(rival, readings)
    return lines + ([f"      ruled out: {plain(why)}"] if why else [])


def _reproduction(report: Report, ledger: Ledger, probe: ProbeRecord) -> list[str]:
    reading = telling(probe)
    shown = digests(report, ledger, reading) if reading else []
    if not reading or not shown:
        return []
    lines = [f"To reproduce {probe.id}, with your own credentials"]
    told = ""
    for digest in shown:
        fields = f"; fields: {', '.join(digest['fields'])}" if digest["fields"] else ""
        fields, told = "" if fields == told else fields, fields or told
        when = f" at {digest['after']:g} s" if probe.template == "timing" else ""
        lines += [f"  # {digest['label']}{when}: {answer(digest)}{fields}", f"  {digest['request']}"]
    total = len({seq for _, seq in reading.exchanges})
    return lines + ([f"  # {total - len(shown)} more calls like these are left out"] if total > len(shown) else [])
