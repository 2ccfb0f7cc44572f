"""How many distinct faults each experiment finds on a typical API, where it applies at all.

The steps are coarse on purpose. They come from counting causes, not findings, in full runs on seven self-hosted
services, and an experiment that found none there is still given a chance.
"""

from __future__ import annotations

_STEPS = {
    1.5: "unusual_value plain_value",
    0.8: "unknown_input long_value clearing broken_field read_reply write_reply",
    0.5: "wildcards page_cap page_size missing_row one_change unstated_put accents edge_input",
    0.3: "bound_edge chosen_id null_fields surprise several_values default_input default_field past_the_end size_bound "
    "after_delete total_past_the_end least_body refused_edit dangling broken_input edge_value sort_by_any_field",
    0.1: "burst whose_limit failed_write failed_delete cursor_age side_effect hidden_state",
}
_OTHERS = 0.2
_FAULTS = {name: faults for faults, names in _STEPS.items() for name in names.split()}


def expected_faults(experiment: str) -> float:
    return _FAULTS.get(experiment, _OTHERS)
