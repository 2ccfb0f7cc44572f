import json

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from skeptic.exchange import messages
from skeptic.exchange.signing import Key, is_signed, jwk
from skeptic.exchange.standins import StandIns

# The key of RFC 8037, appendix A.
KEY = Key(
    Ed25519PrivateKey.from_private_bytes(
        bytes.fromhex("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60")
    )
)


def test_a_keys_name_holds_the_key():
    assert jwk(KEY.did)["x"] == "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"


def test_every_digit_of_a_large_integer_is_signed():
    signal = messages.signal(KEY, messages.FINDING, {}, "claim", {"maximum": 2**63 - 1})
    text = messages.encoded(signal).decode()
    assert messages.exact(messages.parse(text.encode()))["evidence"] == [{"maximum": 2**63 - 1}]
    assert is_signed(json.loads(text), KEY.did)
    assert not is_signed(json.loads(text.replace("775807", "775806")), KEY.did)


def test_stand_ins_tell_only_equality_unless_order_is_asked_for():
    def stand_ins(values, ordered):
        given = StandIns(values, ordered=ordered)
        return [given[value] for value in values]

    assert stand_ins([9, 2, 9], False) == stand_ins([1, 5, 1], False)
    for values in ([9, 2, 5], ["pear", "apple", "fig"], ["2024-03-01", "1999-01-01", "2020-01-01"]):
        last, first, middle = stand_ins(values, True)
        assert first < middle < last and not {first, middle, last} & set(values)
    assert stand_ins([True, False], True) == stand_ins([False, True], True)
