"""A row with no place for a mark may get the id that a row of ours gave up a moment before."""

import asyncio
import contextlib
import itertools

from skeptic.contract.settings.file import Settings
from skeptic.ledger.store import Ledger
from skeptic.loop import opening
from skeptic.loop.run.sitting import Options, Progress, Sitting
from skeptic.rig.session import Caller
from tests.support.server import Response
from tests.support.tables import Table, serving


class LowestFree(Table):
    def create(self, body):
        key = next(each for each in itertools.count(1) if each not in self.rows)
        self.rows[key] = {"id": key, **body}
        return Response(201, self.rows[key])


async def create_while_deleting(spec, url, directory):
    opened = await opening.connect(opening.Source("http"), Settings(spec=spec, url=url), {})
    async with contextlib.aclosing(opened.target):
        with Ledger.open(directory, create=True) as ledger:
            sitting = Sitting(ledger, opened, Options(allow_writes=True), Progress())
            rows, caller = sitting.rows, Caller(sitting.session)
            [resource] = opened.docs.model.resources.values()
            async with sitting.held("run"):
                first, count = (await rows.create(caller, resource)).needed, rows.lookout.count

                async def count_then_delete(*place):
                    await count(*place)
                    rows.lookout.count = count
                    await rows.delete(caller, first)

                rows.lookout.count = count_then_delete
                return first, (await rows.create(caller, resource)).row


def test_it_is_ours_although_the_listing_before_it_still_showed_that_id(tmp_path):
    table = LowestFree("readings", {"celsius": {"type": "number"}}, [{"celsius": 1.5}])
    with serving(table) as (spec, _, url):
        first, second = asyncio.run(create_while_deleting(spec, url, tmp_path))
    assert second and second.key == first.key
    assert table.is_as_found
