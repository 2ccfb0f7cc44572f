from pathlib import Path

import pytest

from skeptic.contract.effects import effect
from skeptic.contract.load.document import load
from skeptic.contract.operations import Operation

SPECS = Path(__file__).parents[3] / "shared/specs"
# Each line: the operation | its name | its summary | its description.
CASES = {
    "read": """
        GET /payments
        GET /invites|inviteList
        GET /files/trash||List deleted files
        GET /transfers/{id}|transfer_details|Transfer details
        GET /orders/open|openOrders|List open orders
        GET /reset-requests||List reset requests
        GET /repos/{id}/archive
        GET /calendar.ics
        GET /exposure||Obtain the exposure
        GET /shows/{id}/totals||Add up a show
        GET /refunds|list_refunds_refunds_get|List Refunds|Refunds that were created, newest first.
        GET /schedule|daySheet|Day sheet|How busy each vet is.
        POST /databases/{id}/query|post-database-query|Query a database
        POST /search
        POST /contacts/list||List contacts
        POST /flows/paginate|paginate_flows_flows_paginate_post|Paginate Flows
        POST /reports|searchReports|Search reports
    """,
    "write": """
        GET /items/{id}/delete
        GET /gate/release||Release the front gate
        GET /drum||Drum|It is a GET only because old panels can send nothing else.
        GET /users/{name}|getOrCreateUser
        GET /inbox/next||Next item|Returns the next item and marks it as read.
        POST /saved/search||Create a saved search
        POST /list
        POST /query||Run a query
        POST /invoices|create_invoice_invoices_post|Create Invoice
        POST /orders|createOrder|Place an order
        POST /loans|lendBook|Check out a book
        POST /shipments||Book a shipment|No email is sent.
        POST /policies||Create an insurance policy
        PATCH /pets/{id}||Update a pet|Send just the fields that changed.
        PATCH /bookings/{id}|||Send the new dates and we move the booking.
        PUT /vendors/{id}|||Send a complete vendor; anything left out is cleared.
        PATCH /users/{id}||Update a user's contact details
        DELETE /notes/{id}.json
        POST /sites/{id}/charge-points||Adds a charge point to a site.
        DELETE /bids/{id}||Withdraw a bid
        PATCH /notes/{id}||Edit a note|Send `null` to clear a field.
        POST /notes||Add a note|Send a `title`, and whatever else you have.
    """,
    "dangerous": """
        GET /auth.revoke
        GET /logout
        POST /wallets/{id}/withdraw
        POST /orders/{id}/refund-requests||Create a refund request
        PUT /drafts/{id}||Update a draft|Send the draft to the customer.
        POST /v1/charges
        POST /v1/payment_intents/{id}/confirm
        POST /invoices/{id}/pay
        POST /invoices/{id}:send
        POST /chat.postMessage
        POST /Accounts/{sid}/Messages.json
        POST /orders||Create an order|Charges the customer's card at once.
        POST /members||Add a member|We send them a welcome email.
        POST /outbox||Send a letter
        POST /api-keys
        PUT /webhooks/{id}
        PATCH /me
        POST /admin/shutdown
        DELETE /records
    """,
}


@pytest.mark.parametrize(
    ("kind", "line"), [(k, line.strip()) for k, v in CASES.items() for line in v.strip().split("\n")]
)
def test_an_http_operation(kind, line):
    key, *words = line.split("|")
    assert effect(Operation(key, *key.split(), *words)).kind == kind


@pytest.mark.parametrize(
    ("name", "hint", "kind"),
    [
        ("open_nodes", True, "read"),
        ("transfer_list", True, "read"),
        ("list_files", False, "write"),
        ("delete_file", True, "write"),
        ("send_email", True, "dangerous"),
        ("create_payment", False, "dangerous"),
        ("delete_all", False, "dangerous"),
    ],
)
def test_a_tool(name, hint, kind):
    assert effect(Operation(name, "TOOL", name, name, annotations={"readOnlyHint": hint})).kind == kind


@pytest.mark.skipif(not SPECS.exists(), reason="the corpus in ../shared is absent")
def test_no_slack_procedure_that_revokes_or_sends_may_run():
    operations = load(str(SPECS / "slack.json.gz")).operations
    risky = [
        each for key, each in operations.items() if key.endswith(("revoke", "Message", "invite", "Ephemeral", "kick"))
    ]
    assert len(risky) >= 10
    assert {effect(each).kind for each in risky} == {"dangerous"}
    assert {effect(each).kind for key, each in operations.items() if key.endswith((".list", ".info"))} == {"read"}


def labelled_sentences():
    label = None
    for line in (Path(__file__).parent / "effect_sentences.txt").read_text().splitlines()[1:]:
        if line.startswith("["):
            label = line.strip("[]")
        else:
            yield label, line


@pytest.mark.parametrize(("label", "line"), list(labelled_sentences()))
def test_a_sentence_that_may_tell_of_an_effect_withholds_a_read_and_is_quoted(label, line):
    words = (line[1:], "") if line.startswith("=") else ("Get the item", line)
    found = effect(Operation("GET /items/next", "GET", "/items/next", "", *words))
    assert (found.kind == "read") == (label == "called")
    assert label == "called" or line.lstrip("=").split(". ")[-1] in found.doubt
