"""Findings written by hand, so that guards are tested apart from the experiments that would find them."""

from dataclasses import replace

from lab.lies import COMPARED
from skeptic.beliefs.report import Finding, Report
from skeptic.contract.model.from_paths import infer


def finding(kind, operation, parameter=None, value=None, **detail):
    words = ("It works.", "It does not.", "Take care.")
    return Finding(
        "", kind, operation, parameter, "confirmed", "contradiction", *words, 3, value, 0.33, [], detail=detail
    )


def report_of(contract, url, *findings, model=None):
    for number, each in enumerate(findings, 1):
        each.id = f"B{number}"
    model = model or infer(contract.operations, lambda key: contract.operations[key].method == "GET")
    return Report(url, 0, 0, contract, model, list(findings), [], {})


def lab_report(contract, lab, plan, *names):
    report = report_of(contract, lab.url, *(each for name in names for each in planted(plan, name)))
    if plan.style.paging == "next_link":  # only a reply shows that the next member is a link
        listings = report.model.listings
        listings |= {key: replace(each, paging="link") for key, each in listings.items() if each.paging == "cursor"}
    return report


def planted(plan, name):
    """What a faultless run would find of one lie of the lab."""
    lie, names = plan.lies[name], plan.names
    labels = {key: operation.label for key, operation in plan.operations.items()}
    here, part, create = labels.get(lie.where), names.get(lie.part), labels.get(f"{lie.resource}.create")
    operation = plan.operations.get(lie.where)
    field = plan.fields.get(lie.resource, {}).get(COMPARED.get(lie.part, lie.part))
    position, count = names[plan.style.position], plan.style.envelope["count"]
    count = f"header:{count.lower()}" if plan.style.paging == "link_header" else count
    showing = [label for key, label in labels.items() if key.startswith(lie.resource) and "delete" not in key]
    match name:
        case "page_cap":
            return [finding("limit_capped", here, names["size"], lie.value)]
        case "ghost_write":
            return [finding("error_after_commit", here, statuses=[502], role="create")]
        case "unknown_filter" | "unknown_field":
            location, known = ("query", operation.query) if operation.paged else ("body", plan.writable(operation))
            return [finding("unknown_parameter_accepted", here, location=location, known=[f.name for f in known])]
        case "truncation":
            return [finding("value_truncated", create, part, lie.value)]
        case "old_dates" | "case_folded":
            return [finding("value_coerced", create, part, field=part)]
        case "big_amounts":
            return [
                finding("schema_differs", at, part, field=part, expected="integer", found="string") for at in showing
            ]
        case "late_rows":
            return [finding("read_lags", here, None, lie.value, writes=[create])]
        case "cursor_expiry":
            return [finding("cursor_expires", here, position, lie.value, status=plan.style.numbers["refusal"])]
        case "hidden_archived":
            return [finding("rows_hidden", here, names["flag"], flag={names["flag"]: True})]
        case "archived_404":
            return [finding("status_differs", here, situation="exists", documented=200, actual=404)]
        case "missing_status":
            return [finding("status_differs", here, situation="missing", documented=404, actual=410)]
        case "short_batch":
            return [finding("batch_partial", here, names["invoices"], lie.value, create=create)]
        case "sort_by_edit":
            sorts = {
                v: {"field": names[role], "descending": sign < 0} for v, (role, sign) in plan.sorts("invoice").items()
            }
            return [finding("order_differs", here, names["sort"], sorts=sorts)]
        case "rate_limit":
            return [finding("rate_limit_differs", here, None, lie.value, seconds=1)]
        case "default_size":
            default = plan.style.numbers["size_default"]
            return [finding("default_differs", here, names["size"], default=default, location="query")]
        case "default_value":
            return [finding("default_differs", create, part, default=field.default, location="body")]
        case "filter_ignored":
            return [finding("parameter_ignored", here, part, role="filter", field=field.name)]
        case "wrong_edge":
            lower = lie.part == "min_amount"
            side = "lower" if lower else "upper"
            return [finding("bound_differs", here, part, field=field.name, side=side, inclusive=lower)]
        case "case_sensitive":
            match = "exact" if lie.part == "name" else "substring"
            return [finding("match_differs", here, part, field=field.name, match=match, ignore_case=True)]
        case "page_skip":
            return [finding("pagination_unstable", here, position, fault="skips")]
        case "wrong_count":
            return [finding("count_differs", here, count, place=count, role="total")]
        case "write_dropped":
            return [finding("write_ignored", here, part, field=part)]
        case "patch_clobbers":
            return [finding("update_clobbers", here, part, field=part)]
        case "put_merges":
            return [finding("replace_merges", here, part, field=part, empty=None)]
        case "stale_write":
            return [finding("precondition_ignored", here, "If-Match", location="header")]
        case "key_ignored":
            return [finding("not_idempotent", here, plan.style.key_header, location="header")]
        case "deleted_served":
            return [finding("delete_incomplete", here, delete=labels[f"{lie.resource}.delete"])]
        case "error_as_200":
            return [finding("error_in_success", here)]
        case "milliseconds":
            return [finding("unit_differs", at, part, field=part, factor=1000) for at in showing]
        case "no_route":
            return [finding("operation_missing", here, status=404)]
        case "loose_length":
            return [finding("constraint_unenforced", create, part, location="body", rules={"maxLength": field.high})]
        case "tight_length":
            return [finding("requirement_undocumented", create, part, location="body", rules={"maxLength": lie.value})]
        case "read_marks":
            return [finding("annotation_false", here, fields=[part])]
    raise KeyError(name)
