"""Faults of tools and page sizes that a sentence may describe, beside sentences that do not."""

import pytest

from tests.experiments.histories import filters, switches, tool_arguments, tool_names
from tests.experiments.histories.tool_arguments import docs_with, tool
from tests.experiments.written import NUMBER, TEXT


def is_doubtful(written, experiment):
    (fault,) = written.judged(experiment).faults
    return fault.excuse is not None


@pytest.mark.parametrize(
    ("of_tool", "of_width", "is_told"),
    [
        ("Use either head or width.", "", True),
        ("head and width cannot be used together.", "", True),
        ("", "Instead of head.", True),
        ("Reads a text.", "The number of columns.", False),
    ],
)
def test_two_arguments_that_are_refused_together(of_tool, of_width, is_told):
    takes = {"path": TEXT, "head": NUMBER, "width": NUMBER | {"description": of_width}}
    written = tool_arguments.each_works_alone_and_not_with_the_other()
    written.docs = docs_with(tool("read_text", takes, ["path"], readOnlyHint=True) | {"description": of_tool})
    assert is_doubtful(written, "argument_pair") == is_told


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(
    ("words", "is_told"),
    [("Duplicates are skipped.", True), ("Does nothing if the note already exists.", True), ("Creates a note.", False)],
)
def test_a_create_under_a_name_that_is_in_use(words, is_told, batch):
    assert is_doubtful(tool_names.twice(batch=batch, words=words), "same_name") == is_told


@pytest.mark.parametrize(("words", "is_told"), [("Smaller values are clamped.", True), ("Rows on a page.", False)])
def test_a_page_that_is_longer_than_was_asked(words, is_told):
    written = filters.listed(switches.asking("limit", NUMBER | {"description": words}), small=filters.ALL)
    assert is_doubtful(written, "page_size") == is_told
