import pytest

from skeptic.english.failures import tells_of_failure


@pytest.mark.parametrize("text", ["# Error\n\nNo such note.", "## Edit Failed\nTry again.", "Error: no such note"])
def test_a_heading_or_an_opening_tells_of_failure(text):
    assert tells_of_failure({"result": text})


@pytest.mark.parametrize("text", ["# Error handling\n\nRetry twice.", "# Why the launch failed\n", "Created note 7"])
def test_a_note_about_failures_does_not(text):
    assert not tells_of_failure({"result": text})
