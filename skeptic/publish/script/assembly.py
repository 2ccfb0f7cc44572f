"""Puts a script together: what it is, its calls, and the shared helpers that those use."""

from __future__ import annotations

import ast
import pprint
import re
from importlib.resources import files

from skeptic.beliefs.report import Finding, Report
from skeptic.contract.load.tools import is_python
from skeptic.ledger.readings import Taken
from skeptic.ledger.store import PRUNED, Ledger
from skeptic.publish.causes import settled_by
from skeptic.publish.evidence import telling
from skeptic.publish.script.case import Case
from skeptic.publish.script.recipes import RECIPES
from skeptic.publish.script.writer import Unscriptable, Writer, literal

_SETTLE = 1.0  # seconds that a listing is given to show a write, unless a longer lag was found
_HEAD = '''#!/usr/bin/env python3
"""Reproduces one difference between an API and its docs. It needs Python 3.11 and nothing else.

    python3 reproduce.py [--url BASE_URL] [-H 'Authorization: Bearer ...']

It makes the rows that it needs, prints what was expected beside what it got, and deletes those rows and no others.
It exits 1 if the fault shows, 0 if it does not, and 2 if it could not tell.
"""

from __future__ import annotations
'''


def script(report: Report, ledger: Ledger, finding: Finding) -> str:
    """Raises Unscriptable, with the reason."""
    case = _case(report, ledger, finding)
    RECIPES[finding.kind](case)
    lags = [each.value for each in report.findings if each.kind == "read_lags" and each.published and each.value]
    about = {"Operation": finding.operation, "The docs": finding.claim, "Seen": finding.observed}
    api = {
        "url": report.target,
        "settle": round(max([_SETTLE, *(2 * lag for lag in lags)]), 1),
        "listings": case.out.listings,
        "creates": case.out.creates,
    }
    steps = f"def reproduce():\n{case.out.text()}"
    imports, helpers = _helpers(steps)
    told = "".join(f"    {name!r}: {literal(text)},\n" for name, text in about.items())
    shape = pprint.pformat(api, width=110, sort_dicts=False).encode("ascii", "backslashreplace").decode()
    parts = [
        f"{_HEAD}\n{imports}\n\nFINDING = {{\n{told}}}",
        steps,
        f"# How the API pages, and how each row is deleted.\nSHAPE = {shape}",
        f"# The rest is the same for every finding.\n{helpers}",
        'if __name__ == "__main__":\n    sys.exit(main(FINDING, SHAPE, reproduce))',
    ]
    return "\n\n\n".join(parts)


def _case(report: Report, ledger: Ledger, finding: Finding) -> Case:
    probe = settled_by(report, finding)
    reading = telling(probe) if probe else None
    if reading is None or not reading.exchanges:
        raise Unscriptable("no recorded calls show it")
    seen = sorted(((label, ledger.exchange(seq)) for label, seq in reading.exchanges), key=lambda each: each[1].seq)
    if any(each.method == "TOOL" for _, each in seen):
        what = "a list of Python tools" if is_python(report.contract.document) else "an MCP server"
        raise Unscriptable(f"the target is {what}, and scripts speak only HTTP")
    if any(each.error == PRUNED for _, each in seen):
        raise Unscriptable("the replies that showed it were pruned")
    if finding.kind not in RECIPES:
        raise Unscriptable("no script is written for this kind of finding")
    records = ledger.records("reading", after=reading.seq - 1)
    notes = next((Taken.from_record(each).notes for each in records if each.seq == reading.seq), {})
    return Case(finding, seen, notes, Writer(report, ledger, seen[-1][1].seq))


def _helpers(steps: str) -> tuple[str, str]:
    """The imports of the runtime, and the rest of it less the functions that these steps do not need."""
    source = files(__package__).joinpath("runtime.py").read_text(encoding="utf-8")
    head, mark, rest = source.partition("\n\n# ")
    functions = {
        node.name: ast.get_source_segment(source, node) or ""
        for node in ast.parse(source).body
        if isinstance(node, ast.FunctionDef)
    }
    needed, texts = set[str](), [steps, "main("]
    for text in texts:
        for name in set(re.findall(r"\b(\w+)\(", text)) & functions.keys() - needed:
            needed.add(name)
            texts.append(functions[name])
    for name in functions.keys() - needed:
        rest = rest.replace(f"{functions[name]}\n\n\n", "")
    return head.partition("import annotations\n")[2].strip(), (mark + rest).strip()
