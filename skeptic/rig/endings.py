"""The ending that a name of our choice needs, such as `.md`, where a tool keeps its rows as files."""

from __future__ import annotations

import re

from skeptic.contract.model.resource import Resource
from skeptic.english import naming
from skeptic.rig import walks
from skeptic.rig.rows import Rows
from skeptic.rig.session import Caller
from skeptic.targets.custody.replies import marks_in

_ENDING = re.compile(r"(?<![\w.])\*?(\.[a-z][a-z0-9]{1,4})\b(?![./])")
_USUAL = (".md", ".txt")
_TRIES = 4


async def learn_ending(rows: Rows, resource: Resource) -> None:
    """The first with which a row is accepted and its listing names it; failing that, the first that is accepted."""
    docs, writer = rows.docs, resource.create or ""
    if writer not in docs.tools or docs.operations[writer].method == "POST" or len(resource.key) != 1:
        return
    if not {"path", "file", "filename", "filepath"} & set(naming.words(resource.key[0])):
        return
    caller, accepted = Caller(rows.session), []
    said = [docs.about(writer, resource.key[0]), docs.text(writer)]
    endings = list(dict.fromkeys(["", *_ENDING.findall(" ".join(said)), *_USUAL]))
    for _ in range(_TRIES):
        if not endings:
            break
        resource.ending = endings.pop(0)
        made = await rows.create(caller, resource)
        if made.row is None:
            endings = list(dict.fromkeys([*_ENDING.findall(str(made.exchange.body)), *endings]))
            continue
        accepted.append(resource.ending)
        views = rows.finder.views(resource, made.row.scope)[:1]
        replies = [(await walks.page(caller, view, "ending")).exchanges[0] for view in views]
        await rows.discard(made.row)
        if all(made.mark in marks_in(each.body) for each in replies):
            accepted = [resource.ending]
            break
        if not (made.row.gone or rows.custody.disposable):
            break  # no more are made until a deletion is seen to work
    resource.ending = next(iter(accepted), "")
    rows.session.record_model()
