"""Single calls of any read, listing or not."""

from __future__ import annotations

from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.experiments.checks import Experiment, History, Phase, Probe, Seen, Template
from skeptic.ledger.exchange import Call, Exchange
from skeptic.rig import walks
from skeptic.rig.session import Disturbed


class Glance(Experiment[Seen]):
    """A call or two at an edge. The promise can hold without it."""

    template: ClassVar[Template] = "boundary"
    phase: ClassVar[Phase] = "read"
    calls = 2
    auxiliary = True


def reads(docs: Docs) -> list[str]:
    usable = (key for key, each in docs.operations.items() if each.method in ("GET", "QUERY", "POST", "TOOL"))
    return [key for key in usable if docs.is_read(key)]


async def plain_call(probe: Probe, operation: str, inputs: dict[str, Json] | None = None) -> Call:
    """The operation rightly called, asking for little when it is a listing."""
    path = probe.session.path(operation, await probe.rows.scope_for(operation, "shelf"))
    listing, base = probe.docs.model.listings.get(operation), probe.rows.finder.required_inputs(operation)
    if listing and listing.size:
        base[listing.size] = max(2, probe.docs.promised(operation, listing.size, "minimum") or 0)
    return walks.read_call(probe.docs, operation, path, base | (inputs or {}))


async def ask(probe: Probe, label: str, inputs: dict[str, Json]) -> Exchange:
    return await probe.call(label, await plain_call(probe, probe.check.operation, inputs))


async def ask_once(probe: Probe, label: str, inputs: dict[str, Json]) -> Exchange:
    """For a first reading, another experiment's success with these inputs will do, whatever size of page it asked."""
    call = await plain_call(probe, probe.check.operation, inputs)
    listing = probe.docs.model.listings.get(call.operation)

    def is_idle(name: str, value: Json) -> bool:
        is_paging = listing and (name == listing.size or (name, value) == (listing.position, listing.first))
        return bool(is_paging) and name not in inputs

    def gist(sent: Call) -> str:
        asked = sent.query | dict(dotted.leaves(sent.body))
        return repr((sent.path, sorted(each for each in asked.items() if not is_idle(*each))))

    for each in probe.session.reads.get(call.operation, ()) if probe.is_first and not probe.earlier else ():
        is_alike = each.seq > probe.since and each.success and gist(each.call) == gist(call)
        if is_alike and (whole := probe.session.ledger.exchange(each.seq)).ok:
            probe.cite(label, whole)
            return whole
    return await probe.call(label, call)


async def ask_around(probe: Probe, refused: dict[str, Json], ordinary: dict[str, Json]) -> None:
    """The control for a refusal: the same call between two that do without the input."""
    await ask(probe, "control before", ordinary)
    await ask(probe, "again", refused)
    await ask(probe, "control", ordinary)


def is_served_without(history: History, answer: Exchange) -> bool:
    """Whether the controls of `ask_around` succeeded. An answer that did not repeat between them is noise."""
    if not (history["control before"].ok and history["control"].ok):
        return False
    if (history["again"].status, history["again"].ok) != (answer.status, answer.ok):
        raise Disturbed("the same call got another answer the second time")
    return True
