"""The id of a row whose create was answered in words, such as "Added note 17"."""

from __future__ import annotations

import re

from skeptic.contract.model.resource import Resource
from skeptic.core.dotted import Json
from skeptic.ledger.exchange import Exchange
from skeptic.rig import walks
from skeptic.rig.finder import Finder
from skeptic.rig.session import Caller
from skeptic.targets.custody.replies import Scope, marks_in, words_of

_TOKEN = re.compile(r"[\w-]*\d[\w-]*")
_CANDIDATES = 4
_LEAD = 6  # characters before the id by which its place is known again


async def key_in_words(
    finder: Finder, caller: Caller, resource: Resource, scope: Scope, reply: Exchange, marks: list[str]
) -> tuple[Json, ...] | None:
    """The word that is shown to lead to the row's mark; for a row with none, the word in the place where that stood."""
    user = resource.read or resource.delete
    if not user or len(resource.key) != 1 or not resource.key[0].lower().endswith("id"):
        return None
    is_number = finder.docs.operations[user].located("path")[-1].schema.type in ("integer", "number")
    text = words_of(reply.body)
    words = [each for each in _TOKEN.finditer(text) if (each[0].isdecimal() or not is_number) and not marks_in(each[0])]
    leads = {(int(each[0]) if is_number else each[0],): text[: each.start()][-_LEAD:] for each in words}
    likeliest = sorted(leads, key=lambda key: leads[key] != finder.id_leads.get(resource.name))[:_CANDIDATES]
    if marks and (key := await _shown(finder, caller, resource, scope, likeliest, marks[0])):
        finder.id_leads[resource.name] = leads[key]
        return key
    placed = [key for key, lead in leads.items() if lead == finder.id_leads.get(resource.name)]
    return placed[0] if len(placed) == 1 else None


async def _shown(
    finder: Finder, caller: Caller, resource: Resource, scope: Scope, keys: list[tuple[Json]], mark: str
) -> tuple[Json] | None:
    if resource.read:
        for key in keys:
            path = finder.session.path(resource.read, scope | {resource.name: key})
            call = walks.read_call(finder.docs, resource.read, path, finder.required_inputs(resource.read))
            if (read := await caller.call("whereabouts", call)).ok and mark in str(read.body):
                return key
        return None
    for view in finder.views(resource, scope)[:1] if keys else ():
        listed = words_of((await walks.page(caller, view, "whereabouts")).exchanges[0].body)
        beside = {word for line in listed.splitlines() if mark in line for word in _TOKEN.findall(line)}
        # Two words in common, such as an id and a priority, leave it open which is the id.
        if len(found := [key for key in keys if str(key[0]) in beside]) == 1:
            return found[0]
    return None
