"""What the target said when it refused a call. It may name someone's row, so only words known from elsewhere stay."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property

from skeptic.contract.docs import Docs
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.ledger.privacy import HIDDEN, MARK
from skeptic.ledger.store import EXCHANGE, Ledger
from skeptic.publish.text import plain, shorten

_READ, _SHOWN, _LENGTH = 60, 6, 400
MADE_UP = "MADE-UP"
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
    algorithm also another because being both but canonical combine decode do each exactly fail few find give if
    illegal internal into just large line little malformed many never new occur occurred other part present process read
    same send server size small start submit support take text then there they together while will your
"""


class Refusals:
    def __init__(self, ledger: Ledger, docs: Docs, sittings: list[int]) -> None:
        self._ledger, self._docs, self._sittings = ledger, docs, sittings

    @cached_property
    def _calls(self) -> dict[str, list[int]]:
        calls = defaultdict(list)
        for record in self._ledger.records(EXCHANGE):
            calls[record.data["call"]["operation"]].append(record.seq)
        return calls

    def of(self, operation: str, fields: Collection[str]) -> list[dict[str, Json]]:
        """Some that differ, of the last sitting that called it; if `fields` are named, of the calls that sent one."""
        calls = self._calls[operation]
        since = max((each for each in self._sittings if calls and each < calls[-1]), default=0)
        found: dict[str, dict[str, Json]] = {}
        # The first are the search for a valid body. Later calls are often meant to be refused.
        for seq in reversed([each for each in calls if each > since][:_READ]):
            exchange = self._ledger.exchange(seq)
            sent = dict(dotted.leaves(exchange.call.body))
            if not (exchange.ok or exchange.noise) and (not fields or {*fields} & {*sent}):
                said = self._without_values(exchange.body, sent)
                values = {path: shorten(self._without_values(each, sent), 60) for path, each in sent.items()}
                if said not in found or len(sent) < len(found[said]["sent"]):
                    found[said] = {"status": exchange.status, "sent": values, "said": said}
        return list(found.values())[:_SHOWN]

    @cached_property
    def _known(self) -> set[str]:
        texts = [_OF_ERRORS, json.dumps(self._docs.settings.resources)]
        for each in self._docs.operations.values():
            schemas = each.body.schema.fields() if each.body else {}
            texts += [each.text, *(parameter.name for parameter in each.parameters), *schemas]
            texts += [f"{schema.description} {schema.enum or ''}" for schema in schemas.values()]
        return {part for word in _WORD.findall(" ".join(texts).lower()) for part in (word, *word.split("."))}

    def _without_values(self, body: Json, sent: Collection[str]) -> str:
        def shown(found: re.Match[str]) -> str:
            word = found[0]
            if MARK.search(word.lower()):  # Skeptic's own, so the reader must see that it was made up
                return MARK.sub(MADE_UP, word.lower())
            return word if word in sent or not self._known.isdisjoint(_stems(word.lower())) else HIDDEN

        text = "" if body is ABSENT else body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
        kept = _WORD.sub(shown, plain(text[: 10 * _LENGTH]))
        return shorten(re.sub(rf"{HIDDEN}(?: {HIDDEN})+", HIDDEN, kept), _LENGTH)


def _stems(word: str) -> Iterator[str]:
    yield word
    if (stem := re.sub(r"(s|ed|ing)$", "", word)) != word and len(stem) > 3:
        yield from (stem, f"{stem}e")
