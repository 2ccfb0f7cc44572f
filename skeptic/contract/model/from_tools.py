"""Tools as the operations of resources, so that every experiment on rows works on an MCP server too.

`get_note(note_id)` is presented as a GET with one path parameter, `update_note` as a PATCH, and so on. A tool that
takes only a list of rows or ids is presented as taking one. `arguments` turns such a call back into the tool's own.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from skeptic.contract.load.tools import TOOL
from skeptic.contract.model import identity, paging, pairs, roles, tool_names
from skeptic.contract.model.edits import edit_of
from skeptic.contract.model.resource import Model, Resource
from skeptic.contract.model.tool_names import FILES, HANDLES, READING, handle_in, is_address
from skeptic.contract.operations import Operation, Parameter
from skeptic.contract.schema import Schema
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.listing import Listing
from skeptic.english import naming

_WHOLE = re.compile(r"(?i)\b(entire|whole|everything)\b")
_FOLDERS = ("directory", "dir", "folder")


@dataclass
class _Tool:
    operation: Operation
    role: str
    noun: str
    takes: Schema
    wrapper: str  # its only required argument, when that holds the row or a list of rows
    address: dict[str, tuple[str, int] | None] = field(default_factory=dict)  # arguments that say which row
    method: str = TOOL
    unsent: set[str] = field(default_factory=set)  # optional arguments that are left to their defaults

    @property
    def key(self) -> str:
        return self.operation.key

    @property
    def row(self) -> Schema:
        member = self.takes.properties[self.wrapper] if self.wrapper else self.takes
        return member.items or member

    @property
    def required(self) -> list[str]:
        return [name for name in self.row.properties if name in self.row.required]

    @property
    def is_batch(self) -> bool:
        return bool(self.wrapper) and self.takes.properties[self.wrapper].type == "array"

    def place(self, name: str) -> str:
        return f"{self.wrapper}.{name}".lstrip(".")


def present(tools: Mapping[str, Operation], is_read: Callable[[str], bool]) -> tuple[dict[str, Operation], Model]:
    presenter = _Presenter([_read(each, is_read(key)) for key, each in tools.items()], is_read)
    return presenter.operations, presenter.model


def arguments(tool: Operation, path: Mapping[str, Json], query: Mapping[str, Json], body: Json) -> dict[str, Json]:
    """What the tool is sent for a call of the operation that presents it."""
    sent = {**query, **(body if isinstance(body, dict) else {})}
    for name, value in path.items():
        sent = dotted.put(sent, name, value)
    declared = tool.body.schema.properties if tool.body else {}
    lists = {name for name, each in declared.items() if each.type == "array"}
    return {
        name: [value] if name in lists and (name in path or isinstance(value, dict)) else value
        for name, value in sent.items()
        if value is not ABSENT
    }


def _read(operation: Operation, reads: bool) -> _Tool:
    role, noun = tool_names.named(operation.key)
    if reads != (role in READING):
        role = ""
    takes = operation.body.schema if operation.body else Schema({})
    held = [
        name for name, each in takes.properties.items() if name in takes.required and (each.items or each).properties
    ]
    wrapper = held[0] if not reads and held and len(takes.required) == 1 else ""
    return _Tool(operation, role, noun, takes, wrapper)


class _Presenter:
    def __init__(self, tools: list[_Tool], is_read: Callable[[str], bool]) -> None:
        self.tools = sorted(tools, key=lambda tool: (tool.operation.deprecated, tool.is_batch))
        self.by_key = {tool.key: tool for tool in tools}
        self.model = Model()
        self.handles: dict[str, str] = {}  # by resource, the word by which its rows are named
        for noun in dict.fromkeys(tool.noun for tool in tools if tool.noun and tool.role):
            self._add_resource(noun)
        for resource in list(self.model.resources.values()):
            self._attach_helpers(resource, is_read)
        self._attach_listings()
        for resource in self.model.resources.values():
            self._address(resource)
            self._leave_places(resource)
        self._add_pairs(is_read)
        self.operations = {tool.key: _presented(tool, is_read(tool.key)) for tool in tools}
        self._describe_listings(is_read)
        for tool in tools:
            if bound := {name: to for name, to in tool.address.items() if to}:
                self.model.bindings[tool.key] = bound

    def _having(self, noun: str, *roles: str) -> list[_Tool]:
        return [tool for role in roles for tool in self.tools if (tool.noun, tool.role) == (noun, role)]

    @staticmethod
    def _naming(tool: _Tool, noun: str, handle: str | None = None) -> str | None:
        """The argument that says which row. Only a delete is trusted with a list of one."""
        kinds = ("string", "integer", "number", None, *["array"] * (tool.role == "delete" and not tool.wrapper))
        # A tool that takes an id or a title requires neither. One whose name is a plural may be a listing.
        is_plural = any(naming.singular(word) != word for word in naming.words(tool.key))
        may_be_optional = tool.role in ("read", "update", "delete") and not is_plural
        found = {
            handle_in(name, noun): name
            for name, each in tool.row.properties.items()
            if name in tool.row.required or (may_be_optional and handle_in(name, noun) in naming.ID_WORDS)
            if each.type in kinds and not (each.items or each).properties
        }
        return next((found[each] for each in ([handle] if handle else HANDLES) if each in found), None)

    def _add_resource(self, noun: str) -> None:
        resource = Resource(noun)
        maker = next(iter(self._having(noun, "create", "put")), None)
        if not (maker or self._having(noun, "list", "search")):
            return  # no row of it could be made or found, so its tools are taken one by one
        if maker and not maker.is_batch and (single := self._having(noun, "create")[1:]):
            alike = [each for each in single if each.is_batch and each.required == maker.required]
            resource.batches = {each.key: each.wrapper for each in alike}
        for tool in self._having(noun, "delete", "read", "update", "replace", "put", "create"):
            if (name := self._naming(tool, noun)) and noun not in self.handles and not self._file_around(name, noun):
                self.handles[noun] = handle_in(name, noun) or ""
        if noun in self.handles:
            self._attach_by_handle(resource, maker)
        elif maker:
            self._attach_by_value(resource, maker)
        if resource.key and resource.create and not self._can_find(resource):
            resource.create, resource.updates, resource.batches = None, [], {}
        if resource.key:
            self.model.resources[noun] = resource

    def _file_around(self, name: str, noun: str) -> str | None:
        """The sort of file that must be made first, when a path names it and not the row: add_card(path, title)."""
        if naming.noun(name) not in FILES:
            return None
        alone = {tool.noun for tool in self.tools if tool.required == [name] and tool.role in ("read", "delete")}
        makers = [tool for tool in self.tools if tool.role in ("create", "put") and name in tool.required]
        files = {tool.noun for tool in makers if tool.required == [name] or tool.noun in alone}
        outer = [each for each in files if each not in _FOLDERS]
        return outer[0] if len(outer) == 1 and noun and noun not in (*files, *alone) else None

    def _can_find(self, resource: Resource) -> bool:
        """Whether the key of a new row could be learned. Otherwise the row would be left behind."""
        maker = self.by_key[resource.create or ""]
        result = maker.operation.result
        is_returned = result is not None and result.at(f"{resource.envelope}.{resource.key[0]}".lstrip(".")) is not None
        return (
            maker.method != "POST"
            or is_returned
            or bool(resource.read or self._having(resource.name, "list", "search"))
        )

    def _attach_by_handle(self, resource: Resource, maker: _Tool | None) -> None:
        noun, handle = resource.name, self.handles[resource.name]

        def attach(tool: _Tool, method: str) -> str | None:
            name = self._naming(tool, noun, handle)
            if name:
                tool.method, tool.address[tool.place(name)] = method, (noun, 0)
            return tool.key if name else None

        fields = set(maker.row.properties) if maker else set()
        readers = self._having(noun, "read") or self._variants(noun)
        resource.read = next(filter(None, (attach(tool, "GET") for tool in readers)), None)
        resource.delete = next(filter(None, (attach(tool, "DELETE") for tool in self._having(noun, "delete"))), None)
        chosen = self._naming(maker, noun, handle) if maker else None
        if maker and maker.role == "put" and chosen:
            resource.create = attach(maker, "PUT")
            resource.updates.append(maker.key)
        elif maker and (maker.role == "create" or resource.delete):
            # A create that names its row stays a TOOL: only a POST is sent odd values in place of the key.
            resource.create, maker.method = maker.key, TOOL if chosen else "POST"
        resource.wrapper = maker.wrapper if maker else ""
        for tool in self._having(noun, "update", "replace"):
            # An edit in other terms than the row's own fields is beyond what a round trip can judge.
            shared = fields & set(tool.row.properties) - {self._naming(tool, noun, handle)}
            if (
                shared
                and tool.wrapper == resource.wrapper
                and attach(tool, "PATCH" if tool.role == "update" else "PUT")
            ):
                resource.updates.insert(0 if tool.role == "update" else len(resource.updates), tool.key)
        results = (self.by_key[key].operation.result for key in (resource.read, resource.create) if key)
        result = next(filter(None, results), Schema({}))
        objects = [name for name, each in result.properties.items() if each.type == "object"]
        resource.envelope = identity.wrapper_among(objects, result.properties, noun)
        shown = (result.at(resource.envelope) or result).properties
        resource.key = [chosen or next((name for name in shown if handle_in(name, noun) == handle), handle)]

    def _attach_helpers(self, resource: Resource, is_read: Callable[[str], bool]) -> None:
        """Writes that take a row's own name, to replace a passage, add to a list in it or set a field of its create."""
        maker = self.by_key.get(resource.create or "")
        if not (maker and resource.read and (maker.method == "PUT" or naming.noun(resource.key[0]) in FILES)):
            return
        key = resource.key[0]
        for tool in self.tools:
            if key not in tool.required or is_read(tool.key):
                continue
            rest, edit = set(tool.required) - {key}, edit_of(tool.operation)
            owner = self.model.resource_of(tool.key)
            words = [name for name in rest if (tool.row.properties[name].items or Schema({})).type == "string"]
            are_words = [*map(naming.noun, rest)] == [*map(naming.noun, words)] == [tool.noun]
            is_nameless = not owner and self._file_around(key, tool.noun) == resource.name
            if tool.role == "create" and (are_words or (is_nameless and not any(map(is_address, rest)))):
                # As in add_tags(path, tags): they are part of the row, and no rows of their own.
                self._dissolve(tool.noun)
                resource.edits.append(tool.key)
            elif owner or tool.address:
                continue
            elif edit and rest <= {edit.holder, edit.old, edit.new} and tool.noun in (resource.name, ""):
                resource.edits.append(tool.key)
            elif tool.role == "update" and tool.noun in map(naming.noun, rest) and rest <= set(maker.row.properties):
                resource.updates.append(tool.key)
                tool.method = "PATCH"
                tool.unsent |= set(tool.row.properties) - set(maker.row.properties)
            else:
                continue
            tool.role, tool.noun, tool.address[key] = "update", resource.name, (resource.name, 0)

    def _dissolve(self, noun: str) -> None:
        self.model.resources.pop(noun, None)
        for tool in (each for each in self.tools if each.noun == noun):
            tool.address, tool.method = {}, TOOL

    def _variants(self, noun: str) -> list[_Tool]:
        """Reads such as get_note_details."""
        others = {tool.noun for tool in self.tools if tool.role == "create"}
        endings = [
            noun + ending for ending in ("detail", "info", "content", "text", "metadata") if noun + ending not in others
        ]
        return [tool for each in endings for tool in self._having(each, "read")]

    def _attach_by_value(self, resource: Resource, maker: _Tool) -> None:
        """A row with no id, such as a link between two others, is deleted by giving it again."""
        for tool in self._having(resource.name, "delete"):
            scalars = all(tool.row.properties[name].type in ("string", "integer") for name in tool.required)
            if scalars and tool.required and set(tool.required) == set(maker.required):
                resource.create, resource.delete, resource.wrapper = maker.key, tool.key, maker.wrapper
                resource.key, tool.method = tool.required, "DELETE"
                tool.address = {tool.place(name): (resource.name, at) for at, name in enumerate(tool.required)}
                return

    def _lists_in(self, tool: _Tool) -> dict[str, str]:
        """The resources whose rows a reply is declared to hold, and where."""
        members = tool.operation.result.properties if tool.operation.result else {}
        lists = {naming.noun(name): name for name, each in members.items() if each.type == "array"}
        return {noun: name for noun, name in lists.items() if noun in self.model.resources}

    def _attach_listings(self) -> None:
        """Only a tool that should show every row: list_overdue_tasks would be accused of hiding the others."""
        resources = self.model.resources
        free = [tool for tool in self.tools if tool.role in ("list", "search", "read") and not tool.address]
        for tool in sorted(free, key=lambda tool: (tool.role != "list", len(tool.required))):
            is_many = tool.role != "read" or any(naming.singular(word) != word for word in naming.words(tool.key))
            owners = [n for n in resources if is_many and tool.noun in (n, *(outer + n for outer in resources))]
            is_whole = tool.role == "search" or _WHOLE.search(tool.operation.description.partition(".")[0])
            if is_whole and not any(map(tool.noun.endswith, resources)):
                # One reply may hold several sorts of row; it serves the one that has the fewest other ways.
                owners = sorted(self._lists_in(tool), key=lambda n: (bool(resources[n].lists), n in self.handles))
            if owners and all(self._narrows_nothing(tool, name, resources[owners[0]]) for name in tool.required):
                resources[owners[0]].lists.append(tool.key)

    def _narrows_nothing(self, tool: _Tool, name: str, resource: Resource) -> bool:
        """Whether a required argument is a search for our mark, or a place that the create takes too."""
        schema, maker = tool.row.properties[name], self.by_key.get(resource.create or "")
        if roles.role_of(Parameter(name, "query", schema), None) == "search":
            return True
        is_shared = maker is None or name in maker.required
        return (
            is_shared and not handle_in(name, resource.name) and bool(is_address(name) or self._other(name, schema, ""))
        )

    def _other(self, name: str, schema: Schema, own: str) -> str | None:
        """The resource that an argument names a row of, going by its name and then by its description."""
        if schema.enum or (schema.items or schema).type not in ("string", "integer", "number"):
            return None
        others = [noun for noun in self.handles if noun != own and noun in self.model.resources]
        word = naming.noun(name)
        said = re.search(r"(?i)^\W*(?:the )?(\w+) of (?:an?|the) (?:existing )?(\w+)", schema.description)
        for noun in others:
            if self._file_around(name, own) == noun:
                return noun
            if word == noun or word.endswith(noun + self.handles[noun]):
                return noun
            if said and (naming.noun(said[2]), said[1].lower()) == (noun, self.handles[noun]):
                return noun
        return None

    def _address(self, resource: Resource) -> None:
        """Sort the other arguments into parents, references, and places that only the user may choose."""
        noun, tools = resource.name, [self.by_key[key] for key in resource.operations]
        maker = self.by_key.get(resource.create or "")
        finders = [tool for tool in tools if tool.key in (resource.read, resource.delete, *resource.lists[:1])]
        shared = {name for tool in finders for name in tool.required if tool.place(name) not in tool.address}
        for tool in tools:
            writes = tool.key in (resource.create, *resource.updates)
            for name, schema in tool.row.properties.items() if tool.key not in resource.batches else ():
                place, other = tool.place(name), self._other(name, schema, noun)
                is_scope = name in shared and name in tool.required and schema.type != "array"
                if place in tool.address:
                    continue
                if name in tool.required and (repeated := _repeats(name, tool)):
                    tool.address[place] = repeated
                elif other and name in tool.required and (is_scope or tool.key in resource.lists):
                    tool.address[place] = (other, 0)
                    resource.parents += [other] * (tool is maker)
                elif other and writes:
                    resource.references[place] = other
                elif name in tool.required and name not in resource.key:
                    is_place = tool.method == "DELETE" or (is_scope and schema.type != "boolean")
                    if is_address(name) or (is_place and tool.key not in resource.lists):
                        tool.address[place] = None
        for key in resource.batches:
            if maker and maker.address:
                resource.batches = {}
            self.by_key[key].wrapper, self.by_key[key].method = "", "POST"

    def _leave_places(self, resource: Resource) -> None:
        """An optional argument that the read or the delete takes too may say where the row is."""
        finders = [self.by_key[key] for key in (resource.read, resource.delete) if key]
        places = {name for tool in finders for name, each in tool.row.properties.items() if each.type == "string"}
        for tool in (self.by_key[key] for key in (resource.create, *resource.updates) if key):
            tool.unsent |= places.intersection(tool.row.properties) - {*tool.required, *resource.key}
            # Numbers that only an update takes pick out items of the row to act on, and are nothing that it holds.
            at_birth = self.by_key[resource.create].row.properties if resource.create else tool.row.properties
            for name, each in tool.row.properties.items():
                is_numbers = each.items and each.items.type in ("integer", "number")
                tool.unsent |= {name} if is_numbers and name not in (*at_birth, *tool.required) else set()

    def _add_pairs(self, is_read: Callable[[str], bool]) -> None:
        """What the nouns left over may still be a writer and a reader of values under a name."""
        free = [tool.operation for tool in self.tools if not (tool.address or self.model.resource_of(tool.key))]
        for pair in pairs.guess(free, is_read):
            name = f"{pair.writer}_value" if pair.noun in self.model.resources else pair.noun
            found = Resource(name, pair.writer, pair.readers[0], [pair.writer], pair.deleter, key=list(pair.address))
            self.model.resources = {name: found} | self.model.resources  # the plainest rows are made first
            methods = {pair.writer: "PUT", pair.deleter or "": "DELETE", **dict.fromkeys(pair.readers, "GET")}
            for tool in (tool for tool in self.tools if tool.key in methods):
                tool.method, tool.noun, tool.role = methods[tool.key], name, tool_names.told(tool.operation)[0]
                tool.address = {each: (name, at) for at, each in enumerate(pair.address)}
            # Beside a value, an option is a time to live or a condition, and either could take the row away.
            writer = self.by_key[pair.writer]
            writer.unsent = set(writer.row.properties) - set(writer.required)

    def _describe_listings(self, is_read: Callable[[str], bool]) -> None:
        for tool in filter(lambda tool: is_read(tool.key), self.tools):
            resource, operation = self.model.resource_of(tool.key), self.operations[tool.key]
            if resource and tool.key == resource.read:
                continue
            listing = paging.guess_listing(operation, is_collection=resource is not None)
            if resource and (place := self._lists_in(tool).get(resource.name)):
                listing = replace(listing or Listing(tool.key), rows=place)
            if resource:
                key = resource.key[0] if len(resource.key) == 1 else None
                self.model.listings[tool.key] = replace(listing or Listing(tool.key), id=key)
            elif listing and (tool.role in ("list", "search") or listing.size or listing.position):
                self.model.listings[tool.key] = listing
                self.model.resources[tool.key] = Resource(tool.key, lists=[tool.key], key=[listing.id or "id"])


