"""Finding which optional fields can be sent together, so that one that cannot be filled does not block the rest."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Awaitable, Callable

from skeptic.ledger.exchange import Exchange
from skeptic.rig import bodies
from skeptic.rig.rows import NoSafeValue
from skeptic.rig.search import Search
from skeptic.targets.gate import Withheld

_VARIATIONS = 4  # of one field


async def sift(search: Search, send: Callable[[list[str]], Awaitable[Exchange]], paths: list[str]) -> None:
    """A field that a refusal names is varied, and then given up. Where none is named, it is found by halving."""
    refusals = Counter[str]()

    async def accepted(kept: list[str], more: list[str]) -> list[str]:
        if not more:
            return kept
        answer = None
        with contextlib.suppress(NoSafeValue, Withheld):
            answer = await send(kept + more)
        if answer and answer.ok:
            return kept + more
        fields = [search.fields[path] for path in more]
        culprits = fields if len(more) == 1 else bodies.singled_out(answer, fields) if answer else []
        if not culprits:
            half = len(more) // 2
            return await accepted(await accepted(kept, more[:half]), more[half:])
        for each in culprits:
            refusals[each.path] += 1
            if each.path in search.recipe.answers:
                why = f"{search.operation} answered {answer.status}" if answer else "it was withheld"
                search.rows.give_up_answer(search.resource, each.path, why, is_withheld=not answer)
            elif not (answer and refusals[each.path] <= _VARIATIONS and await search.vary(each, answer)):
                search.give_up(each)
                search.recipe.unusable.add(each.path)
                more = [path for path in more if path != each.path]
        return await accepted(kept, more)

    # Answers first and together: one may need another, and none should be blamed for a made-up value.
    given = [path for path in paths if path in search.recipe.answers]
    await accepted(await accepted([], given), [path for path in paths if path not in given])
