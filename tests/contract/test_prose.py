import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skeptic.english.promises.prose import numbers, read, sentences

WHERE = {"p": "parameter", "o": "operation", "f": "field"}
LINES = Path(__file__).with_name("sentences.txt").read_text(encoding="utf-8").splitlines()
CASES = [line.split("|") for line in LINES if not line.startswith("#")]
WORDS = sorted({word for case in CASES for word in case[2].split()})


@pytest.mark.parametrize(("where", "name", "text", "labels"), CASES, ids=[case[2][:50] for case in CASES])
def test_a_labelled_sentence(where, name, text, labels):
    expected = dict(label.split("=", 1) for label in labels.split())
    found = read(text, where=WHERE[where], name=name)
    assert {each.type: json.dumps(each.value, separators=(",", ":")) for each in found} == expected


def test_the_quote_is_the_sentence_that_makes_the_promise():
    (stated,) = read("Rows to return.\r\nAt most\n**fifty**. Be kind.", where="parameter", name="limit")
    assert (stated.value, stated.quote) == (50, "At most **fifty**.")


def test_terminal_colours_are_read_through():
    assert [each.value for each in read("\x1b[1mAt most 50.\x1b[0m", where="parameter", name="limit")] == [50]


def test_sentences_survive_abbreviations_and_skip_code():
    text = "# Title\nUse a code, e.g. GB. Max. 5 of them!\n\n- one\n- two\n```\nmax 9\n```"
    assert sentences(text) == ["# Title", "Use a code, e.g. GB.", "Max. 5 of them!", "one", "two"]


def test_numbers_in_digits_and_words():
    text = "1,500 or 2.5, twenty-five, two hundred and fifty, half a dozen, v2, one of them"
    assert numbers(text) == [1500, 2.5, 25, 250, 6]


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=14).map(" ".join),
    st.sampled_from(sorted(WHERE.values())),
    st.sampled_from(["", "limit", "tags", "ttl_ms", "after", "("]),
)
def test_any_text_gives_plain_data_with_its_own_quotes(text, where, name):
    for each in read(text, where=where, name=name):
        assert each.quote in sentences(text)
        json.dumps(each.value, allow_nan=False)
