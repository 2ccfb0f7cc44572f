"""Finding what a listing must be given, when it refuses a call that has all that its schema requires."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.model.resource import Resource
from skeptic.contract.operations import Parameter
from skeptic.core.dotted import ABSENT, Json
from skeptic.english import naming
from skeptic.ledger.exchange import Exchange
from skeptic.rig import walks
from skeptic.rig.arguments import leads_elsewhere
from skeptic.rig.rows import Rows
from skeptic.rig.session import Caller, Inconclusive
from skeptic.targets.gate import Withheld

_TRIES = 8
_QUOTED = re.compile(r"""(?<!\w)['"`]([^'"`\s]{1,40})['"`](?!\w)""")

_Inputs = dict[str, Json]


async def seek_demands(rows: Rows, operation: str) -> None:
    """Inputs that turn a refusal into a page are sent with every later call."""
    docs, caller = rows.docs, Caller(rows.session)

    async def ask(inputs: _Inputs) -> Exchange:
        path, base = rows.session.path(operation, scope), rows.finder.required_inputs(operation)
        return await caller.call("demands", walks.read_call(docs, operation, path, base | inputs))

    def count(reply: Exchange) -> int:
        listing = docs.model.listings.get(operation)
        return len(listing.rows_of(reply.body) or []) if listing else 0

    if operation in docs.demands or not _optional(rows, operation):
        return
    with contextlib.suppress(Inconclusive, Withheld):
        scope = await rows.scope_for(operation, "bench")
        refusal = await ask({})
        for inputs in list(_tries(rows, operation, refusal))[:_TRIES] if refusal.rejected else ():
            if not (reply := await ask(inputs)).ok:
                continue
            # One input may only look a row up, and a second that the docs name beside it opens a range.
            for more in list(_companions(rows, operation, *inputs))[:_TRIES] if count(reply) < 2 else ():
                wider = await ask(inputs | more)
                if wider.ok and count(wider) > count(reply):
                    inputs, reply = inputs | more, wider
                    break
                if wider.ok and not count(reply) and _are_said_together(rows, operation, inputs | more):
                    inputs |= more  # there may be no rows yet
                    break
            _adopt(rows, operation, inputs)
            return


def _adopt(rows: Rows, operation: str, inputs: _Inputs) -> None:
    docs = rows.docs
    is_span = all(roles.side_of(each) for each in docs.inputs(operation) if each.name in inputs)
    if not (is_span or (len(inputs) > 1 and _are_said_together(rows, operation, inputs))):
        set_apart(docs, operation)
    rows.finder.accepted[operation] = rows.finder.required_inputs(operation) | inputs
    docs.demands[operation] = inputs


def set_apart(docs: Docs, operation: str) -> None:
    """This listing shows only what matches, so a row's absence from it says nothing."""
    resource = docs.resource_of(operation)
    if resource and operation in resource.lists:
        resource.lists.remove(operation)
        docs.model.resources[operation] = Resource(operation, lists=[operation], key=list(resource.key))
        docs.use(docs.model)


def _optional(rows: Rows, operation: str) -> list[Parameter]:
    return [each for each in rows.docs.inputs(operation) if not (each.required or leads_elsewhere(each))]


def _tries(rows: Rows, operation: str, refusal: Exchange) -> Iterator[_Inputs]:
    """Only inputs that the refusal names: another might be accepted because it makes the call mean something else."""
    text = json.dumps(refusal.body, default=str)
    named = [each for each in _optional(rows, operation) if naming.named_in(each.name, text)]
    for each in named:
        yield from ({each.name: value} for value in _values(rows, operation, each))
    if len(named) > 1:
        yield {each.name: value for each in named for value in _values(rows, operation, each)[:1]}


def _companions(rows: Rows, operation: str, name: str, *_: str) -> Iterator[_Inputs]:
    for each in _optional(rows, operation):
        if each.name != name and naming.named_in(name, each.description):
            yield from ({each.name: value} for value in _quoted(each.description)[:1])


def _are_said_together(rows: Rows, operation: str, inputs: _Inputs) -> bool:
    """Whether one sentence names them all, and speaks of all rows."""
    told = (line for each in rows.docs.inputs(operation) for line in re.split(r"\.\s", each.description))
    return any(re.search(r"\ball\b", line) and all(naming.named_in(n, line) for n in inputs) for line in told)


def _values(rows: Rows, operation: str, parameter: Parameter) -> list[Json]:
    docs, schema = rows.docs, parameter.schema.items or parameter.schema
    recorded = rows.session.traffic.values(operation, parameter.name)[
        : not roles.side_of(parameter)
    ]  # a bound hides rows
    rows.session.lend(*recorded)
    found = [docs.settings.params.get(parameter.name), schema.default, *schema.examples, *recorded]
    found += docs.choices(operation, parameter.name, schema)[:2]
    if schema.type == "string" and not schema.enum:
        about = (each.description for each in docs.inputs(operation))
        found += _quoted(parameter.description)
        found += [each for text in about if naming.named_in(parameter.name, text) for each in _quoted(text)[:1]]
        side = roles.side_of(parameter)
        day = "2099-01-01" if side == "upper" else "2000-01-01"
        found += [{"date": day, "date-time": f"{day}T00:00:00Z"}.get(schema.format or "", "a")]
    elif schema.type in ("integer", "number"):
        found.append(max(schema.minimum or 0, 1))
    usable = list({repr(each): each for each in found if each is not None and each is not ABSENT}.values())[:3]
    return [[each] if parameter.schema.type == "array" and not isinstance(each, list) else each for each in usable]


def _quoted(text: str) -> list[str]:
    return [each.replace("\\0", "\0") for each in _QUOTED.findall(text) if "://" not in each]
