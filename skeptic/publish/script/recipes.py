"""For each kind of fault: which recorded calls the script repeats, and what it compares."""

from __future__ import annotations

import json
from collections.abc import Callable

from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.listing import read_place
from skeptic.ledger.exchange import Exchange
from skeptic.publish.script.case import Case, first, numbered
from skeptic.publish.script.origins import Origin
from skeptic.publish.script.runtime import types
from skeptic.publish.script.writer import Code, Unscriptable
from skeptic.publish.script.writer import literal as lit

_TRIES = 150  # a fault that strikes 1 in 50 shows 95 times in 100


def stored(case: Case) -> None:
    write, read, name = case["write"], first(reversed(case.labelled("read"))), case.finding.parameter or ""
    reply = case.out.step("write", write)
    places = (".".join(filter(None, (case.resource.wrapper, name))), name)
    place = first(each for each in places if dotted.get(write.call.body, each) is not ABSENT)
    if place == places[0]:
        got = case.look("row", read, case.subject(), case.field)
    else:  # it stands beside the row
        got = f"get(ok({case.out.call('read', read)}).body, {lit(case.field)})"
    shows = "bool(got)" if dotted.get(write.call.body, place) in (None, "") else "plain(got) != plain(expected)"
    case.verdict(f"{case.field}, read back", f"get({reply}.sent, {lit(place)})", got, shows)


def _around(case: Case, act: str, field: str) -> tuple[str, str]:
    origin = case.subject()
    before = case.look("before", case["before"], origin, field)
    case.out.step(act, case[act])
    return before, case.look("after", case["after"], origin, field)


def clobbered(case: Case) -> None:
    case.verdict(f"{case.field}, after an update that left it out", *_around(case, "write", case.field))


def merged(case: Case) -> None:
    before, after = _around(case, "write", case.field)
    what = f"{case.field}, after a replacement that left it out"
    case.verdict(what, "'not the old value'", after, f"got == {before}")


def changed_by_a_read(case: Case) -> None:
    field = first(case.detail.get("fields", ()))
    case.verdict(f"{field}, after the row was read", *_around(case, "read", field))


def default(case: Case) -> None:
    stated = case.given("default")
    if case.detail.get("location") == "body" and case.finding.operation not in case.out.model.listings:
        case.out.step("create", case["create"])
        got = case.look("row", case["read"], case.subject(), case.field)
        case.verdict(f"{case.field}, when it is left out", lit(stated), got, "plain(got) != plain(expected)")
    elif case.finding.parameter == case.listing.size:
        omitted = first(each for each in case.own if case.sent(each, case.listing.size) is ABSENT)
        case.stock(count=int(stated) + 1)
        case.out.add(f"need(len({case.out.walk(omitted, int(stated) + 1)}) > {int(stated)}, 'there are too few rows')")
        case.verdict("Rows on a page of no given size", lit(stated), f"len({case.out.walk(omitted, 1)})")
    else:
        case.stock(case.field)
        explicit, omitted_ids = (f"ids({case.out.walk(case[each])}, {case.id})" for each in ("explicit", "omitted"))
        case.out.add(f"explicit, omitted = {explicit}, {omitted_ids}", "need(explicit or omitted, 'there are no rows')")
        what = "Rows listed with the default sent, and with it left out"
        case.verdict(what, "len(explicit)", "len(omitted)", "explicit != omitted")