def _repeats(name: str, tool: _Tool) -> tuple[str, int] | None:
    """The part of a key that an argument such as `confirmPath` takes a second time."""
    rest = "".join(word for word in naming.words(name) if not word.startswith("confirm"))
    is_confirmation = rest != naming.joined(name) and tool.row.properties[name].type != "boolean"
    named = (to for place, to in tool.address.items() if rest in ("", naming.joined(place)))
    return next(named, None) if is_confirmation else None


def _presented(tool: _Tool, reads: bool) -> Operation:
    operation, takes = tool.operation, tool.takes
    # A row's own key comes last, as in a path.
    named = sorted(tool.address, key=lambda place: (tool.address[place] or ("",))[0] == tool.noun)
    parameters = []
    for place in named:
        member = tool.row.properties[place.removeprefix(tool.wrapper + ".")]
        parameters.append(
            Parameter(place, "path", member.items or member, True, member.description, pointer=member.pointer)
        )
    path = "/".join(["", tool.noun or "tool", *(f"{{{place}}}" for place in named)])
    if reads:
        parameters += [
            Parameter(name, "query", each, name in takes.required, each.description, pointer=each.pointer)
            for name, each in takes.properties.items()
            if name not in named
        ]
        return replace(operation, method="GET", path=path, parameters=tuple(parameters), body=None)
    if tool.method == TOOL and not tool.role:
        return operation
    node = _without(tool.row, [*tool.unsent, *(place.removeprefix(tool.wrapper + ".") for place in named)])
    if tool.wrapper:
        node, row = _without(takes, []), node
        node["properties"][tool.wrapper] = row
    body = replace(operation.body, schema=takes.view(node, takes.pointer)) if operation.body else None
    return replace(operation, method=tool.method, path=path, parameters=tuple(parameters), body=body)


def _without(schema: Schema, names: list[str]) -> dict[str, Json]:
    members = {name: node for name, node in schema.get("properties", {}).items() if name not in names}
    closed = {"additionalProperties": False} if schema.closed else {}
    required = [name for name in members if name in schema.required]
    return {"type": "object", "properties": members, "required": required, **closed}
