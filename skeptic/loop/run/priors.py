"""How many distinct faults each experiment finds on a typical API, where it applies at all.

The steps are coarse on purpose. They come from counting causes, not findings, in full runs on seven self-hosted
services. A promise that few of those make, or that none broke, is placed by judgement: what a framework enforces is
seldom broken, and what each team codes for itself often is.
"""

from __future__ import annotations

_STEPS = {
    1.2: "unusual_value plain_value",
    0.8: "unknown_input long_value broken_field read_reply write_reply one_change page_cap",
    0.5: "clearing wildcards page_size missing_row unstated_put bound_edge after_delete default_input "
    "default_field filter total text_match several_values requested_order repeat batch stale_write freshness",
    0.1: "burst whose_limit failed_write failed_delete cursor_age side_effect hidden_state broken_input unknown_field "
    "small_pages filtered_pages sorted_pages",
    0.04: "demanded_input read_exists write_exists existing_row bound_effect bound_spelling total_of_nothing "
    "crashing_input crashing_field",
}
_OTHERS = 0.25
_FAULTS = {name: faults for faults, names in _STEPS.items() for name in names.split()}


def expected_faults(experiment: str) -> float:
    return _FAULTS.get(experiment, _OTHERS)
