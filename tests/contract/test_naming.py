import pytest

from skeptic.english import naming

PAIRS = """items:item categories:category boxes:box statuses:status aliases:alias people:person indices:index
    shelves:shelf movies:movie series:series analyses:analysis heroes:hero quizzes:quiz matrices:matrix buses:bus
    drives:drive curves:curve bases:base databases:database ties:tie quotas:quota addresses:address"""


@pytest.mark.parametrize("pair", PAIRS.split())
def test_a_plural_and_its_singular_are_one_noun(pair):
    plural, singular = pair.split(":")
    assert (naming.noun(plural), naming.noun(singular)) == (singular, singular)
