from skeptic.experiments.registry import SEQUENCE
from skeptic.rig.designs import accept
from tests.experiments.histories.calls import CREATE, READ, told
from tests.experiments.written import NUMBER, Written, docs_of, items, reply

PLAIN, HEDGED = "The sum of `net` and `tax`.", "The sum of `net` and `tax` for taxable orders."


def designed(quote=PLAIN):
    def start():
        docs = docs_of(
            items({"net": NUMBER, "tax": NUMBER, "total": NUMBER | {"readOnly": True, "description": quote}})
        )
        steps = [{"call": CREATE, "with": {"net": 10, "tax": 5}}]
        expect = {"field": "total", "is": "sum", "of": ["net", "tax"]}
        design = {"quote": quote, "steps": steps, "expect": expect, "control": {"tax": 0}}
        return Written(docs, READ, check=SEQUENCE.designed(*accept(docs, design)))

    return start


def totals(control, test):
    for label, tax, total in (("control", 0, control), ("test", 5, test)):
        row = {"id": 1, "net": 10, "tax": tax, "total": total}
        yield from ((f"{label} 1", reply(CREATE, row, 201)), (f"{label} 2", 200, row))


told("sequence", "honest", "docs", "it adds up", designed(), *totals(10, 15))
told("sequence", "faulty", "other", "the tax is left out", designed(), *totals(10, 10), parameter="total")
told("sequence", "sparse", "wrong_design", "the control fails", designed(), *totals(0, 0))
told("sequence", "sparse", "wrong_design", "another formula", designed(), *totals(10, 12))
told("sequence", "sparse", "wrong_design", "the quote has a condition", designed(HEDGED), *totals(10, 10))
told("sequence", "sparse", "other_meaning", "met under a condition", designed(HEDGED), *totals(10, 15))
told("sequence", "noisy", None, "an outage", designed(), *totals(10, 15), ("test 2", 503))
