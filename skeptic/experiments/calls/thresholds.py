"""From what size on a written number comes back in another type."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable

from skeptic.core import dotted
from skeptic.experiments.checks import Probe
from skeptic.ledger.exchange import Exchange
from skeptic.rig.session import Inconclusive, answered

Shows = Callable[[Exchange], bool]  # whether a reply has the fault

_ROUND = sorted({*(digit * 10**power for digit in (1, 2, 5) for power in range(2, 8)), 2**15 - 1, 2**16 - 1, 2**24})


async def last_sound(low: int, high: int, is_sound: Callable[[int], Awaitable[bool]]) -> int:
    """Between a sound number and an unsound one: round numbers first, and the neighbours of those, then by halves."""
    while inside := [each for each in _ROUND if low < each < high]:
        middle = inside[len(inside) // 2]
        low, high = (middle, high) if await is_sound(middle) else (low, middle)
    guesses = [high - 1, low + 1]
    while high - low > 1:
        middle = guesses.pop() if guesses else (low + high) // 2
        low, high = (middle, high) if await is_sound(middle) else (low, middle)
    return low


async def narrow(probe: Probe, path: str, high: int, shows: Shows) -> None:
    """Write the numbers on either side of the threshold, if an ordinary one is sound."""
    rows, operation, resource = probe.rows, probe.check.operation, probe.resource

    async def is_sound(number: int) -> bool:
        if operation == resource.create:
            answer = (await rows.create(probe, resource, values={path: number}, label="edge")).exchange
        else:
            async with rows.borrowed(resource) as row:
                answer = await rows.update(probe, operation, row, {path: number}, "edge")
                if answer.ok:  # the next borrower must not be served the row as it was before
                    await rows.finder.read_back(probe, row, "read", rows.shows(resource, {path: number}))
        return answered(answer).ok and not shows(answer)

    known = [each.value for each in probe.earlier if type(each.value) is int and path.endswith(each.parameter or "?")]
    if known and await is_sound(known[-1]) and not await is_sound(known[-1] + 1):
        return
    try:
        low = await rows.fresh(operation, probe.docs.form(operation)[path])
    except Inconclusive:
        return
    if type(low) is int and low < high and await is_sound(low):
        await last_sound(low, high, is_sound)


def sent_number(exchange: Exchange, path: str) -> int | None:
    number = dotted.get(exchange.call.body, path)
    return number if type(number) is int else None


def threshold(replies: Iterable[Exchange], path: str, shows: Shows) -> int | None:
    """The number up to which every reply was sound, where the next and all above it were not."""
    tried = [(number, shows(each)) for each in replies if each.ok and (number := sent_number(each, path)) is not None]
    sound = max((number for number, is_faulty in tried if not is_faulty), default=None)
    faulty = min((number for number, is_faulty in tried if is_faulty), default=None)
    return sound if sound is not None and faulty == sound + 1 else None
