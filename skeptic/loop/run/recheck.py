"""What `check` need not try again."""

from __future__ import annotations

from skeptic.loop.journal import Journal, Planned

# Innocent rivals that come of the API's design or of its description, and not of its rows or of the moment.
# A refusal is not among them: what is refused today may be mangled tomorrow.
_LASTING = {
    *("never_shown", "not_shown", "shown_in_part", "on_request", "not_its_reader", "stale_read", "path_decides"),
    *("no_refusal_promised", "borrowed_rule", "undescribed", "may_add", "nothing_to_lose", "merged", "only_adds"),
}


def is_untestable(journal: Journal, probe: Planned) -> bool:
    """Its calls were made and never gave a verdict, for a reason that lasts as long as the docs do."""
    readings = journal.readings_of(probe.check.id)
    if not readings or not readings[-1].judged or journal.has_verdict(probe.check.id):
        return False
    is_lasting = readings[-1].judgement.winner in (None, *_LASTING)
    return is_lasting and not journal.ledger.count("docs", after=readings[-1].seq)
