"""The id of a row whose create was answered in words, such as "Added note 17"."""

from __future__ import annotations

import re

from skeptic.contract.dotted import Json
from skeptic.contract.resource import Resource
from skeptic.experiments import walks
from skeptic.experiments.finder import Finder
from skeptic.experiments.session import Caller
from skeptic.ledger.exchange import Exchange
from skeptic.targets.custody import Scope

_TOKEN = re.compile(r"[\w-]*\d[\w-]*")
_CANDIDATES = 4


def _text(body: Json) -> str:
    value = next(iter(body.values())) if isinstance(body, dict) and len(body) == 1 else body
    return value if isinstance(value, str) else ""


async def key_in_words(
    finder: Finder, caller: Caller, resource: Resource, scope: Scope, reply: Exchange, mark: str
) -> tuple[Json, ...] | None:
    """A word of the reply is taken only if a read by it, or its line in a listing, shows the row's own mark."""
    docs, user = finder.docs, resource.read or resource.delete
    if not user or len(resource.key) != 1 or not resource.key[0].lower().endswith("id"):
        return None
    is_number = docs.operations[user].located("path")[-1].schema.type in ("integer", "number")
    words = [each for each in dict.fromkeys(_TOKEN.findall(_text(reply.body))) if each.isdecimal() or not is_number]
    keys = [(int(each) if is_number else each,) for each in words[:_CANDIDATES]]
    if resource.read:
        for key in keys:
            path = finder.session.path(resource.read, scope | {resource.name: key})
            call = walks.read_call(docs, resource.read, path, finder.required_inputs(resource.read))
            if (read := await caller.call("whereabouts", call)).ok and mark in str(read.body):
                return key
        return None
    for view in finder.views(resource, scope)[:1] if keys else ():
        listed = _text((await walks.page(caller, view, "whereabouts")).exchanges[0].body)
        beside = {word for line in listed.splitlines() if mark in line for word in _TOKEN.findall(line)}
        # Two words in common, such as an id and a priority, leave it open which is the id.
        if len(found := [key for key in keys if str(key[0]) in beside]) == 1:
            return found[0]
    return None
