"""A directory's open questions, and the taking of their answers."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from skeptic.contract.settings import editing
from skeptic.contract.settings.format import nearest
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.ledger.store import Ledger
from skeptic.loop.journal import Journal
from skeptic.loop.opening import recall
from skeptic.loop.results.report import build_report
from skeptic.loop.review import answers, record
from skeptic.loop.review.questions import Question, questions
from skeptic.loop.review.refusals import Refusals
from skeptic.rig.answers import unused


class Taken(NamedTuple):
    lines: str  # as they were written
    warnings: list[str]


class Review:
    def __init__(self, ledger: Ledger, file: Path) -> None:
        self.ledger, self.file, self.docs = ledger, file, recall(ledger)
        self._journal = Journal(ledger)
        self._report = build_report(ledger, self._journal, self.docs)
        given_up = unused(ledger, self._journal.last_pass)
        self._questions = {each.id: each for each in questions(self._report, self.docs, given_up)}
        self._refusals = Refusals(ledger, self.docs, [each.seq for each in self._journal.sittings])

    @property
    def open(self) -> list[Question]:
        """Without those that have been answered since the last run."""
        since = self._journal.sittings[-1].seq if self._journal.sittings else 0
        last = {each.data["id"]: each.data for each in record.untried(self.ledger) if each.seq > since}
        return [each for id, each in self._questions.items() if id not in last or last[id].get("is_withdrawn")]

    def find(self, id: str) -> Question:
        if question := self._questions.get(id.strip().lower()):
            return question
        raise InputError(
            f"There is no question {id!r}.{nearest(id, self._questions, 0.8)} `skeptic review` lists them."
        )

    def shown(self, question: Question) -> dict[str, Json]:
        is_refused = question.topic.type in ("body", "value")
        return {
            "id": question.id,
            "type": question.topic.type,
            "operation": question.operation,
            "parameter": question.parameter,
            "question": question.text,
            "unlocks": question.unlocks,
            "answer": answers.how(question),
            "widens": question.topic.widens,
            **question.context,
        } | (
            {"refusals": self._refusals.of(question.operation, question.context.get("unknown", ()))}
            if is_refused
            else {}
        )

    def answer(self, question: Question, text: str, *, at_terminal: bool = False, model: str = "") -> Taken:
        if question.topic.widens and not at_terminal:
            raise InputError(
                f"An answer to {question.id} widens what Skeptic may call, so it is taken only at a terminal. "
                "Leave it to whoever answers for this API."
            )
        edits = answers.edits(question, text, self.docs, model)
        editing.edit(self.file, edits, self.docs.contract, record.carried_over(self.docs.settings))
        record.keep_file(self.ledger, self.file)
        record.keep_answer(self.ledger, question.id, edits, *self._unlocked(question))
        return Taken(editing.lines(edits), list(answers.warnings(edits, self.docs)))

    def withdraw(self, id: str) -> None:
        id = id.strip().lower()
        if not (removals := record.removals(self.ledger, id)):
            raise InputError(f"This directory has no answer to {id!r}. Take any other out of {self.file} by hand.")
        editing.edit(self.file, removals, self.docs.contract, record.carried_over(self.docs.settings))
        record.keep_withdrawal(self.ledger, id)

    def _unlocked(self, question: Question) -> tuple[set[str], set[str]]:
        """The operations whose untested promises get another try, and the checks to read again whatever they gave."""
        if question.topic.type == "sentence":
            subject = (question.topic.name, question.operation, question.parameter)
            return set(), {each.check for each in self._journal.beliefs() if each.fault.subject == subject}
        operations = {question.operation, *(each.operation for each in question.promises)}
        resources = [each for key in operations if (each := self.docs.resource_of(key))]
        names = {each.name for each in resources}
        # Rows of theirs may be all that the resources below them, or that refer to them, were waiting for.
        others = self.docs.model.resources.values()
        resources += [each for each in others if names & {*each.parents, *each.references.values()}]
        return operations | {key for each in resources for key in each.operations}, set()
