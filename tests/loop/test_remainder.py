"""A run says beforehand what it will cost, and afterwards what more would buy."""

from benchmarks.forecast import foretold
from tests.support.command import document, skeptic
from tests.support.notes import Notes, serving


def test_a_run_cut_short_says_what_the_rest_needs_until_it_is_finished(tmp_path):
    with serving(Notes(rows_at_start=45)) as (target, _):
        options = [*target, "--allow-writes", "--dir", tmp_path]
        said = skeptic("run", *options, "--max-calls", 60).stdout
        cut = document(tmp_path)
        rest, verdicts = cut["remainder"], [each["verdict"] for each in cut["promises"]]
        assert rest["tested"] == round(1 - verdicts.count("untested") / len(verdicts), 2)
        assert 0 < rest["promises"] <= len(verdicts)
        sentence = f"The rest needs about {rest['calls']:,} more calls."
        assert sentence in said
        assert sentence in (tmp_path / "TOOLS.md").read_text().splitlines()[2]

        skeptic("cleanup", "--dir", tmp_path)
        assert document(tmp_path)["remainder"] == rest

        assert "cut short" not in skeptic("run", *options).stdout + (tmp_path / "TOOLS.md").read_text()
    assert document(tmp_path)["remainder"] is None
    assert 1 / 3 < rest["calls"] / document(tmp_path)["calls"] < 3


def test_a_dry_run_counts_no_writes_unless_they_are_allowed_and_stops_at_the_budget():
    with serving(Notes()) as (target, _):
        assert 2 * foretold(target) < foretold([*target, "--allow-writes"])
        assert foretold([*target, "--allow-writes", "--max-calls", 40]) == 40