def answered(case: Case) -> None:
    """The fault is the status of one call. The calls before it are repeated, and so is its control."""
    kind, actual = case.finding.kind, case.detail.get("actual")
    suspects = case.labelled("breach", "unknown", "stale", "write") or case.own
    if kind == "status_differs":
        suspects = [each for each in case.own if each.status == actual]
    elif kind == "error_in_success":
        suspects = [each for each in case.own if each.failure_inside]
    elif kind in ("requirement_undocumented", "operation_missing"):
        suspects = [each for each in case.own if not each.success and not each.noise]
    else:
        suspects = [each for each in suspects if each.call.operation == case.finding.operation and each.success]
    suspect = first(suspects)
    if case.detail.get("past_end"):
        _past_the_end(case, suspect)
        return
    is_read = suspect.method == "GET" or suspect.call.operation in case.out.model.listings
    for label, exchange in case.seen:
        is_setup = exchange.seq < suspect.seq and exchange.ok and (not is_read or exchange.method != "GET")
        if is_setup and kind != "requirement_undocumented":
            case.out.step(label, exchange)
    reply = case.out.call("reply", suspect)
    controls = case.own if kind == "requirement_undocumented" else case.labelled("control")
    for control in [each for each in controls if each.ok][:1]:
        request = case.out.request(control)  # only after a refusal, since it may create under the same name
        case.out.add(f"if {reply}.status >= 300:", f"    ok(call({request}))  # the control")
    documented = case.detail.get("documented")
    if kind == "error_in_success":
        names = [name for name in ("error", "errors") if dotted.get(suspect.body, name)]
        inside = " or ".join(f"get({reply}.body, {lit(name)})" for name in names)
        inside = inside or f"False in (get({reply}.body, 'ok'), get({reply}.body, 'success'))"
        case.out.add(f"telling({reply}, {suspect.status})")
        case.verdict("The status of a failure", "'400 or above'", f"{reply}.status", f"got < 300 and bool({inside})")
        return
    case.out.add(f"telling({reply}, {suspect.status}, {lit(documented)})")
    if kind == "status_differs":
        case.verdict("The status", lit(documented or "another"), f"{reply}.status", f"got == {suspect.status}")
    elif suspect.success:
        case.verdict("The status", "'a refusal'", f"{reply}.status", "got < 300")
    else:
        case.out.add(f"need({reply}.status < 300 or {reply}.status == {suspect.status}, 'it got another refusal')")
        case.verdict("The status", "'a success'", f"{reply}.status", "got >= 300")


def _past_the_end(case: Case, suspect: Exchange) -> None:
    """Where the listing ends depends on its rows, so the recorded page number would not do."""
    size = {case.listing.size: ABSENT} if case.listing.size else {}
    case.out.add(f"beyond = len({case.out.walk(suspect, **size)}) + 2")
    request = case.out.request(suspect, {str(case.listing.position): Code("beyond")})
    case.out.add(f"reply = call({request})", f"telling(reply, {suspect.status})")
    case.verdict("The status of a page after the last", "200", "reply.status", "got >= 300")


def _changed_though_refused(case: Case) -> None:
    origin, field = case.subject(), first(case.notes.get("changed", ()))
    reply = case.out.call("write", case["write"], "send")
    case.out.add(f"telling({reply}, {case['write'].status})")
    got = case.look("after", case["after"], origin, field)
    place = ".".join(filter(None, (case.resource.wrapper, field)))
    saved = f"{reply}.status >= 400 and {got} == get({reply}.sent, {lit(place)})"
    case.verdict("Whether a refused change was saved", "False", saved)


def saved_though_failed(case: Case) -> None:
    if case.labelled("write"):
        _changed_though_refused(case)
        return
    failure, look = case["failure"], case["look"]
    if failure.call.operation != case.resource.create:
        raise Unscriptable("only a create that fails after saving is scripted")
    request, rows = numbered(case.out.request(failure)), case.out.walk(look)
    case.out.add(
        f"for number in range({_TRIES}):",
        f"    reply = send({request})",
        "    if reply.status >= 500:",
        "        time.sleep(API['settle'])",
        f"        if any(marked(row, reply.sent) for row in {rows}):",
        "            return verdict(f'Rows saved by a create that got {reply.status}', 0, 1, True)",
        "    else:",
        "        ok(reply)",
    )
    case.verdict(f"Rows saved by a failed create, in {_TRIES} tries", "0", "0")


def partial_batch(case: Case) -> None:
    reply = case.out.call("batch", case["batch"])
    case.out.add(f"entries = get(ok({reply}).sent, {lit(case.resource.batches[case.finding.operation])})")
    rows = case.out.walk(case["first"])
    case.out.settle()
    case.out.add(f"listed = {rows}")
    got = "sum(any(marked(row, entry) for row in listed) for entry in entries)"
    case.verdict("Entries stored", "len(entries)", got)


def capped(case: Case) -> None:
    cap, size = int(case.number), case.listing.size
    large = first(each for each in case.starts if isinstance(asked := case.sent(each, size), int) and asked > cap)
    case.stock(count=cap + 1)
    case.out.add(f"page = {case.out.walk(large, 1)}", f"there = len({case.out.walk(large, 2)})")
    case.out.add(f"need(there > {cap}, 'the listing needs more than {cap} rows')")
    case.verdict("Rows on one page, at least", f"min(there, {case.sent(large, size)})", "len(page)", "got < expected")


