import pytest

from skeptic.english.mentions import mentions

# Each: the cue, a sentence, and whether the sentence owns up to that behaviour.
CASES = [
    ("trimmed", "Runs of white space are squeezed into one.", True),
    ("trimmed", "It is never trimmed.", False),
    ("unknown", "Parameters that the server does not know are disregarded.", True),
    ("unknown", "We ignore names that we don't recognise.", True),
    ("unknown", "Parameters that the server does not know get a 400.", False),
    ("cased", "Stored exactly as you supply it, capitals and all.", False),
    ("cased", "Kept as typed, except that it is put in capitals.", True),
    ("changed", "Duplicates are allowed.", False),
    ("changed", "Repeats are dropped.", True),
    ("ignored", "It is no longer used.", True),
    ("ignored", "If the tag no longer matches, the answer is 412.", False),
]


@pytest.mark.parametrize(("cue", "sentence", "is_told"), CASES)
def test_a_sentence_owns_up_or_does_not(cue, sentence, is_told):
    assert bool(mentions(sentence, cue)) == is_told
