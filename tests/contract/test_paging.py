import pytest

from skeptic.contract.model import Operation, Parameter
from skeptic.contract.paging import learn_listing
from skeptic.contract.schema import Schema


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
