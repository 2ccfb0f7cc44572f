"""What is untested says why and what would help, and a run that stopped says truly how to go on."""

import re

from skeptic.contract.load.document import from_document
from skeptic.contract.promises import Promises
from tests.support.command import document, skeptic
from tests.support.notes import Notes, serving


def test_words_on_a_cursor_promise_no_partial_update():
    words = "From the page before. Send the other parameters unchanged."
    cursor = {"name": "cursor", "in": "query", "description": words, "schema": {"type": "string"}}
    paths = {"/items": {"get": {"parameters": [cursor], "responses": {"200": {"description": "Done."}}}}}
    contract = from_document({"openapi": "3.1.0", "info": {"title": "Shop", "version": "1"}, "paths": paths})
    assert [each.type for each in Promises(contract).of("GET /items")] == []


def test_each_stop_has_true_advice_and_each_untested_promise_a_way_on(tmp_path):
    with serving(Notes(rows_at_start=45)) as (target, _):
        options = [*target, "--dir", tmp_path]
        assert "Running the same command again resumes it" in skeptic("run", *options, "--max-calls", 12).stdout
        assert "tested nothing new, so raise it" in skeptic("run", *options, "--max-calls", 1).stdout
        skeptic("cleanup", "--dir", tmp_path)
        assert "stopped early" in skeptic("status", "--dir", tmp_path).stdout
        assert "stopped early" not in skeptic("run", *options).stdout
    reasons = [each["reason"] for each in document(tmp_path)["promises"] if each["verdict"] == "untested"]
    way_on = r"--\w|skeptic\.toml|Skeptic cannot test|add rows"
    assert reasons and [each for each in reasons if not re.search(way_on, each)] == []
