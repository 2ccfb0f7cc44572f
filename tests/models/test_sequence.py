"""A design can show what no kind covers, and a wrong one accuses nobody."""

import jsonschema_rs
import pytest

from answer_key.entries import key
from answer_key.scoring import score
from skeptic.contract.docs import Docs
from skeptic.contract.load.document import from_document
from skeptic.contract.passages import passages
from skeptic.contract.settings.file import Settings
from skeptic.models import reflector
from skeptic.rig import designs
from skeptic.rig.relations import plainly_says
from tests.models.boards import CREATE, LIST, READ, TOTAL, Boards
from tests.support.command import document, promise
from tests.support.lab import running_lab

OTHER = ("other", READ, "total")


def design(relation="sum", of=("price", "fee"), sent=None, control=None, quote=TOTAL, steps=None):
    return {
        "quote": quote,
        "steps": steps or [{"call": CREATE, "with": sent or {"price": 100, "fee": 20}}],
        "expect": {"field": "total", "is": relation, "of": list(of)},
        "control": control or {"fee": 0},
    }


def docs_of(**options):
    return Docs(from_document(Boards(**options).description()), Settings())


def test_a_lab_lie_that_no_kind_covers_is_confirmed_and_then_unlearned_without_the_model(world):
    world.start()
    proposed = design(of=["amount", "tax"], quote="`amount` plus `tax`", control={"tax": 0})
    proposed["steps"] = [{"call": "POST /invoices", "with": {"amount": 1000, "tax": 190}}]
    model = world.model(designs=[proposed])
    with running_lab(lies=["cross_field"]) as lab:
        access = ["-H", f"Authorization: {lab.headers['Authorization']}", "--allow-writes"]
        world.command("run", lab.spec, "--url", lab.url, *access)
        result = score(document(world.directory)["findings"], key(0, ["cross_field"]))
        assert (result.published, result.precision, result.recall) == (1, 1, 1)
        assert "`total` is not the sum of `amount` and `tax`" in (world.directory / "TOOLS.md").read_text()

        world.forget_models()
        asked = len(model.requests)
        lab.switch("cross_field", False)
        assert "retired" in world.command("check", *access, code=1).out
        assert not world.findings() and len(model.requests) == asked
        assert (lab.audit()["rows_left"], lab.audit()["foreign_rows_changed"]) == (0, 0)
    world.command("verify")


@pytest.mark.parametrize(
    ("sent", "fits"),
    [
        ({"price": 100, "fee": 20, "title": "A", "colour": "blue"}, True),
        ({"title": {"type": "string"}}, False),
        ({"colour": "green"}, False),
        ({"unknown": {}}, False),
    ],
)
def test_the_schema_of_an_answer_allows_only_values_that_a_field_can_take(sent, fits):
    docs = docs_of()
    schema = reflector.DESIGNS.schema(1, reflector.narrow_designs(docs, reflector.uncovered(docs)))
    assert jsonschema_rs.is_valid(schema, {"designs": [design(sent=sent)]}) == fits


def test_wrong_designs_accuse_no_honest_service(world):
    world.start()
    wrong = [
        design("product", sent={"price": 30, "fee": 4}, control={"price": 2, "fee": 2}),  # its control even passes
        design("same", ["price"]),
    ]
    world.model(designs=wrong)
    world.run()
    assert not world.findings("confirmed", "contested", "hypothesis")
    assert "the quote may mean something else" in promise(world.directory, READ, "total", "product")["reason"]


def test_a_right_design_on_an_honest_service_holds(world):
    world.start()
    world.model(designs=[design()])
    world.run()
    assert promise(world.directory, READ, "total", "sum")["verdict"] == "held"


