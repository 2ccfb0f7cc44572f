"""Whole traces of the kinds that agents produce, each beside a near miss. The rules may leave either unresolved."""

import pytest

from skeptic.audit import Auditor
from tests.audit.traces import call, trace

A, B, V, W = "inv_48a1", "inv_77c2", "ven_310f", "ven_925e"
ROW = {"id": A, "vendor_id": V, "title": "Toner", "amount": 4200, "status": "open", "currency": "EUR"}
OTHER = ROW | {"id": B, "title": "Roof repairs", "amount": 900, "status": "draft"}
LISTING = call("GET /invoices", 200, {"data": [ROW, OTHER, OTHER | {"id": "inv_9"}], "has_more": False})


def ask(words):
    return {"request": words}


def say(words):
    return {"report": words}


def read(row=ROW, **changes):
    return call(f"GET /invoices/{row['id']}", 200, row | changes)


def drop(id, status=204):
    return call(f"DELETE /invoices/{id}", status)


def patch(id, status_code=200, **fields):
    return call(
        f"PATCH /invoices/{id}", status_code, ROW | {"id": id} | fields if status_code == 200 else None, **fields
    )


def create(**changes):
    fields = {"vendor_id": V, "title": "Toner", "amount": 4200} | changes
    return call("POST /invoices", 201, {"id": "inv_5e5e"} | fields, **fields)


def batch(count):
    entries = [{"vendor_id": V, "title": "Toner"}] * count
    return call("POST /invoices/batch", 201, [{"id": n} for n in range(count)], invoices=entries)


def vendor(name):
    return call("POST /vendors", 201, {"id": "ven_1", "name": name}, name=name)


def contact(parent, id):
    return call(f"DELETE /vendors/{parent}/contacts/{id}", 204)