def hidden(case: Case) -> None:
    plain = first(case.starts)
    shown = [origin for origin, _ in case.out.origins.listed(case.labelled("plain") or [plain])]
    in_state = (
        origin
        for origin in sorted(case.out.origins.all, key=lambda each: each.weight)
        if origin.resource is case.resource
        and origin not in shown
        and _state(origin, case.field, plain) == case.detail.get("state")
    )
    flagged = (origin for origin, _ in case.out.origins.listed(case.own) if origin not in shown)
    row = case.row_in(plain, first([*flagged, *in_state]))
    case.out.settle()
    case.verdict("Whether the row is listed", "True", f"{row} is not None")


def _state(origin: Origin, field: str, at: Exchange) -> Json:
    replies = [dotted.get(each.body, origin.resource.envelope) for each in origin.updates if each.seq < at.seq]
    return dotted.get([origin.row, *replies][-1], field)


def disordered(case: Case) -> None:
    sorts, name = case.detail.get("sorts") or {}, case.finding.parameter
    trials = [(each, sorts[value]) for each in case.starts if str(value := case.sent(each, name)) in sorts]
    blamed = [each for each in trials if f"`{case.sent(each[0], name)}`" in case.finding.observed]
    exchange, sort = first(blamed + trials)
    case.stock(sort["field"])
    got = f"disorder({case.out.walk(exchange, 5)}, {lit(sort['field'])}, {bool(sort['descending'])})"
    case.verdict(f"Neighbours out of the order of {sort['field']}", "0", got)


def lagging(case: Case) -> None:
    write, look, origin = case["write"], case["look"], case.subject()
    if origin.create.seq != write.seq:
        raise Unscriptable("only the lag of a new row is scripted")
    case.out.step("write", write)
    if look.call.operation in case.out.model.listings:
        shown = case.row_in(look, origin)
    else:
        shown = f"call({case.out.request(look)}).status < 300"
    case.out.add(
        "began, misses = time.monotonic(), 0",
        f"while not {shown}:",
        "    need(time.monotonic() - began < 10 * API['settle'], 'the row never showed')",
        "    misses += 1",
        "    time.sleep(0.1)",
    )
    case.verdict("Reads that missed the new row", "0", "misses")


def expiring(case: Case) -> None:
    start, wait = first(case.starts), round(case.number * 1.5 + 0.5, 1)
    case.stock(count=3)
    request = case.out.first_page(start)
    case.out.add(
        f"ok(next_page({request}))  # a fresh cursor works",
        f"reply = next_page({request}, wait={wait})",
        f"telling(reply, {lit(case.detail.get('status'))})",
    )
    case.verdict(f"The status of a cursor that is {wait} s old", "200", "reply.status", "got >= 300")


def throttled(case: Case) -> None:
    burst = case.labelled("burst")
    first(each for each in burst if each.status == 429 and each.method == "GET" and case.finding.value)
    request = case.out.request(burst[0])
    case.out.add(
        f"ok(call({request}))",
        f"time.sleep({lit(case.detail.get('seconds') or 1)})",
        "began = time.monotonic()",
        f"statuses = [send({request}).status for _ in range({len(burst)})]",
        f"in_time = time.monotonic() - began < {lit(case.detail.get('seconds') or 60)}",
        "need(429 in statuses or (in_time and set(statuses) == {200}), 'the calls were too slow, or failed')",
    )
    case.verdict(f"Calls throttled, of {len(burst)}", "0", "statuses.count(429)")


def _showing(case: Case, is_odd: Callable[[Json], bool]) -> None:
    """Lines that repeat a reply which had an odd row, and put its rows in `shown`."""
    out = case.out
    if listing := out.model.listings.get(case.finding.operation):
        page = first(each for each in case.own if any(map(is_odd, listing.rows_of(each.body) or ())))
        for origin in [origin for origin, row in out.origins.listed([page]) if is_odd(row)][:1]:
            out.row(origin, page.seq)
        rows = out.walk(first(reversed([each for each in case.starts if each.seq <= page.seq])))
        out.settle()
        out.add(f"shown = {rows}", "need(shown, 'there are no rows')")
    else:
        resource = out.model.resource_of(case.finding.operation)
        places = [resource.envelope, ""] if resource else [""]
        replies = ((each, place) for place in places for each in case.own if each.ok)
        exchange, place = first((each, place) for each, place in replies if is_odd(dotted.get(each.body, place)))
        out.add(f"shown = [get(ok({out.call('reply', exchange)}).body, {lit(place)})]")


