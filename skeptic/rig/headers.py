"""The headers that every call of an operation carries."""

from __future__ import annotations

from skeptic.contract.docs import Docs
from skeptic.core.dotted import ABSENT
from skeptic.targets.http.wire import header_text


def required_headers(docs: Docs, operation: str) -> dict[str, str]:
    """Those whose value the user or the description gives, such as an API version."""
    headers, described = {}, docs.operations[operation]
    for each in described.located("header"):
        choices = (each.schema.items or each.schema).enum or []
        given = [docs.settings.params.get(each.name), each.schema.default, *(each.schema.enum or []), *choices]
        usable = [value for value in given if value not in (None, ABSENT, "", [])]
        if each.required and usable:
            headers[each.name] = header_text(described, each.name, usable[0])
    return headers
