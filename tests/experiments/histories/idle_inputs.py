from dataclasses import replace

from skeptic.ledger.exchange import Ending
from tests.experiments.histories.round_trip import case
from tests.experiments.written import Written, docs_of, reply
from tests.support.depot import description

CREATE = "POST /crates"
QUEUED = reply(CREATE, {}, 202)
DONE, FAILED = (replace(QUEUED, ending=Ending(failed, 0, 0)) for failed in (False, True))


def laned(write, *control):
    written = Written(docs_of(description()["paths"]), CREATE, "lane")
    return written.then("before", DONE).then("write", write).then("control", *control)


case("idle_input", "honest", "docs", laned(DONE))
case("idle_input", "faulty", "requirement_undocumented", laned(FAILED, DONE), basis="contradiction")
case("idle_input", "noisy", "other_cause", laned(FAILED, FAILED))
case("idle_input", "sparse", None, laned(QUEUED))
