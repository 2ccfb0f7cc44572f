"""What each kind of finding changes in a description."""

from __future__ import annotations

import re
from collections.abc import Callable

from skeptic.beliefs.report import Finding, Report
from skeptic.contract.dialects import is_number, modernise
from skeptic.contract.load.openapi import mapping
from skeptic.core.dotted import Json
from skeptic.kinds import kind_of, kinds
from skeptic.kinds.kind import Correction
from skeptic.publish.rewriting import Change, Node, Rewriter, without
from skeptic.publish.text import code, sentence

KNOWN = "x-skeptic-known"
SILENT_LIMITS = {name: kind.limit for name, kind in kinds().items() if kind.limit}

_BEYOND = {
    "maximum": "A larger value is clamped to {}.",
    "maxLength": "A longer value is truncated to {}.",
    "maxItems": "A longer list is truncated to {} entries.",
}
_EXCLUSIVE = {"maximum": "exclusiveMaximum", "minimum": "exclusiveMinimum"}
_RULES = {*_EXCLUSIVE, *_EXCLUSIVE.values(), "maxLength", "minLength", "maxItems", "minItems", "multipleOf"}
_RULES |= {"enum", "pattern", "format", "uniqueItems"}


def correct(document: Node, report: Report, finding: Finding) -> Node:
    """The description with one finding corrected."""
    if finding.operation == "*":
        info = mapping(document.get("info"))
        document = document | {"info": _noted(_reworded(info, finding), finding)}
        for key in report.contract.operations:
            rewriter = Rewriter(document, key)
            rewriter.operation = _marked(_reworded(rewriter.operation, finding), finding)
            document = rewriter.finish()
        return document
    rewriter = Rewriter(document, finding.operation)
    change = kind_of(finding.kind).correction
    if change == "remove operation":
        return rewriter.finish(remove=True)
    correction = _Correction(rewriter, report, finding)
    correction.reword()
    _KEYWORDS.get(change, lambda _: None)(correction)
    rewriter.operation = _marked(_noted(rewriter.operation, finding), finding)
    return rewriter.finish()


