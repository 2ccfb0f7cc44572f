"""Every experiment, by name."""

from __future__ import annotations

import functools

from skeptic.experiments.calls.breaches import BrokenField, BrokenInput, Duplicate
from skeptic.experiments.calls.burst import Burst
from skeptic.experiments.calls.credentials import WhoseLimit
from skeptic.experiments.calls.edges import ChosenId, EdgeInput, EdgeValue, LeastBody
from skeptic.experiments.calls.existence import ReadExists, WriteExists
from skeptic.experiments.calls.names_nothing import NamesNothing
from skeptic.experiments.calls.schemas import ReadReply, WriteReply
from skeptic.experiments.calls.sequence import Sequence
from skeptic.experiments.calls.side_effects import ReadOnlyTool, SideEffect
from skeptic.experiments.calls.statuses import ExistingRow, MissingRow, Upsert
from skeptic.experiments.calls.units import EpochUnit
from skeptic.experiments.calls.unknown_names import UnknownArgument, UnknownField, UnknownInput
from skeptic.experiments.checks import Experiment
from skeptic.experiments.listings.bounds import BoundEdge, BoundEffect
from skeptic.experiments.listings.counts import HasMore, PageCount, Total
from skeptic.experiments.listings.cursors import CursorAge, KeptCursor
from skeptic.experiments.listings.defaults import DefaultArgument, DefaultField, DefaultInput, DefaultSize
from skeptic.experiments.listings.filters import FalseOrZero, Filter, Flag, PageSize, Selection
from skeptic.experiments.listings.hidden_rows import HiddenState
from skeptic.experiments.listings.matching import SeveralValues, TextMatch
from skeptic.experiments.listings.order import RequestedOrder, StatedOrder
from skeptic.experiments.listings.page_cap import PageCap
from skeptic.experiments.listings.pages import FilteredPages, SmallPages
from skeptic.experiments.tools.arguments import ArgumentPair, LineWindow
from skeptic.experiments.tools.names import SameName
from skeptic.experiments.writes.after_delete import AfterDelete
from skeptic.experiments.writes.batch import Batch
from skeptic.experiments.writes.failed_writes import FailedDelete, FailedWrite, RefusedEdit
from skeptic.experiments.writes.freshness import Freshness
from skeptic.experiments.writes.long_values import LongValue
from skeptic.experiments.writes.partial_updates import NestedChange, OneChange
from skeptic.experiments.writes.plain_values import Clearing, PlainValue
from skeptic.experiments.writes.references import Dangling
from skeptic.experiments.writes.rehearsal import Rehearsal
from skeptic.experiments.writes.repeat import Repeat
from skeptic.experiments.writes.replacement import Replacement
from skeptic.experiments.writes.stale_write import StaleWrite
from skeptic.experiments.writes.unusual_values import UnusualValue

# No description plans these: a model designs the first, and `falsify` calls for the second.
SEQUENCE, WHOSE_LIMIT = Sequence(), WhoseLimit()


@functools.cache
def experiments() -> dict[str, Experiment]:
    every = (
        SideEffect(),
        ReadOnlyTool(),
        Batch(),
        BoundEffect(),
        BoundEdge(),
        LineWindow(),
        BrokenField(),
        BrokenInput(),
        Duplicate(),
        Dangling(),
        Total(),
        HasMore(),
        PageCount(),
        CursorAge(),
        KeptCursor(),
        DefaultSize(),
        DefaultInput(),
        DefaultField(),
        DefaultArgument(),
        AfterDelete(),
        FailedWrite(),
        FailedDelete(),
        RefusedEdit(),
        NamesNothing(),
        PageCap(),
        TextMatch(),
        SeveralValues(),
        Repeat(),
        ReadExists(),
        WriteExists(),
        RequestedOrder(),
        StatedOrder(),
        SEQUENCE,
        WHOSE_LIMIT,
        SmallPages(),
        FilteredPages(),
        Filter(),
        FalseOrZero(),
        PageSize(),
        Flag(),
        Selection(),
        Rehearsal(),
        StaleWrite(),
        Burst(),
        Freshness(),
        Replacement(),
        EdgeValue(),
        EdgeInput(),
        LeastBody(),
        ChosenId(),
        ArgumentPair(),
        HiddenState(),
        ReadReply(),
        WriteReply(),
        MissingRow(),
        ExistingRow(),
        Upsert(),
        EpochUnit(),
        UnknownInput(),
        UnknownArgument(),
        UnknownField(),
        OneChange(),
        NestedChange(),
        UnusualValue(),
        LongValue(),
        PlainValue(),
        Clearing(),
        SameName(),
    )
    return {each.name: each for each in every}
