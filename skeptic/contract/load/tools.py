"""An MCP server's list of tools as a Contract. A tool's arguments are its body."""

from __future__ import annotations

from skeptic.contract import pointers
from skeptic.contract.load.openapi import mapping, words
from skeptic.contract.load.parsing import check_size
from skeptic.contract.operations import Body, Contract, Operation, Response
from skeptic.contract.schema import Schema
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError

TOOL = "TOOL"
PYTHON = "pythonTools"  # a member of the document, when its tools are Python's and no server's
# Among an operation's annotations: its name stands in for readOnlyHint, which a function cannot have. It is no promise.
NAMED_AS_READ = "namedAsRead"
_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
# The protocol has one way to fail, so a tool promises no particular status.
_FAILURE = Response("An error result, when the call fails.")


def is_tool_list(document: Json) -> bool:
    return isinstance(document, dict) and isinstance(document.get("tools"), list) and "paths" not in document


def is_python(document: Json) -> bool:
    return mapping(document).get(PYTHON) is True


def from_tools(document: Json) -> Contract:
    """The document has `tools`, `serverInfo` and `instructions`, spelt as on the wire."""
    check_size(document, "The server's list of tools")
    operations: dict[str, Operation] = {}
    warnings = []
    for place, tool in enumerate(map(mapping, document["tools"])):
        name = words(tool.get("name"))
        if name in operations:
            warnings.append(f"Two tools are named {name!r}; the first is used.")
        elif name:
            operations[name] = _operation(name, tool, pointers.join("/tools", place), is_python(document))
    if not operations:
        raise InputError("The MCP server offers no tools, and only tools are tested. Check its arguments and settings.")
    info = mapping(document.get("serverInfo"))
    title = words(info.get("title")) or words(info.get("name")) or "Untitled MCP server"
    instructions = words(document.get("instructions"))
    return Contract(title, words(info.get("version")), instructions, operations, None, warnings, document)


def _operation(name: str, tool: dict[str, Json], pointer: str, is_function: bool) -> Operation:
    takes = Schema(mapping(tool.get("inputSchema")), pointer=f"{pointer}/inputSchema")
    gives = Schema(mapping(tool.get("outputSchema")), pointer=f"{pointer}/outputSchema")
    # One string member is a frame around text, and says nothing of what the text holds.
    is_described = [each.type for each in gives.properties.values()] not in ([], ["string"])
    if is_function:  # which returns its value with no frame
        is_described = bool(gives.properties) or gives.type == "array"
    hints, description = mapping(tool.get("annotations")), words(tool.get("description"))
    annotations = {hint: hints[hint] for hint in _HINTS if isinstance(hints.get(hint), bool)}
    is_silent = "readOnlyHint" not in annotations and not annotations.get("destructiveHint")
    if is_function and is_silent and name.lower().startswith(("get_", "list_", "search_")):
        annotations[NAMED_AS_READ] = True
    return Operation(
        key=name,
        method=TOOL,
        path=name,
        name=name,
        description=description,
        body=Body(takes, pointer=takes.pointer),
        responses={"200": Response(schema=gives if is_described else None), "4XX": _FAILURE},
        deprecated="DEPRECATED" in description or description.lower().lstrip("[(* ").startswith("deprecated"),
        annotations=annotations,
        pointer=pointer,
    )