class _Correction:
    def __init__(self, rewriter: Rewriter, report: Report, finding: Finding) -> None:
        self.rewriter, self.report, self.finding = rewriter, report, finding
        self.name = (finding.parameter or "").replace("[]", "")
        self.location: str | None = finding.detail.get("location")
        operation = report.contract.operations.get(finding.operation)
        self.body = operation.body.schema if operation and operation.body else None
        if kind_of(finding.kind).parameter_is == "stored field" and self.body and self.body.at(self.name):
            self.location = "body"  # even when a path parameter has its name
        self.rules: Node = mapping(finding.detail.get("rules"))

    def reword(self) -> None:
        """The false sentence goes wherever this operation shows it. The API's own description is shared, and stays."""

        def change(node: Node) -> Node:
            return _reworded(node, self.finding)

        rewriter = self.rewriter
        rewriter.operation = change(rewriter.operation)
        rewriter.change_responses(lambda _, response: change(response))
        if self.name:
            self._input(change, itself=True)
            self._output(self.name, change)

    def limit(self) -> None:
        keyword, value = SILENT_LIMITS[self.finding.kind], self.finding.value
        if not self.name or not is_number(value):
            return
        stated: set[Json] = set()

        def noticed(node: Node) -> Node:
            stated.add(node.get(keyword))
            lower = keyword == "maximum" and is_number(node.get("default")) and node["default"] > value
            return node | {"default": value} if lower else node

        self._input(noticed)
        self._input(lambda node: _without_numbers(node, stated - {value, None}, self.finding), itself=True)
        self._demand({keyword: value})

        # A bare keyword would promise that more is refused, which is just what the server does not do.
        def told(node: Node) -> Node:
            words = f"{node.get('description', '')} {_BEYOND[keyword].format(value)}"
            return node | {"description": words.lstrip()}

        if parameter := self.rewriter.parameter(self.name, self.location):
            self.rewriter.set_parameter(told(parameter))
        else:
            self._input(told, parts=False)

    def default(self) -> None:
        actual = self.finding.detail.get("actual")
        self._input(lambda node: without(node, "default"))
        if actual is not None:
            self._input(lambda node: _sound(node | {"default": actual}), parts=False)

    def unenforced(self) -> None:
        # The type stays: a description without one is of no use to a client, and Swagger 2 demands it.
        gone = [name for name in self.rules if name not in ("required", "type")]
        gone += [other for pair in _EXCLUSIVE.items() for name, other in (pair, pair[::-1]) if name in gone]
        self._input(lambda node: without(node, *gone))
        if self.rules.get("required"):
            self._require(False)

    def undocumented(self) -> None:
        if self.rules.get("required"):
            self._require(True)
        self._demand({name: value for name, value in self.rules.items() if name in _RULES})

    def ignored(self) -> None:
        parameter = self.rewriter.parameter(self.name, self.location)
        if parameter and not parameter.get("required"):
            self.rewriter.remove_parameter(parameter)

    def schema(self) -> None:
        detail = self.finding.detail
        field, found = str(detail.get("field") or self.name).replace("[]", ""), detail.get("found")
        if found == "missing":
            parent, _, name = field.rpartition(".")
            self._output(parent, self._rows_too(lambda node: _required(node, name, False)))
        elif found == "null":
            self._output(field, self._nullable)
        elif detail.get("keyword") in ("enum", "format"):
            self._output(field, self._rows_too(lambda node: without(node, detail["keyword"])))
        elif found in ("string", "integer", "number", "boolean", "array", "object"):
            self._output(field, lambda node: self._widened(node, found))

    def status(self) -> None:
        documented, actual = (str(self.finding.detail.get(name)) for name in ("documented", "actual"))
        responses = mapping(self.rewriter.operation.get("responses"))
        if not re.fullmatch(r"[1-5]\d\d", actual) or actual in responses:
            return
        added = {"description": sentence(self.finding.observed)}
        if documented in responses and documented[0] == actual[0] == "2":  # the same reply under another number
            added, responses = responses[documented], without(responses, documented)
        self.rewriter.operation = self.rewriter.operation | {"responses": responses | {actual: added}}

    def _input(self, change: Change, *, parts: bool = True, itself: bool = False) -> None:
        """Change the schema of the parameter or body field; with `itself`, a parameter's own node as well."""
        rewriter = self.rewriter
        outer, _, member = self.name.removesuffix("]").partition("[")
        if itself and (parameter := rewriter.parameter(self.name, self.location)):
            rewriter.set_parameter(change(parameter))
        if parameter := rewriter.parameter(self.name, self.location):
            rewriter.change_parameter_schema(parameter, rewriter.at("", change, parts=parts))
        elif member and (holder := rewriter.parameter(outer, "query")):
            rewriter.change_parameter_schema(holder, rewriter.at(member, change, parts=parts))
        else:
            rewriter.change_body(rewriter.at(self._in_body(), change, parts=parts))

    def _in_body(self) -> str:
        """A field may be named with or without the wrapper that its row is sent in."""
        resource = self.report.model.resource_of(self.finding.operation)
        if not (resource and resource.wrapper and self.body) or self.body.at(self.name):
            return self.name
        return f"{resource.wrapper}.{self.name.removeprefix(resource.wrapper + '.')}".rstrip(".")

    def _output(self, field: str, change: Change) -> None:
        """Change a field of the row in a reply, or failing that a field of the reply itself."""
        key, rewriter = self.finding.operation, self.rewriter
        listing, resource = self.report.model.listings.get(key), self.report.model.resource_of(key)
        row = listing.rows if listing else resource.envelope if resource else ""
        before = rewriter.operation
        for path in dict.fromkeys((f"{row}.{field}".strip("."), field)):
            if rewriter.operation == before:
                rewriter.change_results(rewriter.at(path, change))

    def _rows_too(self, change: Change) -> Change:
        def both(node: Node) -> Node:
            items = {"items": self.rewriter.at("", change)(node["items"])} if "items" in node else {}
            return change(node | items)

        return both

    def _demand(self, rules: Node) -> None:
        """Each rule replaces the one that is stated, in whichever part that is, or else is added."""
        for keyword, value in rules.items():
            pair = next((pair for pair in _EXCLUSIVE.items() if keyword in pair), (keyword,))
            new = {keyword: value}
            if keyword in _EXCLUSIVE.values() and not self.rewriter.modern:
                new = {pair[0]: value, keyword: True}
            stated: list[Node] = []

            def replaced(node: Node, pair: tuple[str, ...] = pair, new: Node = new, hits: list[Node] = stated) -> Node:
                if node.keys().isdisjoint(pair):
                    return node
                hits.append(node)
                return _sound(without(node, *(name for name in pair if name not in new)) | new)

            self._input(replaced)
            if not stated:
                self._input(lambda node, new=new: _sound(node | new), parts=False)  # type: ignore[misc]

    def _require(self, required: bool) -> None:
        rewriter = self.rewriter
        parameter = rewriter.parameter(self.name, self.location)
        if not self.name:
            return
        if parameter is None and required and self.location in ("query", "header"):
            text = {"type": "string"}
            parameter = {"name": self.name, "in": self.location} | (
                text if rewriter.version == "2.0" else {"schema": text}
            )
        if parameter is None:
            parent, _, name = self._in_body().rpartition(".")
            rewriter.change_body(rewriter.at(parent, lambda node: _required(node, name, required), parts=not required))
        elif parameter.get("in") != "path":
            rewriter.set_parameter(parameter | {"required": required})

    def _nullable(self, node: Node) -> Node:
        if isinstance(node.get("enum"), list) and None not in node["enum"]:
            node = node | {"enum": [*node["enum"], None]}
        if not self.rewriter.modern:
            return node | {"x-nullable" if self.rewriter.version == "2.0" else "nullable": True}
        return self._widened(node, "null")

    def _widened(self, node: Node, found: str) -> Node:
        declared = node.get("type")
        types = declared if isinstance(declared, list) else [declared]
        if declared is None or found in types or declared == "null":
            return node
        if declared == "array" and found != "null" and self.finding.detail.get("expected") != "array":
            return node | {
                "items": self.rewriter.at("", lambda item: self._widened(item, found))(node.get("items", {}))
            }
        node = node if found == "null" else without(node, "enum", "const")
        if self.rewriter.modern:
            return node | {"type": [*types, found]}
        if self.rewriter.version == "2.0":  # which has no unions
            return without(node, "type", "format")
        notes = {name: node[name] for name in ("title", "description", "readOnly") if name in node}
        other: Node = {"type": found} | ({"items": {}} if found == "array" else {})
        return notes | {"anyOf": [without(node, *notes), other]}


