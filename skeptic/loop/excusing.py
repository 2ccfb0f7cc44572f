"""The one step that sets a fault beside the docs' words.

A structured statement makes a fault documented. A sentence can only change its label, so a misreading loses nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from skeptic.contract.docs import Docs
from skeptic.contract.placed import sentences_about
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.english.excuses.clauses import after_turn
from skeptic.english.excuses.language import is_foreign
from skeptic.english.excuses.reading import Subject, may_describe
from skeptic.english.excuses.topic import Sentence
from skeptic.english.promises import prose
from skeptic.english.promises.clause import Where
from skeptic.english.text import sentences
from skeptic.experiments.checks import Check
from skeptic.kinds import kind_of
from skeptic.kinds.kind import Promises, Says
from skeptic.ledger.readings import Excuse, Fault


def excused(docs: Docs, check: Check, faults: Iterable[Fault]) -> list[Fault]:
    """Without those that are documented, and one for each subject: the first that no sentence may describe."""
    chosen: dict[object, Fault] = {}
    for fault in faults:
        earlier = chosen.get(fault.subject)
        if (earlier is None or earlier.excuse) and not _is_documented(docs, fault):
            excuse = next(_excuses(docs, check, fault), None)
            if not (earlier and excuse):
                chosen[fault.subject] = replace(fault, excuse=excuse)
    return list(chosen.values())


def _is_documented(docs: Docs, fault: Fault) -> bool:
    kind = kind_of(fault.kind)
    keys = docs.operations if fault.operation == "*" else [fault.operation]
    known = ((each.get("kind"), each.get("parameter")) for key in keys for each in docs.known(key))
    return (fault.kind, fault.parameter) in known or any(
        rule.fits(kind.case(fault), promise.value)
        for rule in kind.excuses
        if isinstance(rule, Promises) and (promise := docs.promise(fault.operation, fault.parameter, rule.type))
    )


def _excuses(docs: Docs, check: Check, fault: Fault) -> Iterator[Excuse]:
    kind = kind_of(fault.kind)
    key = check.operation if fault.operation == "*" else fault.operation
    for rule in kind.excuses:
        if not (isinstance(rule, Says) and rule.when(kind.case(fault))):
            continue
        if rule.breaking and check.promise not in rule.breaking:
            continue
        names = [*filter(None, [fault.parameter]), *_listed(fault, rule.fields)]
        causes = _listed(fault, rule.causes)
        subject = _subject(docs, key, names, fault, rule)
        for sentence in sentences_about(docs, key, names, causes):
            ruling = docs.settings.ruling(*fault.subject, sentence.text)
            if ruling and ruling["verdict"] == "not-an-excuse":
                continue
            stated = _stated(sentence, names)
            read = _readable(sentence, check, fault, is_promise=(check.promise, check.value) in stated)
            if read and (why := may_describe(read, rule.topic, subject, is_understood=bool(stated))):
                yield Excuse(sentence.text, sentence.place, sentence.source, why)


def _listed(fault: Fault, key: str) -> list[str]:
    found = fault.detail.get(key) or []
    return [found] if isinstance(found, str) else list(found)


def _stated(sentence: Sentence, names: list[str]) -> list[tuple[str, Json]]:
    """The promises in it, also those that only repeat the schema."""
    places: tuple[Where, ...] = ("field", "parameter") if sentence.place == "field" else ("operation",)
    name = names[0] if sentence.place == "field" else ""
    return [(each.type, each.value) for where in places for each in prose.read(sentence.text, where=where, name=name)]


def _readable(sentence: Sentence, check: Check, fault: Fault, *, is_promise: bool) -> Sentence | None:
    """The part that could excuse this fault: not the promise that it breaks, nor the meaning of another error."""
    if sentence.status and not sentence.status.startswith("2"):
        seen = [*fault.detail.get("statuses", ()), fault.detail.get("status"), fault.detail.get("actual")]
        if not any(sentence.status in (str(each), f"{str(each)[0]}XX") for each in seen):
            return replace(sentence, owner=sentence.status)
    if is_promise or (check.quote and sentence.text in check.quote):
        rest = after_turn(sentence.text)
        return replace(sentence, text=rest, before=sentence.text) if rest else None
    return sentence


def _subject(docs: Docs, key: str, names: list[str], fault: Fault, rule: Says[Any]) -> Subject:
    resource = docs.resource_of(key)
    nouns = _nouns([resource.name] if resource else [])
    inputs = [each.name for each in docs.inputs(key)] if key in docs.operations else []
    inputs += docs.form(key) if resource and key in docs.operations else []
    own = tuple(map(dotted.last, names))
    state = fault.detail.get("state") if rule.of_state else ""
    if not isinstance(state, str):  # a flag or a date, which is named after the state
        parts = [word for word in naming.words(fault.detail.get("field") or "") if word not in ("is", "at", "on")]
        state = parts[-1] if parts else ""
    value = fault.detail.get(rule.number, fault.value)
    overview = sentences(docs.contract.description)
    return Subject(
        names=own,
        nouns=nouns,
        other_names=frozenset(map(dotted.last, inputs)) - set(own),
        other_nouns=_nouns(docs.model.resources) - nouns if resource and fault.operation != "*" else frozenset(),
        state=state,
        value=value if type(value) in (int, float, str) else None,
        is_abroad=2 * sum(map(is_foreign, overview)) >= len(overview),
    )


def _nouns(resources: Iterable[str]) -> frozenset[str]:
    return frozenset(naming.singular(word) for name in resources for word in naming.words(name)[-1:])
