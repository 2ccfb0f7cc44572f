"""Pairing a writer with its reader: write a mark under a random name, and see which read gives it back, and how."""

from __future__ import annotations

from skeptic.contract.docs import Docs
from skeptic.contract.model.resource import Resource
from skeptic.contract.model.tool_names import told
from skeptic.ledger.exchange import Exchange
from skeptic.rig.rows import Rows
from skeptic.rig.session import Caller, Inconclusive, answered
from skeptic.targets.custody.replies import Scope, unmarked, words_of


def lone_value(docs: Docs, resource: Resource) -> str | None:
    """The one thing that a tool must be given to write under a name of the caller's choice."""
    writer = resource.create or ""
    if writer not in docs.tools or docs.operations[writer].method != "PUT" or not resource.read:
        return None
    required = [path for path, each in docs.form(writer).items() if each.required]
    return required[0] if len(required) == 1 else None


async def confirm_pair(rows: Rows, resource: Resource) -> None:
    if not (field := lone_value(rows.docs, resource)):
        return
    schema = rows.docs.form(resource.create or "")[field].schema
    if (schema.alternatives or [schema])[0].type not in ("string", None):
        return
    caller, custody, guessed = Caller(rows.session), rows.custody, resource.read
    readers = [guessed or "", *_other_readers(rows, resource)]
    home, value = await rows.home(resource, "bench"), custody.new_mark()

    async def ask(reader: str, scope: Scope) -> Exchange:
        return answered(await caller.call("pairing", rows.call(reader, scope)))

    # Some readers answer for a free name with a success, such as "(nil)". Nothing has a name that was just drawn.
    free = home | {resource.name: (custody.new_mark(),) * len(resource.key)}
    blanks = {reader: await ask(reader, free) for reader in readers}
    resource.read = None  # until one is seen to answer, it is the mark in the name that shows it to be free
    try:
        row = (await rows.create(caller, resource, values={field: value})).row
    finally:
        resource.read = guessed
    if row is None:
        return
    is_paired = told(rows.docs.tools[guessed or ""])[1] == told(rows.docs.tools[resource.create or ""])[1]
    for reader in readers:
        read = await ask(reader, row.scope)
        if read.ok and value in str(read.body):
            resource.read, is_paired = reader, True
            resource.nothing = unmarked(blanks[reader].body) if blanks[reader].ok else None
            is_row = isinstance(read.body, dict) and field in read.body
            resource.whole = field if words_of(read.body) == value and not is_row else ""
            break
    rows.docs.use(rows.docs.model)
    rows.session.record_model()
    await rows.discard(row)
    if not is_paired:
        raise Inconclusive(f"no read gives back what {resource.create} writes")


def _other_readers(rows: Rows, resource: Resource) -> list[str]:
    """Reads that take the same names, and that nothing else has claimed."""
    docs = rows.docs
    address = docs.model.bindings.get(resource.read or "")
    alike = (key for key, bound in docs.model.bindings.items() if bound == address)
    return [key for key in alike if docs.is_read(key) and docs.resource_of(key) is None]
