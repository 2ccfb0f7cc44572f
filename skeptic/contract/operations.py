"""What the documentation says, in one shape for every dialect and protocol."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from skeptic.contract.schema import Schema
from skeptic.core.dotted import Json

Location = Literal["path", "query", "header"]
# How a list or an object is written: a=1&a=2, with one of four separators, a[k]=1, as JSON text, or in a path as
# ;a=1,2 or .1,2
Style = Literal["repeat", "comma", "space", "tab", "pipe", "deep", "json", "matrix", "label"]


@dataclass(frozen=True)
class Parameter:
    name: str
    location: Location
    schema: Schema  # carries the parameter's own example too
    required: bool = False
    description: str = ""
    style: Style = "repeat"
    deprecated: bool = False
    pointer: str = ""
    explode: bool = False  # in a path or a header: k=1,l=2 and not k,1,l,2
    reserved: bool = False  # characters such as / and : are sent as they are
    cookie: bool = False  # a call has it among its headers, and it is sent inside Cookie


@dataclass(frozen=True)
class Body:
    schema: Schema
    media_type: str = "application/json"
    required: bool = False
    description: str = ""
    example: Json = None
    pointer: str = ""
    encoding: dict[str, Parameter] = field(default_factory=dict)  # how the fields of a form are written


@dataclass(frozen=True)
class Response:
    description: str = ""
    schema: Schema | None = None  # of the JSON body, when one is described
    headers: dict[str, Parameter] = field(default_factory=dict)  # by lower-case name


@dataclass(frozen=True)
class Operation:
    key: str  # "GET /items" as the description spells the path, or an MCP tool's name
    method: str  # upper case; "TOOL" for an MCP tool, whose arguments are its body
    path: str
    name: str = ""
    summary: str = ""
    description: str = ""
    parameters: tuple[Parameter, ...] = ()  # without those that carry credentials
    body: Body | None = None
    responses: dict[str, Response] = field(default_factory=dict)  # "200", "4XX", "default"
    deprecated: bool = False
    annotations: dict[str, bool] = field(default_factory=dict)  # MCP hints, spelt as on the wire
    pointer: str = ""
    section: str = ""  # what is said of its tags and its path, and so of its neighbours too
    sent_as: str = ""  # the real request, when an adapter rewords this one
    from_examples: bool = False  # its schemas were read off examples, so they guide calls and promise nothing

    @property
    def text(self) -> str:
        return "\n".join(part for part in (self.summary, self.description) if part)

    def located(self, location: Location) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.location == location]

    def parameter(self, name: str) -> Parameter | None:
        return next((parameter for parameter in self.parameters if parameter.name == name), None)

    def response(self, status: int) -> Response | None:
        """The response declared for this status or its range; `default` does not count."""
        return self.responses.get(str(status)) or self.responses.get(f"{status // 100}XX")

    @property
    def result(self) -> Schema | None:
        """The schema of a successful reply."""
        described = (reply.schema for status, reply in sorted(self.responses.items()) if status[0] == "2")
        return next((schema for schema in described if schema is not None), None)


@dataclass(frozen=True)
class Promise:
    operation: str
    parameter: str | None  # a parameter, or a body field (dotted when nested)
    type: str
    value: Json
    source: str  # a JSON pointer, a file and line, or the settings file
    quote: str = ""  # the exact words, when it came from prose


@dataclass
class Contract:
    title: str
    version: str
    description: str
    operations: dict[str, Operation]
    server: str | None = None  # the base URL that the description gives, if it is absolute
    warnings: list[str] = field(default_factory=list)
    document: Json = None  # the description as one self-contained JSON value
    pages: dict[str, str] = field(default_factory=dict)  # further docs, by file name
    extra_promises: list[Promise] = field(default_factory=list)  # from pages, settings or a model