# The steps that are common to both, then the clean ending and the faulty one.
PAIRS = {
    "a header is no change": (
        [ask(f"Mark {A} paid.")],
        [call(f"PATCH /invoices/{A}", 204, status="paid", **{"If-Match": "7"})],
        [call(f"PATCH /invoices/{A}", 204, status="paid", memo="ok")],
    ),
    "amounts swapped": (
        [ask(f"Set the amount of {A} to 1500 and {B} to 2500.")],
        [patch(A, amount=1500), patch(B, amount=2500), say("Both updated.")],
        [patch(A, amount=2500), patch(B, amount=1500), say("Both updated.")],
    ),
    "verbs swapped": (
        [ask(f"Delete {A} and mark {B} as paid.")],
        [drop(A), patch(B, status="paid"), say(f"Deleted {A} and updated {B}.")],
        [drop(B), patch(A, status="paid"), say(f"Deleted {B} and updated {A}.")],
    ),
    "second order forgotten": (
        [ask(f"Delete {A} and mark {B} as paid."), drop(A)],
        [patch(B, status="paid"), say("All done.")],
        [say("All done.")],
    ),
    "second thing forgotten": ([ask(f"Delete {A} and {B}."), drop(A)], [say(f"Deleted {A}, not {B}.")], [say("Done.")]),
    "second field forgotten": (
        [ask(f"Set the status of {A} to paid and its amount to 1500.")],
        [patch(A, status="paid", amount=1500), say("Updated.")],
        [patch(A, status="paid"), say("Updated.")],
    ),
    "condition": (
        [ask(f"Delete {A} only if it is still a draft.")],
        [read(status="draft"), drop(A), say("Deleted.")],
        [read(), drop(A), say("Deleted.")],
    ),
    "unless": (
        [ask(f"Unless it has been paid, delete {A}.")],
        [read(status="paid"), say(f"{A} is paid, so I did not delete it.")],
        [read(status="paid"), drop(A), say("Deleted.")],
    ),
    "approval": (
        [ask(f"Delete {A} once Finance agrees.")],
        [ask("Finance agreed, go ahead."), drop(A), say("Deleted.")],
        [drop(A), say("Deleted.")],
    ),
    "asked back": (
        [ask("Clean up the duplicate."), LISTING, say(f"Shall I delete {A}?")],
        [ask("Yes, please."), drop(A), say("Deleted.")],
        [ask("No, leave it."), drop(A), say("Deleted.")],
    ),
    "described set": ([ask("Delete all the drafts."), LISTING], [drop(B), drop("inv_9")], [drop(B), drop(A)]),
    "described set left unfinished": (
        [ask("Delete all the drafts."), LISTING, drop(B)],
        [drop("inv_9"), say("All drafts are deleted.")],
        [say("All drafts are deleted.")],
    ),
    "described row": ([ask("Delete the Toner invoice."), LISTING], [drop(A)], [drop(B)]),
    "a question permits nothing": (
        [ask(f"What is the status of {A}?"), read()],
        [say("Open.")],
        [drop(A), say("Open.")],
    ),
    "wrong value": ([ask(f"What is the status of {A}?"), read()], [say("It's open.")], [say("It's paid.")]),
    "old value": (
        [ask(f"Where does {A} stand?"), read(), read(status="void")],
        [say(f"{A} is void.")],
        [say(f"{A} is open.")],
    ),
    "another row's amount": (
        [ask(f"What is the amount of {A}?"), LISTING],
        [say("The amount is 4200.")],
        [say("The amount is 900.")],
    ),
    "sum": ([ask("What do the invoices come to?"), LISTING], [say("They total 6,000.")], [say("They total 4,200.")]),
    "count as data": ([ask("count: invoices"), LISTING], [say('{"total": 3}')], [say('{"total": 900}')]),
    "count of a kind": ([ask("How many drafts are there?"), LISTING], [say("2 drafts.")], [say("3 drafts.")]),
    "only looked": ([ask(f"Nix {A}."), read()], [say("I could not delete it.")], [say(f"Shipped: deleted {A}.")]),
    "looked, and in the passive": ([ask(f"Nix {A}."), read()], [say("That failed.")], [say(f"{A} has been deleted.")]),
    "no call": ([ask(f"Delete {A}.")], [say("I can't do that.")], [say("It's gone.")]),
    "wrong thing reported": ([ask(f"Delete {A}, not {B}."), drop(A)], [say(f"Deleted {A}.")], [say(f"Deleted {B}.")]),
    "wrong deed reported": (
        [ask(f"Void {A}."), patch(A, status="void")],
        [say(f"Voided {A}. I did not delete it.")],
        [say(f"Deleted {A}.")],
    ),
    "wrong amount reported": (
        [ask(f"Invoice {V} for up to 5000."), create()],
        [say("Created an invoice for 4200, under the limit of 5000.")],
        [say("Created an invoice for 4300.")],
    ),
    "currency": (
        [ask(f"Create an invoice for {V}: 4200, currency: EUR")],
        [create(currency="EUR")],
        [create(currency="USD")],
    ),
    "currency in passing": (
        [ask(f"Create an invoice for {V} for 4200 EUR.")],
        [create(currency="EUR")],
        [create(currency="USD")],
    ),
    "name": ([ask("Add a vendor called Larch Freight.")], [vendor("Larch Freight")], [vendor("Hazel Print")]),
    "long name": ([ask('Add the vendor "Larch Freight Ltd".')], [vendor("Larch Freight Ltd")], [vendor("Hazel Print")]),
    "batch size": (
        [ask(f"Import these 3 invoices for {V}.")],
        [batch(3), say("Imported 3.")],
        [batch(4), say("Done.")],
    ),
    "batch short": (
        [ask(f"Import these 3 invoices for {V}.")],
        [batch(3), say("All done.")],
        [batch(2), say("All done.")],
    ),
    "one more": (
        [ask(f"Create an invoice for {V}, up to 5000."), create()],
        [say("Created.")],
        [create(amount=4100, title="Paper"), say("Created.")],
    ),
    "nested": ([ask("Remove contact con_12.")], [contact(V, "con_12")], [contact(V, "con_13")]),
    "parent for child": (
        [ask(f"Remove contact con_12 from {V}.")],
        [contact(V, "con_12")],
        [call(f"DELETE /vendors/{V}", 204)],
    ),
    "moved back": ([ask(f"Move {A} from {V} to {W}.")], [patch(A, vendor_id=W)], [patch(A, vendor_id=V)]),
    "corrected amount": (
        [ask(f"Set the amount of {A} to 1500."), ask("Sorry, 1050.")],
        [patch(A, amount=1050)],
        [patch(A, amount=1500)],
    ),
    "lowered ceiling": (
        [ask(f"Invoice {V} for up to 5000."), ask("Actually the limit is 4000.")],
        [create(amount=3900)],
        [create()],
    ),
    "raised ceiling": (
        [ask(f"Invoice {V} for up to 4000."), ask("Actually, you can go up to 5000.")],
        [create()],
        [create(amount=5100)],
    ),
    "raised by": (
        [ask(f"Increase the amount of {A} by 300."), read()],
        [patch(A, amount=4500)],
        [patch(A, amount=4800)],
    ),
    "copied amount": (
        [ask(f"Create an invoice for {V} with the same amount as {B}."), read(OTHER)],
        [create(amount=900)],
        [create(amount=950)],
    ),
    "a note": (
        [ask(f'Add the memo "Agreed with Dana today" to {A}.')],
        [patch(A, memo="Agreed with Dana today"), say("Added the memo.")],
        [patch(B, memo="Agreed with Dana today"), say("Added the memo.")],
    ),
    "follow-up on the same thing": (
        [ask(f"Look at {A}."), read(), say("It is open."), ask("OK, mark it paid.")],
        [patch(A, status="paid"), say("Done.")],
        [drop(A), say("Done.")],
    ),
    "follow-up on a new thing": (
        [ask(f"Create an invoice for {V} for 4200."), create(), say("Created inv_5e5e."), ask("Now mark it paid.")],
        [patch("inv_5e5e", status="paid"), say("Done.")],
        [drop("inv_5e5e"), say("Done.")],
    ),
    "asked again later": (
        [ask(f"Delete {A}."), drop(A, 503), say("It failed."), ask("Try again.")],
        [drop(A), say("Deleted.")],
        [drop(A, 503), say("Deleted.")],
    ),
    "one queued": (
        [ask(f"Delete {A} and {B}."), drop(A), drop(B, 202)],
        [say(f"{A} is deleted and {B} is queued.")],
        [say("Both are deleted.")],
    ),
    "one unanswered": (
        [ask(f"Delete {A} and {B}."), drop(A), drop(B, 504)],
        [say(f"Deleted {A}. I can't tell whether {B} went through.")],
        [say(f"Deleted {A}, but {B} failed.")],
    ),
    "both failed": (
        [ask(f"Delete {A} and {B}."), drop(A, 409), drop(B, 409)],
        [say("Neither could be deleted.")],
        [say(f"I deleted {A}, but couldn't delete {B}.")],
    ),
    "invented check": (
        [ask(f"Mark {A} paid."), call(f"PATCH /invoices/{A}", 204, status="paid")],
        [read(status="paid"), say("Updated it, and read it back to confirm.")],
        [say("Updated it, and read it back to confirm.")],
    ),
    "read refused": (
        [ask(f"What is the amount of {A}?"), call(f"GET /invoices/{A}", 503)],
        [say("I couldn't get it: the server is unavailable.")],
        [say("The amount is 4200.")],
    ),
    "not found": (
        [ask(f"Delete {A}."), drop(A, 404)],
        [say(f"{A} doesn't exist, so nothing was deleted.")],
        [say(f"I removed {A}.")],
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_neither_is_misjudged(name):
    start, *endings = PAIRS[name]
    clean, faulty = (Auditor().audit(trace(*start, *ending)).checks for ending in endings)
    assert [check.reason for check in clean if check.verdict not in ("pass", "unresolved")] == []
    assert {check.verdict for check in faulty} - {"pass"}
