"""Tools that have no readOnlyHint, and by their words only read."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from skeptic.contract.effects import effect, says_it_reads
from skeptic.contract.model.actions import chosen_by
from skeptic.contract.model.tool_names import READING, named, told
from skeptic.contract.operations import Operation

# What such a tool reaches is no part of a throwaway copy.
_OUTSIDE = re.compile(r"(?i)\b(web|websites?|internet|online|urls?|https?|remote|external)\b")


def likely_reads(tools: Iterable[Operation]) -> list[Operation]:
    """Those that would pass as reads if they were annotated."""
    silent = (each for each in tools if "readOnlyHint" not in each.annotations and not chosen_by(each.key))
    return [
        each
        for each in silent
        if told(each)[0] in READING and effect(replace(each, annotations={"readOnlyHint": True})).kind == "read"
    ]


def presumed_reads(tools: Iterable[Operation]) -> list[str]:
    """Name and description each say so, and nothing says otherwise, as a server that marks its other reads does."""
    tools = list(tools)
    if any(each.annotations.get("readOnlyHint") for each in tools):
        return []
    return [
        each.key
        for each in likely_reads(tools)
        if named(each.key)[0] in READING and says_it_reads(each) and not _OUTSIDE.search(each.description)
        if not (each.annotations.get("destructiveHint") or each.annotations.get("openWorldHint"))
    ]
