"""The sentences of the docs that bear on one operation or field, each with its place and its source."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from skeptic.contract import pointers
from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.operations import Operation
from skeptic.contract.pages import page_parts
from skeptic.contract.schema import Schema
from skeptic.english.excuses.topic import Place, Sentence
from skeptic.english.text import sentences


def sentences_about(docs: Docs, key: str, names: Sequence[str], causes: Sequence[str] = ()) -> list[Sentence]:
    """What is said of these fields, their operation, the writes behind it, its resource and the API, nearest first."""
    keys = [key, *causes]
    operations = [docs.operations[key]] if key in docs.operations else []
    found = [each for operation in operations for name in names for each in _of_field(docs, operation, name)]
    found += [each for operation in operations for each in _of_operation(docs, operation, names)]
    for cause in (docs.operations[each] for each in causes if each in docs.operations):
        found += [replace(each, is_of_cause=True) for each in _of_operation(docs, cause, ()) if not each.owner]
    found += [each for operation in operations for each in _of_resource(docs, operation, keys)]
    found += _split(docs.contract.description, "overview", "/info/description")
    for text, source, heading, tied in page_parts(docs.contract):
        if not tied or set(tied) & set(keys):
            is_own = heading.strip("#`* \t") in names
            found += _split(text, "field" if is_own else "operation" if tied else "overview", source, heading=heading)
    order = ("field", "operation", "resource", "overview")
    return sorted(dict.fromkeys(found), key=lambda each: order.index(each.place))


def _split(
    text: str, place: Place, source: str, *, heading: str = "", status: str = "", owner: str = ""
) -> list[Sentence]:
    found, before = [], ""
    for sentence in sentences(text):
        if sentence.startswith("#"):
            heading, before = sentence, ""
        else:
            found.append(Sentence(sentence, place, source, before, heading, status, owner))
            before = sentence
    return found


def _described(schemas: Iterable[Schema | None], place: Place, owner: str = "") -> Iterator[Sentence]:
    for schema in schemas:
        if schema:
            yield from _split(schema.description, place, schema.source("description"), owner=owner)
            # Some generators put a field's words in its title. A shorter one is only its name.
            if isinstance(title := schema.get("title"), str) and len(title.split()) > 4:
                yield from _split(title, place, schema.source("title"), owner=owner)


def _siblings(docs: Docs, operation: Operation) -> list[Operation]:
    resource = docs.resource_of(operation.key)
    keys = dict.fromkeys([operation.key, *(resource.operations if resource else ())])
    return [docs.operations[key] for key in keys if key in docs.operations]


def _of_field(docs: Docs, operation: Operation, name: str) -> Iterator[Sentence]:
    """Where it is declared and, for a field of a row, wherever else that row is described."""
    headers = (reply.headers.get(name.lower()) for reply in operation.responses.values())
    if parameter := docs.input(operation.key, name) or operation.parameter(name) or next(filter(None, headers), None):
        yield from _split(parameter.description, "field", f"{parameter.pointer}/description")
        yield from _described((parameter.schema, parameter.schema.items), "field")
        return
    resource = docs.resource_of(operation.key)
    in_row = identity.row_field(name, resource) if resource else name
    in_body = f"{resource.wrapper}.{identity.own_name(name, resource)}".lstrip(".") if resource else name
    for each in _siblings(docs, operation):
        body, row = each.body and each.body.schema, docs.row_schema(each.key)
        places = [body and (body.at(name) or body.at(in_body)), row and row.at(in_row)]
        places += [each.result.at(name)] if each is operation and each.result else []
        yield from _described((part for schema in places if schema for part in (schema, schema.items)), "field")


def _of_operation(docs: Docs, operation: Operation, names: Sequence[str]) -> Iterator[Sentence]:
    yield from _own_words(operation, "operation")
    if operation.body:
        yield from _split(operation.body.description, "operation", f"{operation.body.pointer}/description")
    for status, reply in operation.responses.items():
        source = pointers.join(operation.pointer, "responses", status)
        yield from _split(reply.description, "operation", source, status=status)
    if operation.key in docs.model.listings and operation.result:
        yield from _described([operation.result], "operation")
        for name, member in operation.result.properties.items():
            yield from _described([member], "operation", name)
    for each in (*operation.parameters, *docs.inputs(operation.key)):
        if each.name not in names:
            text = each.description or each.schema.description
            yield from _split(text, "operation", f"{each.pointer}/description", owner=each.name)


def _own_words(operation: Operation, place: Place, owner: str = "") -> Iterator[Sentence]:
    yield from _split(operation.summary, place, f"{operation.pointer}/summary", owner=owner)
    yield from _split(operation.description, place, f"{operation.pointer}/description", owner=owner)


def _of_resource(docs: Docs, operation: Operation, keys: Sequence[str]) -> Iterator[Sentence]:
    yield from _split(operation.section, "resource", operation.pointer)
    siblings = _siblings(docs, operation)
    rows = [docs.row_schema(each.key) for each in siblings]
    yield from _described([*rows, operation.body.schema if operation.body else None], "resource")
    for each in siblings:
        if each.key not in keys:
            yield from _own_words(each, "resource", each.key)
    for name, field in (rows[0].properties if rows[0] else {}).items():
        yield from _described([field], "resource", name)