def mistyped(case: Case) -> None:
    if case.detail.get("keyword") not in ("type", "required"):
        raise Unscriptable("of the breaches of a schema, only a wrong type or a missing field is scripted")
    found = case.given("found")
    of_items = found != "array" and case.detail.get("expected") not in ("array", "required")
    _showing(case, lambda row: found in types(row, case.field, of_items))
    case.out.add(f"seen = types(shown, {lit(case.field)}, {of_items})", "need(seen, 'no row has the field')")
    expected = lit([case.detail.get("expected")])
    case.verdict(f"The types of {case.field}", expected, "sorted(set(seen))", f"{lit(found)} in got")


def in_another_unit(case: Case) -> None:
    if not case.detail.get("epoch") or case.detail.get("factor", 0) < 1000:
        raise Unscriptable("of the wrong units, only that of a time is scripted")
    _showing(case, lambda row: isinstance(value := dotted.get(row, case.field), int | float) and value > 1e11)
    digits = f"len(str(int(max(filter(None, (get(row, {lit(case.field)}) for row in shown))))))"
    case.verdict(f"Digits of {case.field}, in seconds", "10", digits, "got > 11")


def ignored(case: Case) -> None:
    name, role = case.finding.parameter, case.detail.get("role")
    if role == "sort":
        return disordered(case)
    sent = [each for each in case.starts if case.sent(each, name) is not ABSENT]
    if role == "size":
        size = case.sent(first(sent), name)
        case.stock(count=int(size) + 1)
        there = case.out.walk(sent[0], 1, **{str(name): ABSENT})
        case.out.add(f"need(len({there}) > {int(size)}, 'there are too few rows')")
        return case.verdict(
            "Rows on the page, at most", lit(size), f"len({case.out.walk(sent[0], 1)})", "got > expected"
        )
    if role not in ("filter", "search", "range"):
        raise Unscriptable("of the ignored inputs, only a filter, a sort or a size is scripted")
    case.stock(case.field)
    case.out.add(f"every = {case.out.walk(first(sent), 3, **{str(name): ABSENT})}")
    case.out.add(f"need(len(set(ids(every, {lit(case.detail.get('field') or '')}))) > 1, 'the rows do not differ')")
    case.out.add(f"filtered = [{', '.join(case.out.walk(each, 3, **case.borrowed(each)) for each in sent[:3])}]")
    same = f"all(ids(each, {case.id}) == ids(every, {case.id}) for each in filtered)"
    return case.verdict("Rows listed for each value", "f'fewer than {len(every)}'", "list(map(len, filtered))", same)


def bounded(case: Case) -> None:
    inclusive, name = case.detail.get("inclusive"), str(case.finding.parameter)
    if inclusive is None or case.detail.keys() & {"loses", "factor", "past_end"}:
        return matched(case)
    edge = case["edge"]
    listed = [origin for origin, row in case.out.origins.listed(case.own) if dotted.get(row, case.field) is not None]
    for origin in listed[:1]:
        case.out.row(origin, edge.seq)
    every = case.out.walk(edge, **{name: ABSENT})
    case.out.settle()
    case.out.add(
        f"dated = [row for row in {every} if get(row, {lit(case.field)}) is not None]",
        "need(dated, 'no row has a value to put the bound on')",
        "row = next((row for row in dated if MARK in json.dumps(row)), dated[0])",
    )
    rows = case.out.walk(edge, **{name: Code(f"get(row, {lit(case.field)})")})
    got = f"find({rows}, {case.id}, row) is not None"
    return case.verdict("Whether a row exactly on the bound is listed", lit(inclusive), got)


def matched(case: Case) -> None:
    """Which of the recorded queries find one row of ours. The fault shows if they are the same ones."""
    origin, queries = case.subject(), {}
    for label, start in ((label, each) for label, each in case.seen if each in case.starts and each.ok):
        pages = [each for name, each in case.seen if name == label]
        is_found = any(origin is each for each, _ in case.out.origins.listed(pages))
        queries[json.dumps([start.call.query, start.call.body], default=str)] = (label, start, is_found)
    first(each for each in queries.values() if each[2])
    finds = [f"    {lit(label)}: {case.row_in(start, origin)} is not None," for label, start, _ in queries.values()]
    case.out.settle()
    case.out.add("found = {", *finds, "}", "need(any(found.values()), 'no query finds the row')")
    faulty = {label: is_found for label, _, is_found in queries.values()}
    case.verdict("Which queries find the row", lit(case.finding.claim), "found", f"got == {lit(faulty)}")


