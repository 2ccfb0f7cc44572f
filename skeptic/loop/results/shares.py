"""How often a write that fails at random does so."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable

from skeptic.beliefs.life import Belief
from skeptic.beliefs.report import Finding
from skeptic.ledger.store import EXCHANGE
from skeptic.loop.journal import Journal


def measure(journal: Journal, beliefs: Iterable[Belief], found: Iterable[Finding]) -> None:
    """Over every call in the sitting that confirmed it, since the three failures of a round say too little.

    A share differs from run to run, so it is no part of a belief's identity, and a change in it is no drift.
    """
    # A fault that names its exchange comes of that input, and its share would only tell what Skeptic sends.
    at_random = {
        each.fault.subject: each
        for each in beliefs
        if each.status == "confirmed" and "trials" in each.fault.detail and "exchange" not in each.fault.detail
    }
    starts = [each.seq for each in journal.sittings]
    for finding in found:
        if belief := at_random.get((finding.kind, finding.operation, finding.parameter)):
            start = max((seq for seq in starts if seq < belief.confirmed_seq), default=0)
            end = min((seq for seq in starts if seq > belief.confirmed_seq), default=math.inf)
            statuses = Counter(
                record.data.get("status") or 0
                for record in journal.ledger.records(EXCHANGE, after=start)
                if record.seq < end and record.data["call"]["operation"] == finding.operation
            )
            failed = sum(statuses[status] for status in belief.fault.detail["statuses"])
            served = sum(count for status, count in statuses.items() if 200 <= status < 300)
            if failed:
                finding.share = round(failed / (failed + served), 3)
