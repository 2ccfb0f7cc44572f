"""Guess the resource model from paths and schemas alone."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Container, Mapping
from dataclasses import replace

from skeptic.contract.model import identity, paging, paths
from skeptic.contract.model.paths import HOLE, Shape
from skeptic.contract.model.resource import Model, Resource
from skeptic.contract.operations import Operation
from skeptic.contract.schema import Schema
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.listing import Listing
from skeptic.english import naming

_SEARCH = ("search", "query", "list", "filter", "find", "lookup", "all", "paginate")
_BATCH = re.compile(r"batch|bulk|import|many|multi", re.I)
_NOT_A_CREATE = re.compile(r"\b(delet|remov|updat|edit|archiv|cancel|replac|clos|merg|mov)(e|es)?\b", re.I)


def infer(operations: Mapping[str, Operation], is_read: Callable[[str], bool]) -> Model:
    return _Inference(operations, is_read).model


def overridden(
    model: Model,
    resources: Mapping[str, Mapping[str, Json]],
    listings: Mapping[str, Mapping[str, Json]],
    in_scope: Container[str],
) -> Model:
    """The model with the user's corrections on top, less what they say of operations that this run leaves out."""
    for name, fields in resources.items():
        known = model.resources.get(name) or Resource(name)
        resource = _within(replace(known, **{key: value for key, value in fields.items() if key != "body"}), in_scope)
        if resource.operations or name in model.resources:
            model.resources[name] = resource
            model.listings |= {key: Listing(key) for key in resource.lists if key not in model.listings}
    for resource in (model.resources[name] for name in resources if name in model.resources):
        resource.parents = [name for name in resource.parents if name in model.resources]
        resource.references = {path: name for path, name in resource.references.items() if name in model.resources}
    for key, fields in listings.items():
        if key in in_scope:
            model.listings[key] = replace(model.listings.get(key) or Listing(key), **fields)
    return model


def _within(resource: Resource, in_scope: Container[str]) -> Resource:
    return replace(
        resource,
        create=resource.create if resource.create in in_scope else None,
        read=resource.read if resource.read in in_scope else None,
        delete=resource.delete if resource.delete in in_scope else None,
        updates=[key for key in resource.updates if key in in_scope],
        lists=[key for key in resource.lists if key in in_scope],
        batches={key: field for key, field in resource.batches.items() if key in in_scope},
    )


def _schema_name(schema: Schema | None) -> str | None:
    return schema.name if schema else None


