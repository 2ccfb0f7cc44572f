"""The operations of a Swagger 2 or OpenAPI 3 document. Either dialect's spelling is taken wherever it appears."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from skeptic.contract import pointers
from skeptic.contract.operations import Body, Location, Operation, Parameter, Response, Style
from skeptic.contract.schema import Schema
from skeptic.core.dotted import ABSENT, Json

METHODS = ("get", "put", "post", "delete", "patch", "head", "options", "trace", "query")
MORE_METHODS = "additionalOperations"
FROM_EXAMPLES = "x-skeptic-from-examples"
MOST_PARAMETERS = 1000
FORM = "application/x-www-form-urlencoded"

_LOCATIONS: dict[str, Location] = {"path": "path", "query": "query", "header": "header", "cookie": "header"}
_TRANSPORT_HEADERS = {"authorization", "content-type", "accept", "content-length", "host", "cookie"}
_STYLES: dict[str, Style] = {"csv": "comma", "ssv": "space", "pipes": "pipe", "multi": "repeat", "deepObject": "deep"}
_STYLES |= {"tsv": "tab", "spaceDelimited": "space", "pipeDelimited": "pipe"}
_PATH_STYLES: dict[str, Style] = {"matrix": "matrix", "label": "label"}
_SESSION_COOKIE = re.compile(r"sess|token|auth(?!or\b)|[cx]srf|jwt|secret|key$|sid$")
_NOT_SCHEMA = {"name", "in", "required", "description", "schema", "content", "style", "explode", "collectionFormat"}

Placed = tuple[dict[str, Json], str]  # a node and its pointer


def mapping(value: Json) -> dict[str, Json]:
    return value if isinstance(value, dict) else {}


def words(value: Json) -> str:
    return str(value).strip() if isinstance(value, str | int | float) else ""


def security_schemes(document: Json) -> list[dict[str, Json]]:
    modern = mapping(mapping(mapping(document).get("components")).get("securitySchemes"))
    schemes = [*modern.values(), *mapping(mapping(document).get("securityDefinitions")).values()]
    return [mapping(pointers.follow(document, scheme, "")[0]) for scheme in schemes]


def _is_json(media_type: str) -> bool:
    return media_type == "*/*" or ("json" in media_type.lower() and not re.search("ndjson|jsonl|json-seq", media_type))


def _preference(media_type: str) -> int:
    bare = media_type.partition(";")[0].strip().lower()
    if bare == "application/json":
        return 0
    if _is_json(bare):
        return 2 if "json-patch" in bare else 1
    return {FORM: 3, "multipart/form-data": 4}.get(bare, 5)


def _best(media_types: Json, fallback: str) -> str:
    listed = [each for each in media_types if isinstance(each, str)] if isinstance(media_types, list | dict) else []
    return min(listed, key=_preference, default=fallback)


class Reader:
    def __init__(self, document: dict[str, Json]) -> None:
        self.document = document
        self.warnings: list[str] = []
        self.servers: dict[str, Json] = {}  # by operation, where it or its path names its own
        self._root = Schema({}, document)
        keys = (scheme for scheme in security_schemes(document) if scheme.get("type") == "apiKey")
        self._credentials = {(words(key.get("in")), words(key.get("name")).lower()) for key in keys}

    def operations(self) -> Iterator[Operation]:
        for path, raw in mapping(self.document.get("paths")).items():
            if path.startswith("x-"):
                continue
            item, pointer = self._follow(raw, pointers.join("/paths", path))
            if not isinstance(item, dict):
                self.warnings.append(f"Skipped {path}: its entry is not an object, or its $ref leads nowhere.")
                continue
            for method, entry, at in self._methods(path, item, pointer):
                key = f"{method.upper()} {path}"
                node, place = self._follow(entry, at)
                if flaw := _flaw(node, item):
                    self.warnings.append(f"Skipped {key}: {flaw}.")
                    continue
                if servers := node.get("servers") or item.get("servers"):
                    self.servers[key] = servers
                yield self._operation(key, (node, place), (item, pointer))

    def _methods(self, path: str, item: dict[str, Json], pointer: str) -> Iterator[tuple[str, Json, str]]:
        for method, entry in item.items():
            if method.lower() in METHODS:
                yield method, entry, pointers.join(pointer, method)
        for method, entry in mapping(item.get(MORE_METHODS)).items():
            # CONNECT opens a tunnel, and TOOL is our word for an MCP call.
            if re.fullmatch(r"[A-Za-z][A-Za-z_-]*", method) and method.lower() not in (*METHODS, "connect", "tool"):
                yield method, entry, pointers.join(pointer, MORE_METHODS, method)
            else:
                self.warnings.append(f"Skipped {method} {path}: that method cannot stand under {MORE_METHODS}.")

    def _follow(self, node: Json, pointer: str) -> tuple[Json, str]:
        return pointers.follow(self.document, node, pointer)

    def _operation(self, key: str, placed: Placed, item: Placed) -> Operation:
        node, pointer = placed
        method, _, spelt = key.partition(" ")
        path = "/" + spelt.partition("#")[0].removeprefix("/")  # a fragment only tells two entries apart
        declared = self._declared(key, item, placed)
        for location, name in declared:  # some write `/tasks/:id`, as their router does
            if location == "path" and "/:" in path:
                path = re.sub(rf"(?<=/):{re.escape(name)}(?=/|$)", lambda match: f"{{{match[0][1:]}}}", path)
        in_path = dict.fromkeys(re.findall(r"\{([^{}]+)\}", path))
        parameters = [
            self._parameter(name, _LOCATIONS[location], *each)
            for (location, name), each in declared.items()
            if location in _LOCATIONS and (location != "path" or name in in_path)
        ]
        parameters = [member for each in parameters for member in _opened(each)]
        parameters += [
            Parameter(name, "path", Schema({"type": "string"}, pointer=pointer), required=True, pointer=pointer)
            for name in in_path
            if ("path", name) not in declared
        ]
        body = self._body(node, pointer) or self._swagger_body(node, pointer, declared)
        if body and method in ("GET", "HEAD", "DELETE") and body.schema.closed and not body.schema.properties:
            body = None
        return Operation(
            key=key,
            method=method,
            path=path,
            name=words(node.get("operationId")),
            summary=self._text(node.get("summary")),
            description=self._text(node.get("description")),
            parameters=tuple(parameters),
            body=body,
            responses=self._responses(node, pointer),
            deprecated=node.get("deprecated") is True,
            pointer=pointer,
            section=self._section(node, item[0]),
            sent_as=words(node.get("x-skeptic-sent-as")),
            from_examples=node.get(FROM_EXAMPLES) is True,
        )

    def _section(self, node: Json, item: Json) -> str:
        own = node.get("tags")
        texts = [self._tags.get(name, "") for name in own if isinstance(name, str)] if isinstance(own, list) else []
        return "\n\n".join(filter(None, (*texts, self._text(item.get("summary")), self._text(item.get("description")))))

    @cached_property
    def _tags(self) -> dict[str, str]:
        listed = self.document.get("tags")
        tags = (each for each in listed if isinstance(each, dict)) if isinstance(listed, list) else ()
        return {words(each.get("name")): self._text(each.get("description")) for each in tags}

    def _text(self, value: Json) -> str:
        reference = pointers.reference_of(value)
        return words(pointers.target(self.document, reference) if reference else value)

    def _declared(self, key: str, *owners: Placed) -> dict[tuple[str, str], Placed]:
        declared: dict[tuple[str, str], Placed] = {}
        for owner, pointer in owners:
            for index, raw in enumerate(owner.get("parameters") or ()):
                node, place = self._follow(raw, pointers.join(pointer, "parameters", index))
                location, name = words(mapping(node).get("in")).lower(), words(mapping(node).get("name"))
                if not location or not (name or location == "body"):
                    self.warnings.append(f"{key}: left out parameter {index + 1}, which has no name or no place.")
                elif location not in (*_LOCATIONS, "body", "formdata"):
                    self.warnings.append(f"{key}: left out {name}, since `in: {location}` is no place for a parameter.")
                elif not self._is_credential(location, name.lower(), node):
                    declared[location, name] = (node, place)
        return declared

    def _is_credential(self, location: str, name: str, node: dict[str, Json]) -> bool:
        if (location, name) in self._credentials or (location == "header" and name in _TRANSPORT_HEADERS):
            return True
        if location == "cookie" and _SESSION_COOKIE.search(name):
            return True
        said = words(node.get("description")).lower()
        return location != "path" and name in ("token", "access_token") and said.startswith("authentication token")

    def _parameter(self, name: str, location: Location, node: dict[str, Json], pointer: str) -> Parameter:
        content = mapping(node.get("content"))
        media_type = _best(content, "")
        holder, place = node, pointer
        if content:
            holder, place = mapping(content[media_type]), pointers.join(pointer, "content", media_type)
        examples = self._examples(node) + (self._examples(holder) if content else [])
        if "schema" in holder:
            raw, place = mapping(holder["schema"]), pointers.join(place, "schema")
        else:
            raw = _inline_schema(node)
        schema = self._root.view(raw, place)
        if examples:
            own = {keyword: value for keyword, value in raw.items() if keyword not in ("example", "x-example")}
            inherited = [each for each in schema.examples if each not in examples]
            schema = self._root.view(own | {"examples": examples + inherited}, place)
        description = self._text(node.get("description"))
        # Many describe an object, name no style, and say in words that it is sent as JSON.
        said_json = schema.type == "object" and not {"style", "explode"} & node.keys() and "JSON" in description.upper()
        return Parameter(
            name=name,
            location=location,
            schema=schema,
            required=location == "path" or node.get("required") in (True, "true"),
            description=description,
            style="json" if _is_json(media_type) or said_json else _style(node, location),
            deprecated=node.get("deprecated") is True,
            pointer=pointer,
            explode=node.get("explode") is True,
            reserved=node.get("allowReserved") is True,
            cookie=words(node.get("in")).lower() == "cookie",
        )

    def _examples(self, node: dict[str, Json]) -> list[Json]:
        named = (mapping(self._follow(each, "")[0]) for each in mapping(node.get("examples")).values())
        found = [node.get("example"), node.get("x-example"), *(each.get("value") for each in named)]
        return [each for each in found if each is not None]

    def _body(self, operation: dict[str, Json], pointer: str) -> Body | None:
        node, pointer = self._follow(operation.get("requestBody"), pointers.join(pointer, "requestBody"))
        if node is ABSENT:
            return Body(Schema({}), pointer=pointer)
        content = mapping(mapping(node).get("content"))
        if not content:
            return None
        media_type = _best(content, "")
        media = mapping(content[media_type])
        schema = self._root.view(media.get("schema", {}), pointers.join(pointer, "content", media_type, "schema"))
        is_form = _sendable(media_type) in (FORM, "multipart/form-data")
        return Body(
            schema=schema,
            media_type=_sendable(media_type),
            required=node.get("required") is True,
            description=self._text(node.get("description")),
            example=next(iter(self._examples(media)), None),
            pointer=pointer,
            encoding=_encoding(schema, mapping(media.get("encoding"))) if is_form else {},
        )

    def _swagger_body(
        self, operation: dict[str, Json], pointer: str, declared: dict[tuple[str, str], Placed]
    ) -> Body | None:
        consumes = operation.get("consumes", self.document.get("consumes"))
        for (location, _), (node, place) in reversed(declared.items()):
            if location == "body":
                return Body(
                    schema=self._root.view(node.get("schema", {}), pointers.join(place, "schema")),
                    media_type=_sendable(_best(consumes, "application/json")),
                    required=node.get("required") is True,
                    description=self._text(node.get("description")),
                    example=next(iter(self._examples(node)), None),
                    pointer=place,
                )
        fields = {name: each for (location, name), each in declared.items() if location == "formdata"}
        if not fields:
            return None
        required = [name for name, (node, _) in fields.items() if node.get("required") is True]
        properties = {
            name: _inline_schema(node) | {"description": self._text(node.get("description"))}
            for name, (node, _) in fields.items()
        }
        offered = consumes if isinstance(consumes, list) else []
        upload = any(node.get("type") == "file" for node, _ in fields.values())
        multipart = upload or ("multipart/form-data" in offered and FORM not in offered)
        schema = self._root.view({"type": "object", "properties": properties, "required": required}, pointer)
        # The object is ours, so its members are told where they were really declared.
        schema.properties = {name: self._root.view(properties[name], place) for name, (_, place) in fields.items()}
        encoding = {
            name: Parameter(name, "query", schema.properties[name], style=_style(node, "query"))
            for name, (node, _) in fields.items()
        }
        media_type = "multipart/form-data" if multipart else FORM
        return Body(schema, media_type, bool(required), pointer=pointer, encoding=encoding)

    def _responses(self, operation: dict[str, Json], pointer: str) -> dict[str, Response]:
        produces = _best(operation.get("produces", self.document.get("produces")), "application/json")
        responses = {}
        for status, raw in mapping(operation.get("responses")).items():
            if not re.fullmatch(r"[1-5](\d\d|XX)|DEFAULT", status.upper()):
                continue
            found, place = self._follow(raw, pointers.join(pointer, "responses", status))
            node = mapping(found)
            holder, at, media_type = node, place, produces
            if content := mapping(node.get("content")):
                media_type = _best(content, "")
                holder, at = mapping(content[media_type]), pointers.join(place, "content", media_type)
            schema = None
            if _is_json(media_type) and isinstance(holder.get("schema"), dict):
                schema = self._root.view(holder["schema"], pointers.join(at, "schema"))
            headers = {}
            for name, header in mapping(node.get("headers")).items():
                described, at = self._follow(header, pointers.join(place, "headers", name))
                headers[name.lower()] = self._parameter(name, "header", mapping(described), at)
            key = "default" if status.lower() == "default" else status.upper()
            responses[key] = Response(self._text(node.get("description")), schema, headers)
        return responses


def _flaw(node: Json, item: dict[str, Json]) -> str | None:
    if not isinstance(node, dict):
        return "it is not an object, or its $ref leads nowhere"
    if not all(isinstance(owner.get("parameters") or [], list) for owner in (node, item)):
        return "its parameters are not a list"
    if sum(len(owner.get("parameters") or []) for owner in (node, item)) > MOST_PARAMETERS:
        return f"it has more than the limit of {MOST_PARAMETERS:,} parameters"
    return None if isinstance(node.get("responses") or {}, dict) else "its responses are not an object"


def _opened(parameter: Parameter) -> list[Parameter]:
    """An object of paging inputs is what it is on the wire: `page[size]`, `page[after]` and so on."""
    members = parameter.schema.properties
    is_paging = parameter.style == "deep" and parameter.name.lower() in ("page", "paging", "pagination")
    if not (is_paging and members) or any(each.type in ("object", "array") for each in members.values()):
        return [parameter]
    return [
        Parameter(
            f"{parameter.name}[{name}]",
            "query",
            each,
            parameter.required and name in parameter.schema.required,
            each.description,
            pointer=each.pointer,
        )
        for name, each in members.items()
    ]


def _inline_schema(parameter: dict[str, Json]) -> dict[str, Json]:
    return {keyword: value for keyword, value in parameter.items() if keyword not in _NOT_SCHEMA}


def _sendable(media_type: str) -> str:
    bare = media_type.partition(";")[0].strip().lower()
    return "application/json" if "*" in bare and _is_json(bare) else bare


def _encoding(form: Schema, declared: dict[str, Json]) -> dict[str, Parameter]:
    """A field with any word on its style is written as in a query. Without one, an object is JSON text."""
    encoding = {}
    for name, schema in form.properties.items():
        node = mapping(declared.get(name))
        styled = bool({"style", "explode", "allowReserved"} & node.keys())
        is_json = not styled and (schema.type == "object" or "json" in words(node.get("contentType")).lower())
        style = "json" if is_json else _style(node, "query")
        encoding[name] = Parameter(name, "query", schema, style=style, reserved=node.get("allowReserved") is True)
    return encoding


def _style(node: dict[str, Json], location: Location) -> Style:
    if "schema" not in node and node.get("type") == "array":
        return _STYLES.get(words(node.get("collectionFormat")), "comma")
    if location == "path":
        return _PATH_STYLES.get(words(node.get("style")), "comma")
    if style := _STYLES.get(words(node.get("style"))):
        return "repeat" if node.get("explode") is True and style != "deep" else style
    is_form = location == "query" or words(node.get("in")).lower() == "cookie"
    return "repeat" if is_form and node.get("explode") is not False else "comma"
