"""A listing that takes only values which were set up for its parent, as a refusal under that parent may list."""

from __future__ import annotations

import re

from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.ledger.exchange import Exchange
from skeptic.rig import leads, walks
from skeptic.rig.arguments import leads_elsewhere
from skeptic.rig.session import Caller
from skeptic.rig.walks import View

_TRIES = 4
_MADE_UP = "skeptic"
_QUOTED = re.compile(r"""(?<!\w)['"`\[]([\w.-]{1,40}(?:, ?[\w.-]{1,40})*)['"`\]](?!\w)""")


async def offered(caller: Caller, view: View, refusal: Exchange) -> dict[str, Json]:
    """The input that this refusal asks for, with a value that the next refusal offers and that is then accepted."""
    wanted = {naming.joined(each) for each in leads.missing_names(refusal.body)}
    inputs = [each for each in caller.docs.inputs(view.operation) if naming.joined(each.name) in wanted]
    for name in [each.name for each in inputs if each.schema.type == "string" and not leads_elsewhere(each)][:1]:
        told = (await walks.page(caller, view, "offered", {name: _MADE_UP})).refusal
        lists = [each for _, text in leads.messages(told.body if told else None) for each in _QUOTED.findall(text)]
        words = dict.fromkeys(word.strip() for each in lists for word in each.split(","))
        for word in [each for each in words if each not in (_MADE_UP, name)][:_TRIES]:
            caller.session.borrowed.add(word)
            if not (await walks.page(caller, view, "offered", {name: word})).refusal:
                return {name: word}
    return {}
