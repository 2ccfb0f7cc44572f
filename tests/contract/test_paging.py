import pytest

from skeptic.contract.model.paging import learn_listing
from skeptic.contract.operations import Operation, Parameter
from skeptic.contract.schema import Schema
from skeptic.core.listing import next_link


@pytest.mark.parametrize(
    ("told", "beside", "place"),
    [
        ("", {"continuation": {"token": "a"}, "request_token": "b"}, "continuation.token"),
        ("The `onward` of the last page.", {"onward": "a", "outcome": "fine"}, "onward"),
        ("", {"paging": {"position": "a"}, "outcome": "fine"}, "paging.position"),
        ("", {"outcome": "fine", "previous_token": "a"}, None),
    ],
)
def test_a_cursor_is_found_under_an_unusual_name(told, beside, place):
    cursor = Parameter("continuationToken", "query", Schema({"type": "string"}), description=told)
    operation = Operation("GET /rows", "GET", "/rows", parameters=(cursor,))
    assert learn_listing(None, operation, {"rows": [{"id": 1}], **beside}, {}).next == place


@pytest.mark.parametrize(
    ("header", "target"),
    [
        ('</a?p=1>; rel="prev", </a?p=3>; rel="next"', "/a?p=3"),
        ('</a>; rel="last next"', "/a"),
        ("</a?ids=1,2>;REL = Next", "/a?ids=1,2"),
        ('</a>; title="one, two; <three> \\" four"; rel=next', "/a"),
        ('</a>; rel="next-archive", </b>; rel=next', "/b"),
        ('</a>; title="x; rel=next"; rel=prev', None),
        ("</a>; rel=prev; rel=next", None),
        ('</a>; rel=next; anchor="/other"', None),
        ('</a>; title="never closed', None),
    ],
)
def test_the_next_link_is_read_as_rfc_8288_says(header, target):
    assert next_link(header) == target