_KEYWORDS: dict[Correction | None, Callable[[_Correction], None]] = {
    "state limit": _Correction.limit,
    "state default": _Correction.default,
    "drop rules": _Correction.unenforced,
    "add rules": _Correction.undocumented,
    "remove parameter": _Correction.ignored,
    "widen reply": _Correction.schema,
    "add status": _Correction.status,
}


def _required(node: Node, name: str, required: bool) -> Node:
    listed = node["required"] if isinstance(node.get("required"), list) else []
    if (name in listed) == required:
        return node
    if required:  # validators want a required member to be declared
        properties = mapping(node.get("properties"))
        return node | {"properties": properties | {name: properties.get(name, {})}, "required": [*listed, name]}
    kept = [each for each in listed if each != name]
    return node | {"required": kept} if kept else without(node, "required")


def _sound(node: Node) -> Node:
    """Without a default that its own schema forbids, which would make the description invalid."""
    import jsonschema_rs

    if node.get("default") is None:
        return node
    rules = {name: value for name, value in modernise(node)[0].items() if name in _RULES | {"type"}}
    try:
        valid = jsonschema_rs.validator_for(rules, offline=True).is_valid(node["default"])
    except ValueError:  # rules that the validator cannot read
        return node
    return node if valid else without(node, "default")


def _reworded(node: Node, finding: Finding) -> Node:
    """With the false sentence replaced by what was seen. Its line breaks may have been lost in quoting."""
    if not finding.quote.strip():
        return node
    false = re.compile(r"\s+".join(map(re.escape, finding.quote.strip().rstrip(".").split())) + r"(?!\w)\.?")
    texts = {name: node[name] for name in ("summary", "description") if isinstance(node.get(name), str)}
    return node | {name: false.sub(lambda _: sentence(finding.observed), text) for name, text in texts.items()}


def _without_numbers(node: Node, numbers: set[Json], finding: Finding) -> Node:
    """Prose often repeats a keyword's number. A sentence that repeats a false one is replaced too."""
    spellings = [re.escape(form) for number in numbers for form in (str(number), f"{number:,}")]
    text = node.get("description")
    if not spellings or not isinstance(text, str):
        return node
    seen = sentence(finding.observed)
    false = re.compile(rf"(?<![\d.,])(?:{'|'.join(spellings)})(?![.,]?\d)")
    sentences = re.split(r"((?<=[.!?])\s+|\n+)", text.replace(seen, ""))
    kept = "".join(each for each in sentences if not false.search(each)).strip()
    return node if not any(map(false.search, sentences)) else node | {"description": f"{kept} {seen}".strip()}


def _noted(node: Node, finding: Finding) -> Node:
    text = node["description"] if isinstance(node.get("description"), str) else ""
    seen = sentence(finding.observed)
    about = f" for {code(finding.parameter)}" if finding.parameter else ""
    label = f"Correction{about}{' (contested)' if finding.status == 'contested' else ''}:"
    note = " ".join(filter(None, (label, "" if seen in text else seen, sentence(finding.advice))))
    return node | {"description": f"{text.rstrip()}\n\n{note}".lstrip()}


def _marked(operation: Node, finding: Finding) -> Node:
    known = operation[KNOWN] if isinstance(operation.get(KNOWN), list) else []
    mark = {"kind": finding.kind, "parameter": finding.parameter, "value": finding.value}
    # An earlier mark of the same thing is out of date: the finding would not have been made otherwise.
    others = [each for each in known if without(mapping(each), "value") != without(mark, "value")]
    return operation | {KNOWN: [*others, mark]}
