"""What only someone who knows the API can say, ranked by the promises that each answer would put to the test."""

from __future__ import annotations

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from skeptic.beliefs.report import Finding, PromiseResult, Report
from skeptic.contract.docs import Docs
from skeptic.contract.model.forms import Field
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.secrets import is_secret_name
from skeptic.publish.text import plain, shorten
from skeptic.rig.answers import MARK

Type = Literal["sentence", "read", "allow", "value", "body", "key", "id"]

_WORDS = 400  # characters quoted from the docs
_VALUE = re.compile(r"no value is known for `([^`]+)`")
_UNMADE = re.compile(r"no row of (\S+) could be made")
_TENTATIVE = re.compile(r"the value of `([^`]+)` is tentative")
_TABLE = re.compile(r"\[resources\.(.+?)(\.body)?\](?= in |$|[ ;,.])")
_WITHHELD = re.compile(r"(?:^|: )((?:[A-Z]+ /)?\S*) is withheld \(")


@dataclass(frozen=True)
class Topic:
    """What one answer settles."""

    type: Type
    name: str  # of the operation, parameter or resource; for a sentence, the kind of finding
    widens: bool = False  # the answer lifts a rule of safety
    about: tuple[str | None, ...] = ()  # for a sentence: the operation, the parameter and its words


@dataclass
class Question:
    topic: Topic
    operation: str
    parameter: str | None
    text: str
    promises: list[PromiseResult]
    context: dict[str, Json] = field(default_factory=dict)  # what helps to answer; the docs' words are untrusted

    @property
    def id(self) -> str:
        """From its topic alone, so that it is the same in every run and directory."""
        topic = self.topic
        digest = hashlib.sha256(json.dumps([topic.name, topic.widens, topic.about]).encode()).hexdigest()
        return f"{topic.type}-{digest[:6]}"

    @property
    def unlocks(self) -> int:
        return max(len(self.promises), 1)


def questions(report: Report, docs: Docs, unused: Mapping[tuple[str, str], str] | None = None) -> list[Question]:
    """`unused` says, by resource and field, why an answer was given up."""
    untested = [each for each in report.promises if each.verdict == "untested"]
    topics = [(each, _topic(each, docs)) for each in untested if each.operation in docs.operations]
    # A resource of which no row can be made lacks an id and rows to list too. One answer mends all three.
    unmade = {
        topic.name: topic
        for each, topic in topics
        if topic and topic.type == "body" and "could be made" in (each.reason or "")
    }
    locked: dict[Topic, list[PromiseResult]] = defaultdict(list)
    for promise, topic in topics:
        topic = next((unmade[name] for name in _lacking(promise, docs) if name in unmade), topic)
        if topic and _may_unlock(topic, promise, docs):
            locked[topic].append(promise)
    asked = [_question(topic, promises, docs) for topic, promises in locked.items()]
    for each in (each for each in asked if each.topic.type == "body"):
        each.context["unused"] = {path: why for (name, path), why in (unused or {}).items() if name == each.topic.name}
    asked += [
        _of_sentence(each, untested)
        for each in report.findings
        if each.status == "doubtful" and each.excuse
        # A finding stays doubtful until it is read again, which no second ruling would bring about.
        if not docs.settings.ruling(each.kind, each.operation, each.parameter, each.excuse.quote)
    ]
    return sorted(asked, key=lambda each: (-each.unlocks, each.id))


def _may_unlock(topic: Topic, promise: PromiseResult, docs: Docs) -> bool:
    """Where rows can be made, a body helps only with a field that has no good value yet, and that it may name."""
    if topic.type == "value" and not topic.widens:  # a tentative id is never sent as a reference
        return topic.name not in docs.form(promise.operation) or not docs.form(promise.operation)[topic.name].reference
    if topic.type != "body":
        return True
    name, reason = promise.parameter, promise.reason or ""
    if name and is_secret_name(dotted.last(name)):
        return False
    is_of_a_field = "no accepted value" in reason or "call was refused" in reason
    return not is_of_a_field or "could be made" in reason or name in docs.form(promise.operation)


def _lacking(promise: PromiseResult, docs: Docs) -> list[str]:
    """The resources for want of whose rows it may be untested, outermost first."""
    reason, resource = promise.reason or "", docs.resource_of(promise.operation)
    if found := _VALUE.search(reason):
        name = docs.model.bindings.get(promise.operation, {}).get(found[1], ("", 0))[0]
        resource = docs.model.resources.get(name)
    elif "rows can be listed" not in reason and "would write under a row" not in reason:
        return []
    return [*resource.parents, resource.name] if resource else []


def _topic(promise: PromiseResult, docs: Docs) -> Topic | None:
    """The setting that the promise's reason calls for."""
    reason, key = promise.reason or "", promise.operation
    if found := _WITHHELD.search(reason):
        return _of_withheld(found[1], docs)
    if found := _TENTATIVE.search(reason):
        return Topic("value", found[1], widens=True)
    if found := _VALUE.search(reason):
        unmade = docs.model.resources.get(made[1]) if (made := _UNMADE.search(reason)) else None
        if unmade and unmade.create and _free_ids(docs, unmade.create, found[1]):
            return Topic("body", unmade.name)
        return None if is_secret_name(found[1]) else Topic("value", found[1])
    if "would write under a row" in reason:
        own = docs.resource_of(key)
        bound = docs.model.bindings.get(own.create or key, {}) if own else {}
        parents = [name for name, (owner, _) in bound.items() if own and owner != own.name]
        return Topic("value", parents[-1], widens=True) if parents else None
    if "`id` under [listings]" in reason and key in docs.model.listings:
        return Topic("id", key)
    table, resource = _TABLE.search(reason), docs.resource_of(key)
    resource = docs.model.resources.get(table[1].strip('"'), resource) if table else resource
    if resource and resource.create and table and table[2]:
        # "Would be used" follows an objection on grounds of safety, which only the user can overrule.
        return Topic("body", resource.name, widens="would be used" in reason)
    if resource and table and "`key` under" in reason:
        return Topic("key", resource.name, widens=docs.settings.is_tentative("resources", resource.name, "key"))
    return None


