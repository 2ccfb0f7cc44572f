"""The forms in which a GraphQL API is offered, so that each is refused by name."""

from __future__ import annotations

import re

from skeptic.core.dotted import Json
from skeptic.core.errors import InputError

_ADDRESS = re.compile(r"(?i)^https?://[^/]*(/.*)?/(graphi?ql|gql)(/v\d+)?/?$|\.(graphqls?|gql)$")
_DEFINITION = re.compile(
    r"(?m)^[ \t]*(?:extend )?(?:schema|(?:type|input|interface|query|mutation) \w[\w &]{0,200}) ?\{"
)


def unsupported(what: str) -> InputError:
    return InputError(
        f"{what}, and GraphQL is not supported. Skeptic tests HTTP APIs that have an OpenAPI description or a Postman "
        "collection, and tools. If an agent reaches this API through an MCP server, give that with --mcp."
    )


def is_address(source: str) -> bool:
    """Of an endpoint or a schema file."""
    return _ADDRESS.search(source) is not None


def is_schema_text(text: str) -> bool:
    is_description = re.search(r"""(?m)^["']?(openapi|swagger|paths)["']?:|\A\s*[{\[]""", text)
    return not is_description and _DEFINITION.search(text) is not None


def is_introspection(document: dict[str, Json]) -> bool:
    return any(isinstance(each, dict) and "__schema" in each for each in (document, document.get("data")))
