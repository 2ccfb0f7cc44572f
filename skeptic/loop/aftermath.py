"""What a run left on the target, and what it damaged there."""

from __future__ import annotations

from skeptic.loop.journal import Journal


def notes(journal: Journal) -> list[str]:
    left = leftovers(journal)
    rows = f"{left:,} row{'s' * (left != 1)}"
    return [f"Up to {rows} that Skeptic created may remain. `skeptic cleanup` removes them."] if left else []


def leftovers(journal: Journal) -> int:
    """Rows that were made and not seen to go, and creates whose outcome is unknown."""
    count = journal.ledger.count
    return count("object") - count("removed") + count("intent") - count("accounted")