def _free_ids(docs: Docs, create: str, lacked: str) -> list[str]:
    """The fields of a body that lack this id, where no operation makes the row that it would name."""
    owners = {bound[lacked][0] for bound in docs.model.bindings.values() if lacked in bound}
    return [
        path
        for path, each in docs.form(create).items()
        if each.reference and (each.reference in owners or path == lacked)
        if not docs.model.resources[each.reference].create
    ]


def _of_withheld(key: str, docs: Docs) -> Topic | None:
    reason = docs.withheld(key) if key in docs.operations else None
    if not reason:
        return None
    if docs.doubt(key) or docs.no_mark in reason:
        return Topic("read", key, widens=True)
    # Experiments write only to the rows of a resource, so allowing any other write would test nothing.
    return Topic("allow", key, widens=True) if docs.resource_of(key) else None


def _question(topic: Topic, promises: list[PromiseResult], docs: Docs) -> Question:
    name, operation, parameter = topic.name, promises[0].operation, None
    context: dict[str, Json] = {"reasons": list(dict.fromkeys(plain(each.reason) for each in promises))[:3]}
    if topic.type in ("read", "allow"):
        operation, context["words"] = name, _quoted(docs.operations[name].text)
        wanted = "Does it only read?" if topic.type == "read" else "May Skeptic call it, on rows of its own?"
        text = f"{name} is withheld: {(docs.withheld(name) or '').partition('; if it only reads')[0]}. {wanted}"
    elif topic.type == "value":
        takers = [key for key, each in docs.operations.items() if each.parameter(name)]
        operation, parameter = operation if operation in takers else next(iter(takers), operation), name
        if taken := docs.operations[operation].parameter(name):
            context |= {"words": _quoted(taken.description), "schema": taken.schema.type}
        text = f"Which `{name}` may Skeptic write under?" if topic.widens else f"What is a valid value of `{name}`?"
    elif topic.type == "body":
        operation = docs.model.resources[name].create or operation
        form = _form(docs, operation)
        unknown = (each.parameter for each in promises if "no accepted value" in (each.reason or ""))
        lacked = {found[1] for each in promises if (found := _VALUE.search(each.reason or ""))}
        lacked = {path for each in lacked for path in _free_ids(docs, operation, each)}
        context["unknown"] = sorted({each for each in (*unknown, *lacked) if each and each in form})
        context["fields"] = dict(_fields(docs, operation, context["unknown"]))
        named = ", ".join(f"`{each}`" for each in context["unknown"])
        wanted = "are safe to send to" if topic.widens else f"of {named} are valid for" if named else "are valid for"
        text = f"Which values {wanted} {operation}? Give only the fields that Skeptic gets wrong."
        text += f" Where any new text will do, write {MARK} in it." * (not topic.widens)
    else:
        schema = docs.row_schema(operation)
        context["fields"] = list(schema.properties) if schema else []
        text = (
            f"Which field of a row of {name} does its path take?"
            if topic.type == "key"
            else f"Which field tells the rows of {name} apart?"
        )
    return Question(topic, operation, parameter, plain(text), promises, context)


def _form(docs: Docs, create: str) -> dict[str, Field]:
    """With the fields that only an update takes, for which the same answer is used."""
    resource = docs.resource_of(create)
    updates = [each for each in resource.updates if each in docs.operations] if resource else []
    return {path: field for key in (*updates, create) for path, field in docs.form(key).items()}


def _fields(docs: Docs, operation: str, first: list[str]) -> Iterator[tuple[str, str]]:
    form = _form(docs, operation).values()
    for each in sorted(form, key=lambda each: (each.path not in first, not each.required))[:30]:
        schema = each.schema
        facts = [schema.type, "required" * each.required, schema.format, schema.pattern, schema.enum]
        facts += [each.reference and f"an id of {each.reference}", shorten(plain(schema.description), 120)]
        yield each.path, "; ".join(str(fact) for fact in facts if fact)


def _of_sentence(finding: Finding, untested: list[PromiseResult]) -> Question:
    assert finding.excuse
    sentence = finding.excuse.quote
    topic = Topic("sentence", finding.kind, about=(finding.operation, finding.parameter, sentence))
    where = finding.operation + (f", `{finding.parameter}`" if finding.parameter else "")
    claim = f"Skeptic expects: {finding.claim}"
    claim += f" It read that in: “{_quoted(finding.quote)}”" * bool(finding.quote)
    text = f"{where}. {claim} Seen: {finding.observed} If the docs promise no such thing, that is `misread`. "
    text += f"Else, does this sentence of theirs describe what was seen? “{_quoted(sentence)}”"
    context = {"finding": finding.id, "kind": finding.kind, "claim": finding.claim, "sentence": sentence}
    promises = [each for each in untested if awaits(each, finding)]
    return Question(topic, finding.operation, finding.parameter, plain(text), promises, context)


def awaits(promise: PromiseResult, finding: Finding) -> bool:
    """Whether the promise is untested because this finding is doubtful."""
    return promise.verdict == "untested" and re.search(rf"\bsee {finding.id}\b", promise.reason or "") is not None


def _quoted(words: str) -> str:
    return shorten(plain(words), _WORDS)
