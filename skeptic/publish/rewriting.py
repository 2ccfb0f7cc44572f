"""Changes to one operation of an OpenAPI description that leave every other operation as it was.

Nothing is changed in place. A `$ref` on the way to a change is replaced by a changed copy of what it points at, and
every other `$ref` stays.
"""

from __future__ import annotations

from collections.abc import Callable

from skeptic.contract import pointers
from skeptic.contract.load.openapi import METHODS, MORE_METHODS, mapping
from skeptic.core.dotted import Json

Node = dict[str, Json]
Change = Callable[[Node], Node]

_DEEPEST = 40


def without(node: Node, *names: str) -> Node:
    return {name: value for name, value in node.items() if name not in names}


class Rewriter:
    """Holds one operation. `finish` gives the whole description with its changes."""

    def __init__(self, document: Node, key: str) -> None:
        self.document = document
        self.version = "2.0" if "swagger" in document else str(document.get("openapi", "3.1"))[:3]
        method, _, self._path = key.partition(" ")
        self._item = self.follow(mapping(document.get("paths")).get(self._path))
        entries = _operations(self._item)
        self._method = next((name for name in entries if name.upper() == method), None)
        self.operation = self.follow(entries[self._method]) if self._method else {}

    @property
    def modern(self) -> bool:
        """Whether schemas are JSON Schema 2020-12."""
        return self.version not in ("2.0", "3.0")

    def follow(self, node: Json) -> Node:
        return mapping(pointers.follow(self.document, node, "")[0])

    def finish(self, *, remove: bool = False) -> Node:
        if self._method is None:
            return self.document
        item = _with_operation(self._item, self._method, None if remove else self.operation)
        paths = self.document["paths"]
        left = _operations(item)
        return self.document | {"paths": paths | {self._path: item} if left else without(paths, self._path)}

    def parameter(self, name: str, location: str | None = None) -> Node | None:
        """The declaration in force: the operation's own, or else its path's."""
        declared = [self.follow(each) for owner in (self.operation, self._item) for each in _parameters(owner)]
        named = [each for each in declared if each.get("name") == name and each.get("in") != "body"]
        if location == "body":
            location = "formData"
        return next((each for each in named if location in (None, each.get("in"))), None)

    def set_parameter(self, parameter: Node) -> None:
        """One declared on the path is overridden, since the path's other operations share it."""
        if any(self.follow(each) == parameter for each in self._in_force()):
            return
        own = _parameters(self.operation)
        replaced = [parameter if self._same(each, parameter) else each for each in own]
        self.operation = self.operation | {"parameters": replaced if replaced != own else [*own, parameter]}

    def remove_parameter(self, parameter: Node) -> None:
        def others(owner: Node) -> Node:
            kept = [each for each in _parameters(owner) if not self._same(each, parameter)]
            return owner | {"parameters": kept} if kept else without(owner, "parameters")

        shared = [each for each in _parameters(self._item) if self._same(each, parameter)]
        if shared:  # it cannot be switched off for one operation, so it moves down to the others
            self._item = others(self._item)
            for method, entry in _operations(self._item).items():
                sibling = self.follow(entry)
                if not any(self._same(each, parameter) for each in _parameters(sibling)):
                    moved = sibling | {"parameters": _parameters(sibling) + shared}
                    self._item = _with_operation(self._item, method, moved)
        self.operation = others(self.operation)

    def change_parameter_schema(self, parameter: Node, change: Change) -> None:
        """Swagger 2 has a parameter's keywords on the parameter itself."""
        described = "schema" in parameter or "content" in parameter
        self.set_parameter(self._holder(parameter, change) if described else change(parameter))

    def change_body(self, change: Change) -> None:
        if "requestBody" in self.operation:
            self.operation = self.operation | {"requestBody": self._holder(self.operation["requestBody"], change)}
        for each in map(self.follow, self._in_force()):
            if each.get("in") == "body":
                self.set_parameter(self._holder(each, change))

    def change_responses(self, change: Callable[[str, Node], Node]) -> None:
        responses = mapping(self.operation.get("responses"))
        changed = {
            status: self._through(response, lambda node, status=status: change(status, node))  # type: ignore[misc]
            for status, response in responses.items()
        }
        if changed != responses:
            self.operation = self.operation | {"responses": changed}

    def change_results(self, change: Change) -> None:
        self.change_responses(lambda status, node: self._holder(node, change) if status.startswith("2") else node)

    def at(self, path: str, change: Change, *, parts: bool = True) -> Change:
        """A change to the member at a dotted path, through lists. `parts` takes in all that the member combines."""
        return lambda schema: self._rewrite(schema, path, change, parts, ())

    def _rewrite(self, schema: Json, path: str, change: Change, parts: bool, seen: tuple[object, ...]) -> Json:
        mark = (pointers.reference_of(schema), path)
        if len(seen) > _DEEPEST or (mark[0] and mark in seen):
            return schema

        def below(node: Json, rest: str) -> Json:
            return self._rewrite(node, rest, change, parts, (*seen, mark))

        def rewritten(node: Node) -> Node:
            node = dict(node)
            properties = mapping(node.get("properties"))
            head, _, rest = (path, "", "") if path in properties else path.partition(".")
            if path and head in properties:
                node["properties"] = properties | {head: below(properties[head], rest)}
            elif path and "items" in node:
                node["items"] = below(node["items"], rest if head.isdecimal() or head == "[]" else path)
            # A discriminator knows its branches by their $refs, so those must stay.
            for keyword in ("allOf",) if "discriminator" in node else ("allOf", "anyOf", "oneOf"):
                if (path or parts) and isinstance(node.get(keyword), list):
                    node[keyword] = [below(part, path) for part in node[keyword]]
            return node if path else change(node)

        return self._through(schema, rewritten)

    def _holder(self, holder: Json, change: Change) -> Json:
        """A parameter, body or response, with the change made to its schema in each media type."""

        def changed(node: Node) -> Node:
            if "schema" in node:
                return node | {"schema": change(node["schema"])}
            content = {name: self._holder(media, change) for name, media in mapping(node.get("content")).items()}
            return node | {"content": content} if content else node

        return self._through(holder, changed)

    def _through(self, node: Json, change: Change) -> Json:
        found = pointers.follow(self.document, node, "")[0]
        changed = change(found) if isinstance(found, dict) else found
        return node if changed == found else changed

    def _in_force(self) -> list[Json]:
        own = _parameters(self.operation)
        shared = [each for each in _parameters(self._item) if not any(self._same(each, mine) for mine in own)]
        return own + shared

    def _same(self, first: Json, second: Json) -> bool:
        return all(self.follow(first).get(name) == self.follow(second).get(name) for name in ("name", "in"))


def _operations(item: Node) -> Node:
    return mapping(item.get(MORE_METHODS)) | {name: each for name, each in item.items() if name.lower() in METHODS}


def _with_operation(item: Node, method: str, operation: Node | None) -> Node:
    def changed(holder: Node) -> Node:
        return without(holder, method) if operation is None else holder | {method: operation}

    return changed(item) if method.lower() in METHODS else item | {MORE_METHODS: changed(item[MORE_METHODS])}


def _parameters(owner: Node) -> list[Json]:
    listed = owner.get("parameters")
    return listed if isinstance(listed, list) else []
