"""The part of a description that a judge needs, so that a proof does not carry the whole API."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict

from skeptic.contract import pointers
from skeptic.contract.docs import Docs, model_from_json, model_to_json
from skeptic.contract.load.bundle import references
from skeptic.contract.load.document import from_document
from skeptic.contract.load.openapi import METHODS, MORE_METHODS, mapping
from skeptic.contract.load.tools import from_tools, is_tool_list
from skeptic.contract.model.resource import Model
from skeptic.contract.operations import Promise
from skeptic.contract.promises import EVERY_OPERATION
from skeptic.contract.settings.file import Settings
from skeptic.core.dotted import ABSENT, Json

_KEPT = ("openapi", "swagger", "jsonSchemaDialect", "consumes", "produces", "security", "securityDefinitions")


def excerpt(docs: Docs, called: Iterable[str]) -> dict[str, Json]:
    """These operations and the others of their resources, since a judge reads all that is said of a field."""
    keys = {key for key in called if key in docs.contract.operations}
    resources = {each.name: each for key in sorted(keys) if (each := docs.resource_of(key))}
    keys |= {key for each in resources.values() for key in each.operations}
    model = Model(
        resources,
        {key: each for key, each in docs.model.listings.items() if key in keys},
        {key: each for key, each in docs.model.bindings.items() if key in keys},
    )
    document = docs.contract.document
    if is_tool_list(document):
        tools = [tool for tool in document["tools"] if isinstance(tool, dict) and tool.get("name") in keys]
        document = {"serverInfo": document.get("serverInfo"), "instructions": docs.contract.description, "tools": tools}
    else:
        document = _openapi(docs, keys)
    promises = [each for each in docs.contract.extra_promises if each.operation in (*keys, EVERY_OPERATION)]
    return {
        "document": document,
        "pages": {name.rpartition("/")[2]: text for name, text in docs.contract.pages.items()},
        "promises": [asdict(each) | {"source": each.source.rpartition("/")[2]} for each in promises],
        "reads": [key for key in (*docs.settings.reads, *docs.presumed) if key in keys],
        "model": model_to_json(model),
    }


def read_excerpt(parts: dict[str, Json]) -> Docs:
    """Offline: no `$ref` is fetched."""
    contract = (from_tools if is_tool_list(parts["document"]) else from_document)(parts["document"])
    contract.pages, contract.extra_promises = parts["pages"], [Promise(**each) for each in parts["promises"]]
    return Docs(contract, Settings(reads=tuple(parts["reads"])), model_from_json(parts["model"]))


def _openapi(docs: Docs, keys: set[str]) -> dict[str, Json]:
    contract, whole = docs.contract, docs.contract.document
    part = {name: whole[name] for name in _KEPT if name in whole}
    part["info"] = {"title": contract.title, "version": contract.version, "description": contract.description}
    part["paths"] = {}
    for operation in (each for key, each in contract.operations.items() if key in keys):
        item = pointers.follow(whole, whole["paths"].get(operation.path), "")[0] or {}
        others = {*METHODS, "servers"} - {operation.method.lower()}
        kept = part["paths"].setdefault(operation.path, {})
        kept.update({k: v for k, v in item.items() if k.lower() not in others and k != MORE_METHODS})
        for method, entry in mapping(item.get(MORE_METHODS)).items():
            if method.upper() == operation.method:
                kept.setdefault(MORE_METHODS, {})[method] = entry
    waiting, copied = ["#/components/securitySchemes", *references(part)], set()
    while waiting:
        names = pointers.split(pointers.of_reference(waiting.pop()))
        # A whole named part is copied, even when the reference points inside it.
        names = names[: 3 if names[:1] in (["components"], ["x-bundled"]) else 2]
        value = pointers.resolve(whole, pointers.join("", *names))
        if names and value is not ABSENT and tuple(names) not in copied:
            copied.add(tuple(names))
            holder = part
            for name in names[:-1]:
                holder = holder.setdefault(name, {})
            if isinstance(holder, dict):
                holder[names[-1]] = value
            waiting += references(value)
    return part
