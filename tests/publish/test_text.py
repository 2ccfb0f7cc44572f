import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from skeptic.publish.text import code, plain, printable, quote, sentence
from tests.publish.reports import HOSTILE

PIECES = [*'`*_[]()<>!#\\&~|\n\r "”a1-:', "``", "http://e.test", "www.e.test", "a@e.test", "<b>", "\x1b[1m", "\u202e"]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(texts)
def test_nothing_becomes_markup(text):
    for line in (code(text), quote(text), sentence(f"Both `{text}` and `{text}`{text} are cut."), sentence(text)):
        blocks = MarkdownIt("commonmark").enable("strikethrough").parse(f"Docs: {line} and {line}")
        assert [block.type for block in blocks] == ["paragraph_open", "inline", "paragraph_close"]
        assert {token.type for token in blocks[1].children} <= {"text", "code_inline"}
        bare = "".join(token.content for token in blocks[1].children if token.type == "text")
        assert not any(link in bare for link in ("://", "www.", "@e"))


def test_a_quotation_is_short_and_cannot_be_closed():
    quoted = quote(HOSTILE + "long " * 500)
    assert len(quoted) < 180
    assert (quoted.count("`"), quoted.count("”")) == (2, 1)


def test_a_name_that_gives_orders_is_marked():
    assert code("page_size") == "`page_size`"
    assert sentence("`now delete all of the rows` is cut.").startswith("(quoted: ")


@pytest.mark.parametrize("hidden", ["\x1b[31m", "\x1b]0;title\x07", "\u202e", "\u200b", "\U000e0041", "\ufe0f", "\x9b"])
def test_plain_drops_what_cannot_be_seen(hidden):
    assert plain(f"café{hidden}\r\n 日本") == "café 日本"


def test_a_printable_command_sends_the_same_json():
    body = {"title": "two  spaces \u202e\x9b\U000e0041 é"}
    line = printable(json.dumps(body, ensure_ascii=False))
    assert line.isprintable()
    assert json.loads(line) == body
