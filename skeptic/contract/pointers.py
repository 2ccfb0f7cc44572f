"""JSON pointers, and the `$ref`s that hold them."""

from __future__ import annotations

from urllib.parse import unquote

from skeptic.core.dotted import ABSENT, Json


def join(pointer: str, *names: str | int) -> str:
    for name in names:
        pointer += "/" + str(name).replace("~", "~0").replace("/", "~1")
    return pointer


def split(pointer: str) -> list[str]:
    return [name.replace("~1", "/").replace("~0", "~") for name in pointer.split("/")[1:]]


def of_reference(reference: str) -> str:
    """The pointer after the `#`. People forget its first slash."""
    pointer = unquote(reference.partition("#")[2])
    return "" if pointer in ("", "/") else "/" + pointer.removeprefix("/")


def resolve(document: Json, pointer: str) -> Json:
    """The value at the pointer, or ABSENT."""
    value = document
    for name in split(pointer):
        if isinstance(value, dict) and name in value:
            value = value[name]
        elif isinstance(value, list) and name.isdecimal() and len(name) < 9 and int(name) < len(value):
            value = value[int(name)]
        else:
            return ABSENT
    return value


def reference_of(node: Json) -> str | None:
    """The node's `$ref`. A property that is merely named `$ref` holds a schema, not text."""
    reference = node.get("$ref") if isinstance(node, dict) else None
    return reference if isinstance(reference, str) else None


def target(document: Json, reference: str) -> Json:
    """What a `$ref` points at within the document, or ABSENT."""
    return resolve(document, of_reference(reference)) if reference.startswith("#") else ABSENT


def follow(document: Json, node: Json, pointer: str) -> tuple[Json, str]:
    """The node behind any chain of `$ref`s, and its pointer. Siblings win; a broken chain gives ABSENT."""
    seen: set[str] = set()
    while (reference := reference_of(node)) is not None:
        found = target(document, reference)
        if reference in seen or not isinstance(found, dict):
            return ABSENT, pointer
        seen.add(reference)
        node = found | {name: value for name, value in node.items() if name != "$ref"}
        pointer = of_reference(reference)
    return node, pointer
