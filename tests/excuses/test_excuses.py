"""The one step that sets a fault beside the docs, with no server."""

from dataclasses import replace

import pytest

from skeptic.experiments.checks import Check
from skeptic.kinds import kinds
from skeptic.ledger.readings import Fault
from skeptic.loop.excusing import excused
from tests.excuses.library import corpus, labelled, library

CUT = Fault("value_truncated", "POST /loans", "note", "", "contradiction", 120, detail={"field": "note"})
# Ordinary sentences that are known to make a fault doubtful.
MISREAD = {"The total fine is an estimate until the book is back."}
ACCUSED, LOST = 53, 11  # how many of oblique.txt are known to be misread, each way


def test_docs_that_own_up_are_never_accused():
    cases = [(fault, place, text) for faults, place, text, owns_up in corpus() if owns_up for fault in faults]
    assert [case for case in cases if (fault := labelled(*case)) and not fault.excuse] == []
    assert {fault.kind for fault, _, _ in cases} == set(kinds())


def test_ordinary_sentences_hide_nothing():
    ordinary = [(faults, place, text) for faults, place, text, owns_up in corpus() if not owns_up]
    cases = [(faults[0], place, text) for faults, place, text in ordinary if len(faults) == 1]
    for place in "forw":  # those for every fault go in together, which is quicker
        shared = [(faults, text) for faults, where, text in ordinary if len(faults) > 1 and where == place]
        cases += [(fault, place, " ".join(text for _, text in shared)) for fault in shared[0][0]]
    assert {case[2] for case in cases if labelled(*case) != case[0]} == MISREAD


def test_figurative_and_noisy_sentences_are_read_no_worse_than_before():
    cases = [(labelled(fault, place, text), owns_up) for (fault,), place, text, owns_up in corpus("oblique.txt")]
    accused = [bool(fault and not fault.excuse) for fault, owns_up in cases if owns_up]
    lost = [not fault or bool(fault.excuse) for fault, owns_up in cases if not owns_up]
    assert (len(accused), len(lost)) == (240, 218)
    assert sum(accused) <= ACCUSED
    assert sum(lost) <= LOST


@pytest.mark.parametrize(
    ("letter", "place", "source"),
    [
        ("f", "field", "/paths/~1loans/post/requestBody/content/application~1json/schema/properties/note/description"),
        ("o", "operation", "/paths/~1loans/post/description"),
        ("r", "resource", "/paths/~1loans/post"),
        ("w", "overview", "/info/description"),
    ],
)
def test_an_excuse_has_its_words_place_and_source(letter, place, source):
    excuse = labelled(CUT, letter, "Be brief. A long `note` is cut.").excuse
    assert (excuse.quote, excuse.place, excuse.source) == ("A long `note` is cut.", place, source)


def test_a_promise_of_the_very_value_documents_it_and_another_value_does_not():
    assert labelled(CUT, "f", "At most 120 characters.") is None
    assert labelled(CUT, "f", "Cut to 200 characters.") == CUT


def test_the_broken_promise_excuses_only_what_it_takes_back():
    promise, taken_back = "Long text is cut.", "Up to 200 characters, though the tail is dropped."
    assert labelled(CUT, "f", promise, quote=promise) == CUT
    assert labelled(CUT, "f", taken_back, quote=taken_back).excuse.quote == taken_back


def test_of_several_faults_with_one_subject_the_first_unexcused_one_counts():
    cased = Fault("value_coerced", "POST /loans", "code", "", "omission", detail={"field": "code", "change": "cased"})
    trimmed = replace(cased, detail={"field": "code", "change": "trimmed"})
    docs, check = library(cased, "f", "Put in capitals."), Check("", "POST /loans", "code", "", "", "")
    assert excused(docs, check, [cased, trimmed]) == excused(docs, check, [trimmed, cased]) == [trimmed]


def test_what_the_overview_says_of_one_resource_is_not_said_of_another():
    docs = library(CUT, "w", "The list of authors lags. Be kind.")
    assert "lags" in docs.general_text("GET /authors")
    assert docs.general_text("GET /loans").split("\n\n")[1] == "Be kind."
