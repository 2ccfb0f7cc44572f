import pytest

from skeptic.experiments.checks import IMPLIED
from skeptic.experiments.registry import experiments
from tests.experiments.histories.counts import totals


@pytest.mark.parametrize(
    ("words", "quote"),
    [
        ("Since version 2. The number of matching items.", "The number of matching items."),
        ("A rough number of items.", ""),
        ("", ""),
    ],
)
def test_only_a_plain_sentence_is_quoted_as_the_promise(words, quote):
    (check,) = experiments()["total"].plan(totals(5, words=words).docs)
    assert (check.quote, check.source == IMPLIED) == (quote, not quote)


def test_a_total_that_is_called_approximate_is_still_seen_and_has_its_excuse():
    (fault,) = totals(7, words="The approximate number of items.").judged("total").faults
    assert fault.excuse.quote == "The approximate number of items."
