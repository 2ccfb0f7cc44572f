"""What a run left on the target, and what it damaged there."""

from __future__ import annotations

from collections import defaultdict

from skeptic.loop.journal import Journal
from skeptic.targets.custody.holdings import Holdings, Row

_NAMED = 10


def leftovers(journal: Journal) -> int:
    """Rows that were made and not seen to go, and creates whose outcome is unknown."""
    count = journal.ledger.count
    return count("object") - count("removed") + count("intent") - count("accounted")


def notes(journal: Journal) -> list[str]:
    """For outputs that are shared, so they name no row."""
    holdings, said = Holdings(journal.ledger), []
    if broken := sorted({each.resource for each in holdings.damages if not each.mended}):
        said.append(f"A write of Skeptic's damaged {', '.join(broken)}. `skeptic cleanup` says how.")
    if left := leftovers(journal):
        said.append(f"Up to {_rows(left)} that Skeptic created may remain. `skeptic cleanup` removes them.")
    return said


def account(holdings: Holdings, *, since: int = 0) -> list[str]:
    """For the user's own eyes: everything that is not as Skeptic found it. Damage undone before `since` is left out."""
    lines = []
    for damage in holdings.damages:
        if not damage.mended:
            lines.append(f"Damage that Skeptic did and could not undo: {damage.what}. It needs repair by hand.")
        elif damage.mended > since:
            lines.append(f"Damage that Skeptic did, now undone: {damage.what}.")
    groups: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in holdings.live:
        groups[row.resource, row.stuck].append(row)
    for (resource, why), rows in groups.items():
        keys = ", ".join(row.name.removeprefix(f"{resource} ") for row in rows[:_NAMED]) + ", ..." * (
            len(rows) > _NAMED
        )
        lines.append(f"Left in {resource}: {_rows(len(rows))} ({keys})" + f", because {why}" * bool(why) + ".")
    if unanswered := [each for each in holdings.intents.values() if not each.refused]:
        where = ", ".join(sorted({each.resource for each in unanswered}))
        lines.append(f"Perhaps left in {where}: {_rows(len(unanswered))} whose create is not accounted for.")
    lines += [f"Perhaps left: {note}." for note in holdings.unsure]
    if not (lines or holdings.is_swept):
        lines.append("Perhaps left: rows made as a side effect, since the listings were not searched.")
    if holdings.live or holdings.intents or holdings.unsure or not holdings.is_swept:
        marks = " or ".join(holdings.unswept_marks[-3:] or list(holdings.run_marks)[-3:])
        lines.append(f"Skeptic's rows have text that starts with {marks}.")
    return lines


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