class _Inference:
    def __init__(self, operations: Mapping[str, Operation], is_read: Callable[[str], bool]) -> None:
        self.operations = operations
        self.model = Model()
        self.at: dict[Shape, list[Operation]] = defaultdict(list)
        for operation in operations.values():
            if operation.method in ("GET", "QUERY", "POST", "PUT", "PATCH", "DELETE"):
                self.at[paths.shape(operation.path)].append(operation)
        self.is_read = is_read
        self.items: dict[Shape, Resource] = {}
        self.collections: dict[Shape, Resource] = {}
        self.by_noun: dict[str, list[Resource]] = defaultdict(list)

        for form in sorted((form for form in self.at if form[-1:] == (HOLE,)), key=len):
            self._add_item(form)
        self._find_listings()
        self._find_creates()
        self._attach_listings()
        self._find_batches()
        self.model.bindings = {key: bound for key in operations if (bound := self._bind(operations[key]))}
        for resource in self.model.resources.values():
            self._describe(resource)

    def _new(self, form: Shape) -> Resource:
        words = [part for part in form if part != HOLE] or ["root"]
        names = (".".join(words[-count:]) for count in range(1, len(words) + 1))
        name = next((each for each in names if each not in self.model.resources), "/".join(form))
        resource = self.model.resources[name] = Resource(name)
        self.by_noun[paths.noun(form)].append(resource)
        return resource

    def _collection_of(self, form: Shape) -> Shape:
        """The item path without its own parameters; those of a shorter item path belong to a parent."""
        form = form[:-1]
        while form[-1:] == (HOLE,) and form not in self.items:
            form = form[:-1]
        return form

    def _add_item(self, form: Shape) -> None:
        collection = self._collection_of(form)
        resource = self.items[form] = self._new(form)
        self.collections.setdefault(collection, resource)
        resource.key = [""] * (len(form) - len(collection))
        for operation in self.at[form]:
            if self.is_read(operation.key):
                resource.read = resource.read or (operation.key if operation.method == "GET" else None)
            elif operation.method == "DELETE":
                resource.delete = operation.key
            elif operation.body and operation.method not in ("GET", "QUERY"):
                resource.updates.append(operation.key)
        resource.updates.sort(key=lambda key: not key.startswith("PATCH"))

    def _find_listings(self) -> None:
        for form, operations in self.at.items():
            has_post = any(each.method == "POST" and not self.is_read(each.key) for each in operations)
            for operation in operations:
                if self.is_read(operation.key) and (form not in self.items or self._returns_list(operation)):
                    listing = paging.guess_listing(operation, is_collection=form in self.collections or has_post)
                    if listing:
                        self.model.listings[operation.key] = listing
                        if form in self.items:
                            self.items[form].read = None

    @staticmethod
    def _returns_list(operation: Operation) -> bool:
        return operation.result is not None and operation.result.type == "array"

    def _find_creates(self) -> None:
        posts = {
            form: operation
            for form, operations in self.at.items()
            for operation in operations
            if operation.method == "POST" and form not in self.items and not self.is_read(operation.key)
            if operation.body and operation.body.schema.type != "array" and not self._returns_list(operation)
            if not _NOT_A_CREATE.match(operation.summary)
        }
        for form in list(posts):
            if form in self.collections:
                self.collections[form].create = posts.pop(form).key
        # Made at one path and kept at another: POST /owners/{id}/pets, then /pets/{id}.
        for form in sorted(posts, key=lambda form: form.count(HOLE)):
            operation = posts[form]
            alike = [each for each in self.by_noun[paths.noun(form)] if self._fits(each, operation.result)]
            homeless = next((each for each in alike if not each.create), None)
            if not homeless and not alike and any(each.key in self.model.listings for each in self.at[form]):
                homeless = self._new(form)
            if homeless:
                homeless.create = operation.key
                self.collections[form] = homeless
        for form, resource in self.items.items():
            put = next((each for each in self.at[form] if each.method == "PUT"), None)
            if put and not resource.create and ("201" in put.responses or re.search(r"(?i)creat|upsert", put.text)):
                resource.create = put.key
        for form, resource in self.collections.items():
            put = next((each for each in self.at.get(form, ()) if each.method == "PUT"), None)
            if put and not resource.create and form not in self.items and self._puts_one_row(resource, put):
                resource.create = put.key

    def _puts_one_row(self, resource: Resource, put: Operation) -> bool:
        """A PUT at a collection may replace all of it. A create takes a row's fields and answers with its id."""
        row = self.operations[resource.read].result if resource.read else None
        if not (row and put.body and put.result and re.match(r"(?i)\W*(gets? or )?(creat|upsert)", put.text)):
            return False
        sent, shown = set(put.body.schema.properties), set(put.result.properties)
        return bool(sent) and sent <= shown == set(row.properties) and "id" in shown - sent

    def _fits(self, resource: Resource, row: Schema | None) -> bool:
        read = self.operations[resource.read].result if resource.read else None
        names = {_schema_name(self._unwrapped(schema, resource)[1]) for schema in (read, row)}
        return None in names or len(names) == 1

    def _attach_listings(self) -> None:
        for key, listing in self.model.listings.items():
            operation = self.operations[key]
            form = paths.shape(operation.path)
            if form and form[-1].lower().lstrip("_") in _SEARCH:
                form = form[:-1]
            resource = self.collections.get(form)
            if not resource:
                array = operation.result.at(listing.rows) if operation.result and listing.rows else operation.result
                alike = (each for each in self.by_noun[paths.noun(form)] if self._fits(each, array and array.items))
                resource = next(alike, None)
            if not resource:
                resource = self.collections[form] = self._new(form)
            resource.lists.append(key)
        for resource in self.model.resources.values():
            home = self.operations[resource.create].path if resource.create else None
            resource.lists.sort(key=lambda key: (self.operations[key].path != home, key.count("{"), len(key)))

    def _find_batches(self) -> None:
        for form, operations in self.at.items():
            for operation in operations:
                if operation.method != "POST" or not operation.body or self.is_read(operation.key) or not form:
                    continue
                is_batch = _BATCH.search(form[-1]) or ("201" in operation.responses and form not in self.collections)
                if not is_batch or _NOT_A_CREATE.search(" ".join(naming.words(form[-1]))):
                    continue
                if _NOT_A_CREATE.search(operation.summary):
                    continue
                named = naming.noun(_BATCH.sub("", re.sub(r"(?i)create", "", form[-1])))
                resource = self.collections.get(form[:-1]) or next(iter(self.by_noun.get(named, [])), None)
                field = self._entries(operation.body.schema, resource) if resource else None
                if resource and field is not None:
                    resource.batches[operation.key] = field

    def _entries(self, body: Schema, resource: Resource) -> str | None:
        """The list in a batch whose entries look like the body of the single create."""
        single = self.operations[resource.create].body if resource.create else None
        if not single:
            return None
        names = set(single.schema.properties) | set(self._unwrapped(single.schema, resource)[1].properties)  # type: ignore[union-attr]
        for path, field in ({"": body} if body.type == "array" else body.fields(depth=2)).items():
            entry = set(field.items.properties) if field.type == "array" and field.items else set()
            if entry and len(entry & names) >= 0.7 * len(entry):
                return path
        return None

    def _bind(self, operation: Operation) -> dict[str, tuple[str, int]]:
        form, parts = paths.shape(operation.path), paths.segments(operation.path)
        bound: dict[str, tuple[str, int]] = {}
        for end in range(len(form), 0, -1):
            name = parts[end - 1][1:-1]
            if form[end - 1] != HOLE or name in bound:
                continue
            resource = self.items.get(form[:end]) or self.collections.get(form[: end - 1])
            if not resource and end > 1 and form[end - 2] != HOLE:
                resource = next(iter(self.by_noun.get(naming.noun(form[end - 2]), [])), None)
            if resource:
                resource.key = resource.key or [""]
                own = parts[max(end - len(resource.key), 0) : end]
                bound |= {part[1:-1]: (resource.name, index) for index, part in enumerate(own) if part[0] == "{"}
        return {name: bound[name] for name in paths.parameters(operation.path) if name in bound}

    @staticmethod
    def _unwrapped(schema: Schema | None, resource: Resource) -> tuple[str, Schema | None]:
        if schema is None:
            return "", None
        objects = [name for name, member in schema.properties.items() if member.type == "object"]
        place = identity.wrapper_among(objects, schema.properties, naming.noun(resource.name))
        return place, schema.properties[place] if place else schema

    def _describe(self, resource: Resource) -> None:
        about_one = [self.operations[key] for key in (resource.read, resource.create, *resource.updates) if key]
        resource.envelope, row = self._unwrapped(next((op.result for op in about_one if op.result), None), resource)
        made = self.operations[resource.create].body if resource.create else None
        # Where no reply shows a row, all that can name it is what its create is sent.
        sent = list(made.schema.fields(depth=2)) if made and not (resource.read or resource.lists) else []
        self._guess_key(resource, list(row.fields(depth=2)) if row and row.properties else [*sent, "id"])
        writes = [op for op in about_one if op.body and op.method not in ("GET", "QUERY")]
        if writes and writes[0].body:
            members = writes[0].body.schema
            wrapper = self._unwrapped(members, resource)[0]
            # {name, data: {...}} is a row with a field named data.
            beside = [each for name, each in members.properties.items() if name != wrapper and each.type != "object"]
            resource.wrapper = "" if beside else wrapper
        if resource.create:
            named = self.model.bindings.get(resource.create, {}).values()
            resource.parents = list(dict.fromkeys(name for name, _ in named if name != resource.name))
        for operation in writes:
            for path, field in operation.body.schema.fields().items() if operation.body else ():
                if (other := self._referred(dotted.last(path), field)) and other is not resource:
                    resource.references[path] = other.name
                elif (linked := self._linked(dotted.last(path), field)) and linked[0] is not resource:
                    resource.references[f"{path}.{linked[1]}"] = linked[0].name

    def _linked(self, name: str, field: Schema) -> tuple[Resource, str] | None:
        """The resource that an object such as {"id": 7} or {"data": {"type": "pets", "id": 7}} points at, and where."""
        inner = field.properties.get("data") or field
        if "id" not in inner.properties or set(inner.properties) - {"id", "type"}:
            return None
        kinds = inner.properties["type"].enum or [] if "type" in inner.properties else []
        nouns = (naming.noun(str(each)) for each in (*kinds[:1], name))
        resource = next((self.by_noun[each][0] for each in nouns if self.by_noun.get(each)), None)
        return (resource, "id" if inner is field else "data.id") if resource else None

    def _guess_key(self, resource: Resource, fields: list[str]) -> None:
        for key in (resource.read, resource.delete, *resource.updates):
            for name, (owner, index) in self.model.bindings.get(key or "", {}).items():
                parameter = self.operations[key or ""].parameter(name)
                if owner == resource.name and parameter and not resource.key[index]:
                    candidates = identity.key_candidates(parameter, fields, naming.noun(resource.name))
                    resource.key[index] = next(iter(candidates), name)
        fallback = paging.id_field(fields, naming.noun(resource.name)) or "id"
        resource.key = [field or fallback for field in resource.key or [""]]

    def _referred(self, name: str, field: Schema) -> Resource | None:
        """The resource whose id a body field takes, going by its name."""
        item = field.items if field.type == "array" and field.items else field
        words = naming.words(name)
        if not words or item.enum or item.type not in ("string", "integer", None):
            return None
        is_id = naming.singular(words[-1]) in naming.ID_WORDS
        if is_id or naming.singular(words[-1]) in ("code", "key", "slug", "number", "no", "handle", "reference"):
            words = words[:-1]
        elif not re.search(r"(?i)\b(u?u?ids?|identifiers?|slugs?)\b", field.description):
            # A bare number or uuid that is named like a resource takes its id, unless it is plainly an amount.
            is_amount = item.minimum == 0 or item.maximum or re.search(r"limit|count|size|quota|rate|price", words[-1])
            if not (item.format or "").startswith("uuid") and (item.type != "integer" or is_amount):
                return None
        # The whole name first, then without a role in front: billing_vendor_id.
        nouns = [naming.noun("_".join(words[start:])) for start in range(len(words))]
        named = re.findall(r"(?i)(?:id|slug|identifier)s?`? of (?:an?|the) (?:existing )?(\w+)", field.description)
        nouns += map(naming.noun, named if is_id or len(words) == 1 else ())
        # card_id may name /driver-cards, if nothing else ends that way.
        longer = [each for each in self.by_noun if is_id and nouns and each.endswith(nouns[0])]
        longer = [each for each in longer if self._ends_in(each, nouns[0])]
        nouns += longer if len(longer) == 1 else []
        return next((self.by_noun[each][0] for each in nouns if self.by_noun.get(each)), None)

    def _ends_in(self, noun: str, last: str) -> bool:
        return any(naming.noun("".join(naming.words(each.name)[-1:])) == last for each in self.by_noun[noun])
