"""Tools that may keep a value under a name, such as `set` and `get`. An experiment says which reader gives it back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from skeptic.contract.model.tool_names import is_address, told
from skeptic.contract.operations import Operation
from skeptic.contract.schema import Schema

# The headers of a call whose reply is a stored text, which must not be parsed even if it looks like JSON.
VERBATIM = {"accept": "text/plain"}


@dataclass(frozen=True)
class Pair:
    noun: str
    writer: str
    address: tuple[str, ...]  # the arguments that name the value
    readers: list[str]  # likeliest first
    deleter: str | None


def guess(tools: Sequence[Operation], is_read: Callable[[str], bool]) -> list[Pair]:
    """No tool serves two pairs, and a writer with a reader of its own family chooses first."""
    roles = {tool.key: told(tool) for tool in tools}
    free, found = list(tools), []

    def having(role: str, family: str) -> list[Operation]:
        fitting = (each for each in free if roles[each.key][0] == role and is_read(each.key) == (role == "read"))
        return sorted(fitting, key=lambda each: (roles[each.key][1] != family, -len(_required(each))))

    for must_be_kin in (True, False):
        for writer in having("put", ""):
            family, takes = roles[writer.key][1], _required(writer)
            readers = [each for each in having("read", family) if _leaves_a_text(takes, _required(each))]
            if not readers or (must_be_kin and roles[readers[0].key][1] != family):
                continue
            address = _required(readers[0]).keys()
            readers = readers[:1] if must_be_kin else [each for each in readers if _required(each).keys() == address]
            deleters = [each for each in having("delete", family) if _required(each).keys() == address][:1]
            free = [each for each in free if each not in (writer, *readers, *deleters)]
            deleter = deleters[0].key if deleters else None
            found.append(Pair(f"{family}value", writer.key, tuple(address), [each.key for each in readers], deleter))
    return found


def _required(tool: Operation) -> dict[str, Schema]:
    takes = tool.body.schema if tool.body else Schema({})
    return {name: each for name, each in takes.properties.items() if name in takes.required}


def _leaves_a_text(takes: dict[str, Schema], address: dict[str, Schema]) -> bool:
    """The reader asks only for names that a mark can fill, and the writer takes those and one value."""
    values = [each for name, each in takes.items() if name not in address]
    are_names = all(name in takes and _is_text(each) and not is_address(name) for name, each in address.items())
    return bool(address) and are_names and len(values) == 1 and any(map(_is_text, values[0].alternatives or values))


def _is_text(schema: Schema) -> bool:
    return schema.type in ("string", None) and not (schema.enum or schema.format or schema.pattern)
