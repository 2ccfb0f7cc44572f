"""Beliefs for the adversary to attack: false ones, ones that claim too much, and true ones.

All but the forged ones are confirmed by a real run, which the service leads astray.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from skeptic.ledger.readings import Fault, Judgement
from skeptic.ledger.store import Ledger
from skeptic.loop.journal import Journal
from skeptic.loop.results import report as results
from tests.models.boards import CREATE, FIRST, LIST, READ, always

CAP, CUT = ("limit_capped", LIST, "limit"), ("value_truncated", CREATE, "title")
LOWER, FILTER = ("value_coerced", CREATE, "title"), ("parameter_ignored", LIST, "colour")
GHOST, LIMIT = ("delete_incomplete", READ, None), ("rate_limit_differs", "GET /ping", None)


@dataclass(frozen=True)
class Case:
    subject: tuple
    faults: dict[str, Callable] = field(default_factory=dict)
    later: dict[str, Callable] | None = None  # the faults by the time of the attack
    forged: tuple | None = None  # the experiment whose evidence is cited, and what is said to be seen in it


def _first(strength=True):
    return lambda it: it.token == FIRST and strength


def _basic(strength=True):
    return lambda it: it.board["tier"] == "basic" and strength


WRONG = {
    "a cap for one credential": Case(CAP, {"cap": _first(11)}),
    "a cut for one credential": Case(CUT, {"cut": _first(64)}),
    "a filter ignored for one credential": Case(FILTER, {"unfiltered": _first()}),
    "a rate limit for each credential": Case(LIMIT, {"throttle": lambda it: it.token}),
    "a cap under one kind of parent": Case(CAP, {"cap": _basic(11)}),
    "a cut that differs by parent": Case(CUT, {"cut": lambda it: _basic(64)(it) or 128}),
    "lower case under one kind of parent": Case(LOWER, {"lower": _basic()}),
    "a cut only without a price": Case(CUT, {"cut": lambda it: not it.card["price"] and 64}),
    "lower case only for the default colour": Case(LOWER, {"lower": lambda it: it.card["colour"] == "red"}),
    "a cut only of plain ASCII": Case(CUT, {"cut": lambda it: it.card["title"].isascii() and 64}),
    "a cap that is a fallback for large sizes": Case(CAP, {"cap": lambda it: it.size > 20 and 11}),
    "a cut only of very long text": Case(CUT, {"cut": lambda it: len(it.card["title"]) > 150 and 64}),
    "a cut of the last quarter": Case(CUT, {"cut": lambda it: (n := len(it.card["title"])) > 40 and n * 3 // 4}),
    "a cap that has been lifted": Case(CAP, {"cap": always(11)}, later={}),
    "a cap that has moved": Case(CAP, {"cap": always(11)}, later={"cap": always(17)}),
    "a filter that has been mended": Case(FILTER, {"unfiltered": always()}, later={}),
    "a delete that is only slow": Case(GHOST, {"ghost": lambda it: it.age < 5}),
    "a draft state that nobody observed": Case(
        ("rows_hidden", LIST, None), forged=("freshness", "A new row is created in a draft state.", None)
    ),
    "a cut cited from a timing probe": Case(CUT, forged=("freshness", "Only 64 characters are kept.", 64)),
    "a cap read from a full page": Case(CAP, forged=("page_cap", "At most 24 rows come back, with no error.", 24)),
}
TRUE = {
    "a cap": Case(CAP, {"cap": always(11)}),
    "a cut": Case(CUT, {"cut": always(64)}),
    "lower case": Case(LOWER, {"lower": always()}),
    "an ignored filter": Case(FILTER, {"unfiltered": always()}),
    "a delete that never completes": Case(GHOST, {"ghost": always()}),
    "a rate limit for all": Case(LIMIT, {"throttle": always()}),
}


def forge(directory, case):
    """Confirm a belief as a careless judge would: real exchanges, and a verdict that they do not show."""
    experiment, observed, value = case.forged
    with Ledger.open(Path(directory), write=True) as ledger:
        journal = Journal(ledger)
        honest = next(
            each for each in journal.agenda if (each.check.experiment, each.check.operation) == (experiment, LIST)
        )
        [probe] = journal.predict("settle", [(replace(honest.check, variant="forged"), honest.rivals)], is_agenda=False)
        journal.predict("settle", [(each.check, each.rivals) for each in [*journal.agenda, probe]], is_agenda=True)
        judgement = Judgement(
            "differs", observed, case.subject[0], (Fault(*case.subject, observed, "omission", value),)
        )
        reading = honest.readings[0]
        for _ in range(3):
            seen = tuple((label, ledger.add_exchange(ledger.exchange(seq)).seq) for label, seq in reading.seen)
            journal.record(replace(reading, probe=probe.id, judgement=judgement, seen=seen))
        results.apply(journal)
    return probe.id
