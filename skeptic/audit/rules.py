"""The reader that needs no model."""

from __future__ import annotations

from skeptic.audit.claims import read_report
from skeptic.audit.orders import read_request
from skeptic.audit.reading import Question, Reading


class Rules:
    name = "rules"
    threshold = 1.0

    def read(self, question: Question) -> Reading | None:
        return read_report(question) if question.kind == "report" else read_request(question)
