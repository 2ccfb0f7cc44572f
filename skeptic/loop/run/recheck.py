"""What `check` need not try again."""

from __future__ import annotations

from skeptic.loop.journal import Journal, Planned

# Innocent rivals that come of the API's design or of its description, and not of its rows or of the moment.
# A refusal is not among them: what is refused today may be mangled tomorrow.
_LASTING = {
    *("never_shown", "not_shown", "shown_in_part", "on_request", "not_its_reader", "stale_read", "path_decides"),
    *("no_refusal_promised", "borrowed_rule", "undescribed", "may_add", "nothing_to_lose", "merged", "only_adds"),
}


def worth_reading(journal: Journal, probes: list[Planned]) -> list[Planned]:
    """Without those whose calls were made and never gave a verdict, for a reason that lasts as long as the docs do."""
    docs = journal.ledger.last("docs")

    def is_untestable(check: str) -> bool:
        readings = journal.readings_of(check)
        if not readings or not readings[-1].judged or journal.has_verdict(check):
            return False
        is_lasting = readings[-1].judgement.winner in (None, *_LASTING)
        return is_lasting and docs is not None and readings[-1].seq > docs.seq

    return [each for each in probes if not is_untestable(each.check.id)]
