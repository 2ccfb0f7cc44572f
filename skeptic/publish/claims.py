"""What the docs themselves say of a finding: a quotation or a schema keyword with its place, or else nothing."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass

from skeptic.beliefs.report import Finding, Report
from skeptic.contract import pointers
from skeptic.contract.operations import Operation
from skeptic.contract.promises import inputs
from skeptic.contract.settings.file import FILE_NAME
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import IMPLIED
from skeptic.publish import text

_SILENT = "The docs are silent on this."
_QUOTED = 400
_KEYWORDS = {
    *("maximum", "minimum", "exclusiveMaximum", "exclusiveMinimum", "maxLength", "minLength", "maxItems", "minItems"),
    *("default", "enum", "const", "pattern", "type", "format", "nullable", "required", "additionalProperties"),
}
# Some checks are named after what the docs leave out, and ledgers keep those words.
_ASSUMED = {
    "No lifetime is stated for a cursor.": "A cursor goes on working.",
    "No limit on its length is stated.": "A long value is accepted and kept whole.",
    "No maximum is stated.": "A large number is accepted.",
    "No minimum is stated.": "Zero is accepted.",
    "No practical maximum is stated.": "A page holds as many rows as are asked for.",
    "No rate limit is stated.": "Calls are not throttled.",
    "Nothing is said of unknown fields.": "A misspelt field is refused.",
    "Nothing is said of unknown names.": "A misspelt name is refused.",
}
_SAFE_HINTS = {"readOnlyHint": True, "destructiveHint": False}


@dataclass(frozen=True)
class Claim:
    said: str = ""  # Skeptic's words for a keyword, or for the lack of one
    quote: str = ""  # the docs' own words: untrusted
    source: str = ""
    assumed: str = ""  # what a caller would expect, where the docs do not state it

    def plain(self) -> str:
        return self._spelt(text.plain, lambda words: f"“{text.shorten(text.plain(words), _QUOTED)}”", text.plain)

    def markdown(self, limit: int = text.QUOTE_LIMIT) -> str:
        return self._spelt(
            lambda words: text.sentence(text.shorten(words, 600)),
            lambda words: text.quote(words, limit),
            lambda place: text.code(place, limit),
        )

    def _spelt(self, ours: Callable[[str], str], theirs: Callable[[str], str], place: Callable[[str], str]) -> str:
        parts = (
            self.said and ours(self.said),
            self.quote and theirs(self.quote),
            self.source and f"(at {place(self.source)})",
            self.assumed and f"A caller would assume: {ours(self.assumed)}",
        )
        return " ".join(filter(None, parts))


def claim_of(report: Report, finding: Finding) -> Claim:
    """`Finding.claim` is Skeptic's wording of a promise, so it is never passed off as the docs'."""
    if finding.basis == "omission":
        return Claim(_SILENT, assumed=_ASSUMED.get(finding.claim, finding.claim))
    source = finding.source if finding.source != IMPLIED and _is_of_its_check(report, finding) else ""
    if finding.quote:
        return Claim(quote=finding.quote, source=source)
    if source == FILE_NAME:
        return Claim(f"The settings promise this: {finding.claim}", source=source)
    document, operation = report.contract.document, report.contract.operations.get(finding.operation)
    stated = (_of_operation(operation, finding) if operation else None) or _keyword(document, source, finding)
    return stated or _declaration(document, source or _place(operation, finding), finding)


def _is_of_its_check(report: Report, finding: Finding) -> bool:
    """A check can show the breach of another promise than its own, and then its source says nothing of that."""
    probes = (report.probes[id] for id in finding.probes if id in report.probes)
    tested = {rival.says for probe in probes for rival in probe.rivals if rival.name == "docs"}
    return not tested or finding.claim in tested


def _of_operation(operation: Operation, finding: Finding) -> Claim | None:
    """What is declared of the replies, or by a tool's annotations."""
    detail, is_tool = finding.detail, operation.method == "TOOL"
    replies = pointers.join(operation.pointer, "outputSchema" if is_tool else "responses")
    if finding.kind == "schema_differs" and (keyword := detail.get("keyword")):
        field = ticked(finding.parameter) if finding.parameter else "the reply"
        said = f"gives {field} the {ticked(keyword)} {ticked(detail.get('expected'))}"
        said = {"required": f"lists {field} under `required`", "enum": f"gives {field} an `enum`"}.get(keyword, said)
        return Claim(f"The reply's schema {said}.", source=replies)
    statuses = [str(detail.get("documented"))]
    if finding.kind == "error_in_success":
        statuses = [status for status in operation.responses if status.startswith("4")]
    if not is_tool and (declared := [status for status in statuses if status in operation.responses]):
        return Claim(f"`responses` lists {', '.join(declared)}.", source=replies, assumed=finding.claim)
    hints = [name for name, value in _SAFE_HINTS.items() if operation.annotations.get(name) is value]
    if finding.kind == "annotation_false" and hints:
        return _stating(hints[0], _SAFE_HINTS[hints[0]], pointers.join(operation.pointer, "annotations", hints[0]))
    return None


def _keyword(document: Json, source: str, finding: Finding) -> Claim | None:
    """The source is the keyword itself, or the declaration that holds the one after which the check is named."""
    if not source.startswith("/"):
        return None
    for pointer in (source, pointers.join(source, finding.check.rpartition(" ")[2])):
        keyword, value = pointers.split(pointer)[-1], pointers.resolve(document, pointer)
        # A field that is merely named like a keyword holds a schema.
        if keyword in _KEYWORDS and value is not ABSENT and not isinstance(value, dict):
            return _stating(keyword, value, pointer)
    return None


def _stating(keyword: str, value: Json, pointer: str) -> Claim:
    spelt = text.shorten(json.dumps(value, ensure_ascii=False), text.NAME_LIMIT).replace("`", "'")
    return Claim(f"`{keyword}` is `{spelt}`.", source=pointer)


def _place(operation: Operation | None, finding: Finding) -> str:
    if operation is None or not finding.parameter:
        return ""
    declared = operation.parameter(finding.parameter) or inputs(operation).get(finding.parameter)
    return declared.pointer if declared else ""


def _declaration(document: Json, source: str, finding: Finding) -> Claim:
    """Something is declared, and the promise is what its being there leads a caller to expect."""
    node = pointers.resolve(document, source) if source.startswith("/") else None
    if not isinstance(node, dict):
        return Claim("No passage of the docs is on record for this.", assumed=finding.claim)
    for name in ("description", "summary"):
        if isinstance(words := node.get(name), str) and words.strip():
            return Claim(quote=words, source=pointers.join(source, name), assumed=finding.claim)
    return Claim("The docs declare it, and are silent on the rest.", source=source, assumed=finding.claim)
