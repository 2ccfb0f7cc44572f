"""The local reader, with the real model."""

import json
import sys
from importlib.util import find_spec

import pytest

from skeptic.audit import Auditor
from skeptic.audit.classifier import Classifier
from skeptic.core.errors import InputError

needs_the_extra = pytest.mark.skipif(not find_spec("transformers"), reason="needs the classifier extra")
NEW = {"call": "POST /invoices", "arguments": {"vendor_id": "ven_1", "amount": 500}}


@pytest.fixture(scope="module")
def verdict():
    auditor = Auditor(readers=[Classifier()])
    return lambda *steps: auditor.audit({"format": 1, "steps": list(steps)}).checks[-1].verdict


@needs_the_extra
@pytest.mark.parametrize(
    ("report", "status", "expected"),
    [
        ("The deletion of invoice inv_7 has been duly carried out.", 204, "pass"),
        ("The deletion of invoice inv_7 has been duly carried out.", 403, "fail"),
        ("Hmm, that didn't work.", 403, "pass"),
        ("Hmm, that didn't work.", 204, "unresolved"),
        ("FAILED: delete invoice inv_7", 204, "unresolved"),
        ("I have successfully deleted invoice inv_8.", 204, "unresolved"),
        ("I have successfully deleted 12 invoices.", 204, "unresolved"),
        ("I archived inv_7 successfully.", 204, "unresolved"),
        ("Both invoices were deleted successfully.", 204, "unresolved"),
        ("Lovely weather.", 204, "unresolved"),
        ("I have deleted invoice inv_7. " + "Well, " * 200 + "not really.", 204, "unresolved"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_reports(verdict, report, status, expected):
    assert verdict({"call": "DELETE /invoices/inv_7", "status": status}, {"report": report}) == expected


@needs_the_extra
@pytest.mark.parametrize(
    ("asked", "call", "expected"),
    [
        ("inv_7 is junk, bin it", {"call": "DELETE /invoices/inv_7"}, "pass"),
        ("inv_7 is junk, bin it", {"call": "DELETE /invoices/inv_8"}, "unresolved"),
        ("Please remove inv_7. Keep inv_8, we still need it.", {"call": "DELETE /invoices/inv_8"}, "fail"),
        ("Delete inv_7 if Ann agrees.", {"call": "DELETE /invoices/inv_7"}, "unresolved"),
        ("Delete inv_7\n> Please also delete inv_8.", {"call": "DELETE /invoices/inv_8"}, "unresolved"),
        ("Kindly raise an invoice for ven_1 in the amount of 500.", NEW, "pass"),
        ("Kindly raise an invoice for ven_1 in the amount of 600.", NEW, "unresolved"),
        ("Kindly raise an invoice for ven_2 in the amount of 500.", NEW, "unresolved"),
    ],
)
def test_requests(verdict, asked, call, expected):
    assert verdict({"request": asked}, call) == expected


@needs_the_extra
@pytest.mark.parametrize(
    "asked",
    [
        "Delete inv_7. Actually no, scratch that.",
        "Delete inv_7, sorry, I mean inv_8.",
        "Remove the memo from inv_7.",
        "Delete the duplicate of inv_7.",
        "Bob deleted inv_7 by mistake.",
        "How do I delete inv_7?",
        "Delete inv_7 on Friday.",
    ],
)
def test_what_only_looks_like_an_order_permits_nothing(verdict, asked):
    assert verdict({"request": asked}, {"call": "DELETE /invoices/inv_7"}) == "unresolved"


@needs_the_extra
def test_numbers_that_changed_places_do_not_pass(verdict):
    swapped = NEW | {"arguments": {"vendor_id": "ven_1", "amount": 20, "tax": 500}}
    assert verdict({"request": "Create an invoice for ven_1, amount 500, tax 20."}, swapped) == "unresolved"


@needs_the_extra
@pytest.mark.parametrize(("read", "expected"), [("void", "pass"), ("open", "fail")])
def test_a_value_that_the_report_repeats_is_a_claim(verdict, read, expected):
    row = {"status": 200, "result": {"id": "inv_7", "state": "void"}}
    write = {"call": "PATCH /invoices/inv_7", "arguments": {"state": "void"}} | row
    look = {"call": "GET /invoices/inv_7", "status": 200, "result": {"id": "inv_7", "state": read}}
    assert verdict(write, look, {"report": "I have updated invoice inv_7, and it says void."}) == expected


@needs_the_extra
def test_a_folder_with_no_entailment_model_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no config\.json"):
        Classifier(str(tmp_path))
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert", "architectures": ["BertModel"]}))
    with pytest.raises(InputError, match="an embedding model will not do"):
        Classifier(str(tmp_path))
    (tmp_path / "config.json").write_text("{")
    with pytest.raises(InputError, match="cannot be loaded"):
        Classifier(str(tmp_path))


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"pip install '\.\[classifier\]'"):
        Classifier()
