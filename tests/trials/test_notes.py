import random
import re
from collections import Counter

from skeptic.trials import notes

TEXT = "# Fixes\n\n## `GET /a`\n\n### Capped (B1)\n\n- Do: page on.\n\n"
TEXT += "### Late (B12, contested)\n\n- Do: wait a bit.\n\n## End\n"


def test_shuffle_keeps_each_word_with_its_spacing():
    def pieces(text):  # cut where byte-pair tokenizers cut
        return Counter(re.findall(r" ?\w+| ?[^\s\w]+\n*|\s+", text))

    mixed = notes.shuffled(TEXT, random.Random(1))
    assert mixed != TEXT and "wait a bit" not in mixed
    assert pieces(mixed) == pieces(TEXT)


def test_one_entry_is_left_out():
    assert notes.entries(TEXT) == ["B1", "B12"]
    assert notes.without_entry(TEXT, "B1") == TEXT.replace("### Capped (B1)\n\n- Do: page on.\n\n", "")


def test_further_pages_and_an_editors_encoding(tmp_path):
    (tmp_path / "TOOLS.md").write_bytes(TEXT.replace("\n", "\r\n").encode("utf-8-sig"))
    for number in (10, 2):
        (tmp_path / f"TOOLS-{number}.md").write_text(f"page {number}")
    assert notes.read_notes(tmp_path) == TEXT + "\npage 2\n\npage 10\n"
