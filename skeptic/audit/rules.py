"""The reader that needs no model."""

from __future__ import annotations

from skeptic.audit.context import Context
from skeptic.audit.grammar import reports, requests
from skeptic.audit.readers import Reading
from skeptic.audit.trace import Claim, Permit


class Rules:
    name = "rules"
    threshold = 1.0

    def permits(self, context: Context) -> Reading[Permit] | None:
        return requests.permits(context)

    def claims(self, report: str, context: Context) -> Reading[Claim] | None:
        return reports.claims(report, context)