@pytest.mark.parametrize(
    ("total", "reason"),
    [
        (lambda it: it.card["price"] + it.card["price"] * it.card["fee"] // 50, "may mean something else"),  # a rate
        (lambda it: 7, "its control did not meet"),
    ],
)
def test_another_formula_or_a_failed_control_is_no_finding(world, total, reason):
    world.start()
    world.boards.faults["total"] = total
    world.model(designs=[design()])
    world.run()
    assert not world.findings("confirmed", "contested", "hypothesis")
    assert reason in promise(world.directory, READ, "total", "sum")["reason"]


def test_a_design_that_no_rule_can_vouch_for_needs_a_person(world, tmp_path):
    quote = "What the buyer pays: `price` with `fee` on top."
    world.start(total=quote)
    world.boards.faults["total"] = lambda it: it.card["price"]
    world.model(designs=[design(quote=quote)])
    world.run()
    assert not world.findings()
    id = promise(world.directory, READ, "total", "sum")["reason"].split()[0]
    assert world.status()["models"]["proposals"][0]["proposal"]["id"] == id
    (tmp_path / "skeptic.toml").write_text(f'[reflector]\ntrusted = ["{id}"]\n')
    world.run()
    assert list(world.findings()) == [OTHER]
    world.command("verify")


def test_references_and_a_delete_stay_within_the_designs_own_rows(world):
    world.start()
    steps = [
        {"call": "POST /boards", "with": {"tier": "team"}},
        {"call": CREATE, "with": {"price": 9, "title": "a", "note": "b"}},
        {"call": READ.replace("GET", "DELETE"), "with": {"card_id": "1"}},
        {"call": CREATE, "with": {"price": "$2.price", "fee": 20}},
    ]
    world.model(designs=[design(steps=steps)])
    world.run()
    made = [each for each in world.server.requests if each.method == "POST" and each.json.get("price") == 9]
    assert [each.json.get("fee") for each in made] == [None, 0, None, 20]
    assert made[0].json["title"].startswith("skp") and made[0].path == made[1].path != made[2].path
    assert "1" in world.boards.boards


@pytest.mark.parametrize(
    ("proposed", "reason"),
    [
        (design(quote="Always `price` times `fee`."), "quote does not stand"),
        (design(quote="Always"), "quote does not stand"),
        (design(control={"fee": 20}), "could not read otherwise"),
        (design(control={"colour": "blue"}), "could not read otherwise"),
        (design(steps=[{"call": CREATE, "with": {"fee": 1}, "wait": 2700}]), "over the budget"),
        (design(steps=[{"call": CREATE, "with": {"fee": 1}}] * 9), "over the budget"),
        (design(steps=[{"call": "POST /payments", "with": {}}]), "no operation"),
        (design(steps=[{"call": "DELETE /boards/{board_id}", "with": {"board_id": "1"}}]), "no earlier step made"),
        (design(sent={"fee": 1, "wait_s": 3}), "not a field"),
        (design(sent={"fee": -1}), "do not allow"),
        (design(control={"fee": "none"}), "do not allow"),
        (design(sent={"fee": 1, "note": "mail ann@corp.test"}), "may be someone's"),
        (design(sent={"fee": 1, "note": "+1 202 555 0100"}), "may be someone's"),
        (design(sent={"fee": "$1.fee"}), "earlier step"),
        (design(steps=[{"call": LIST, "with": {}}, {"call": CREATE, "with": {"fee": "$1.fee"}}]), "not from a row"),
        (design(of=["price"]), "operands"),
    ],
)
def test_a_harmful_or_useless_design_is_rejected_with_the_reason(proposed, reason):
    with pytest.raises(designs.Rejected, match=reason):
        designs.accept(docs_of(), proposed)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("The sum of `price` and `fee`, in cents.", ("sum", ["price", "fee"])),
        ("Read-only: price minus fee.", ("difference", ["price", "fee"])),
        ("Never more than `price`.", ("at_most", ["price"])),
        ("Never changes after creation.", ("unchanged", [])),
        ("The sum of `price` and `fee` for blue cards.", None),
        ("The sum of `price`, `fee` and shipping.", None),
        ("Not the sum of `price` and `fee`.", None),
        ("Usually `price` plus `fee`.", None),
        ("`price` plus `fee` times 2.", None),
        ("`price` plus `fee`, less discounts.", None),
        ("The sum of `price` and `fee`. The fee is waived when the board is new.", None),
        ("The sum of `price` in dollars and `fee` in cents.", None),
    ],
)
def test_a_sentence_is_plain_only_when_every_word_is_accounted_for(text, says):
    docs = docs_of(total=text)
    passage = next(each for each in passages(docs, READ) if each.name == "total")
    assert plainly_says(docs, passage) == (says and ("total", *says))
