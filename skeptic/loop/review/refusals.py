"""What the target said when it refused a call. It may name someone's row, so only words known from elsewhere stay."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from skeptic.contract.docs import Docs
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.ledger.privacy import HIDDEN
from skeptic.ledger.store import EXCHANGE, Ledger
from skeptic.publish.text import plain, shorten

_READ, _SHOWN, _LENGTH = 60, 3, 400
_WORD = re.compile(r"[\w@+](?:[\w@.+/:-]*\w)?")
_OF_ERRORS = """
    a accepted after allowed already an and any are argument array as at bad be before between blank body boolean both
    by can cannot characters choice choices code conflict contain could data date detail details dict dictionary digits
    do does duplicate either email empty ensure enter equal error errors exist exists expected extra failed false field
    fields for forbidden format found from given got greater has have id in incorrect index input instead integer
    invalid is it items json key least length less letters list loc long match max maximum may message min minimum
    missing more most msg must name needs no none not null number object of on one only or out parameter parse path
    pattern permission permitted pk please provide provided query range received request required set short should
    specified status string such supported than that the this to too true type unable unexpected unique unknown
    unprocessable unsupported url use uuid valid validation value value_error values was when with without wrong you
"""


class Refusals:
    def __init__(self, ledger: Ledger, docs: Docs) -> None:
        self._ledger, self._docs = ledger, docs

    @cached_property
    def _calls(self) -> dict[str, list[int]]:
        calls = defaultdict(list)
        for record in self._ledger.records(EXCHANGE):
            calls[record.data["call"]["operation"]].append(record.seq)
        return calls

    def of(self, operation: str, fields: Collection[str]) -> list[dict[str, Json]]:
        """Some that differ; if `fields` are named, of the calls that sent one."""
        found: dict[str, dict[str, Json]] = {}
        for seq in reversed(self._calls[operation][:_READ]):
            exchange = self._ledger.exchange(seq)
            sent = [path for path, _ in dotted.leaves(exchange.call.body)]
            if not (exchange.ok or exchange.noise) and (not fields or {*fields} & {*sent}):
                said = self._without_values(exchange.body, operation, sent)
                found.setdefault(said, {"status": exchange.status, "sent": sent, "said": said})
        return list(found.values())[:_SHOWN]

    def _without_values(self, body: Json, operation: str, sent: list[str]) -> str:
        described = self._docs.operations[operation]
        schemas = described.body.schema.fields() if described.body else {}
        texts = [_OF_ERRORS, described.text, *sent, *(each.name for each in described.parameters), *schemas]
        texts += [f"{each.description} {each.enum or ''}" for each in schemas.values()]
        known = {part for word in _WORD.findall(" ".join(texts).lower()) for part in (word, *word.split("."))}
        text = "" if body is ABSENT else body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
        kept = _WORD.sub(lambda word: word[0] if word[0].lower() in known else HIDDEN, plain(text[: 10 * _LENGTH]))
        return shorten(re.sub(rf"{HIDDEN}(?: {HIDDEN})+", HIDDEN, kept), _LENGTH)