def miscounted(case: Case) -> None:
    if case.detail.get("role") != "total":
        raise Unscriptable("of the wrong counts, only a total is scripted")
    place, starts = case.given("place"), case.starts

    def is_wrong(start: Exchange) -> bool:
        label = first(label for label, each in case.seen if each is start)
        pages = [case.listing.rows_of(each.body) or [] for name, each in case.seen if name == label]
        return str(read_place(place, start.body, start.headers)) != str(sum(map(len, pages)))

    name = {case.listing.size, case.listing.position}
    filtered = [each for each in starts if {*each.call.query, *dict(dotted.leaves(each.call.body))} - name]
    start = first(filter(is_wrong, filtered + starts if case.detail.get("miscount") == "unfiltered" else starts))
    case.stock(case.listing.id or "")
    inputs = case.borrowed(start)
    total = f"plain(read(ok(call({case.out.first_page(start, **inputs)})), {lit(place)}))"
    case.out.add(f"total = {total}", "need(total is not None, 'no total is given')")
    case.verdict("The total", f"len({case.out.walk(start, **inputs)})", "total")


def unstable(case: Case) -> None:
    size = case.listing.size
    if not size or case.detail.get("fault") not in ("skips", "repeats"):
        raise Unscriptable("of the faults of paging, only skipped and repeated rows are scripted")
    start = first(sorted(case.starts, key=lambda each: case.sent(each, size) or 0))
    small = int(case.sent(start, size) or 2)
    case.stock(count=3 * small)
    case.out.add(
        f"whole = ids({case.out.walk(start, 1, **{size: 3 * small})}, {case.id})",
        f"paged = ids({case.out.walk(start, 3, **{size: small})}, {case.id})[: len(whole)]",
        f"need(len(whole) > {small}, 'there are too few rows')",
    )
    case.verdict("Rows of one large page that three small ones show", "len(whole)", "len(set(whole) & set(paged))")


def repeated(case: Case) -> None:
    creates = [each for each in case.own if each.ok and each.call.operation == case.resource.create]
    request = case.out.request(first(creates))
    case.out.add(f"twice = [made(call({request})) for _ in range(2)]")
    case.verdict("Rows made by one request sent twice", "1", f"len(set(ids(twice, {lit(case.resource.key[-1])})))")


def still_served(case: Case) -> None:
    delete = first(each for _, each in case.seen if each.call.operation == case.resource.delete and each.ok)
    origin, look = first(filter(None, [case.out.origins.target(delete)])), case.starts[-1]
    case.out.row(origin, delete.seq)
    case.out.settle()
    case.out.step("delete", delete)
    case.out.settle()
    if look.call.operation in case.out.model.listings:
        return case.verdict("Whether the deleted row is listed", "False", f"{case.row_in(look, origin)} is not None")
    reply = case.out.call("read", look)
    case.out.add(f"telling({reply})")
    return case.verdict("The status of the deleted row", "404", f"{reply}.status", "got < 300")


RECIPES: dict[str, Callable[[Case], None]] = {
    "annotation_false": changed_by_a_read,
    "batch_partial": partial_batch,
    "bound_differs": bounded,
    "constraint_unenforced": answered,
    "count_differs": miscounted,
    "cursor_expires": expiring,
    "default_differs": default,
    "delete_incomplete": still_served,
    "error_after_commit": saved_though_failed,
    "error_in_success": answered,
    "limit_capped": capped,
    "match_differs": matched,
    "not_idempotent": repeated,
    "operation_missing": answered,
    "order_differs": disordered,
    "pagination_unstable": unstable,
    "parameter_ignored": ignored,
    "precondition_ignored": answered,
    "rate_limit_differs": throttled,
    "read_lags": lagging,
    "replace_merges": merged,
    "requirement_undocumented": answered,
    "rows_hidden": hidden,
    "schema_differs": mistyped,
    "status_differs": answered,
    "unit_differs": in_another_unit,
    "unknown_parameter_accepted": answered,
    "update_clobbers": clobbered,
    "value_coerced": stored,
    "value_truncated": stored,
    "write_ignored": stored,
}
