import pytest

from skeptic.targets.custody.proof import Evidence, rule


@pytest.mark.parametrize(
    ("facts", "ruling"),
    [
        # New and marked.
        ("is_marked said_created", "ours"),
        ("is_marked was_absent", "ours"),
        ("is_marked has_minted", "ours"),
        ("is_marked newer", "ours"),
        ("is_marked succeeded", "maybe old"),
        # A refused create, or one that answered with a row that has only the same values.
        ("was_just_absent", "unmarked"),
        ("succeeded said_created has_minted newer", "unmarked"),
        ("succeeded said_created was_seen shared_a_value", "theirs"),
        ("succeeded said_created older", "theirs"),
        # An upsert.
        ("is_marked said_created has_minted was_seen shared_a_value", "overwritten"),
        ("is_marked said_created was_absent older", "overwritten"),
        ("is_marked has_our_id was_seen", "overwritten"),
        # An id that was free again.
        ("is_marked said_created has_minted was_seen", "ours"),
        ("is_marked has_minted was_seen older", "overwritten"),
        # No place for a mark.
        ("succeeded was_absent was_just_absent", "ours"),
        ("succeeded said_created was_absent", "unmarked"),
    ],
)
def test_a_row_is_ours_only_if_it_is_new_and_marked(facts, ruling):
    given = {"is_marked": False, "succeeded": False}
    for fact in facts.split():
        given |= {"age": fact} if fact in ("newer", "older") else {fact: True}
    assert rule(Evidence(**given)) == ruling
