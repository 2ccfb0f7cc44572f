"""Write the root TOOLS.md and probes/ from a run on seed 0, unless that run made a false accusation."""

from __future__ import annotations

import re
import shutil
import sys
import tempfile
from pathlib import Path

from answer_key.bench import bench

ROOT = Path(__file__).resolve().parents[1]


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        figures = bench(0, None, out, [])
        if figures.get("error") or figures["false_alarms"]:
            return 1
        shutil.rmtree(ROOT / "probes", ignore_errors=True)
        for path in [*out.glob("TOOLS*.md"), *out.glob("probes/*.json")]:
            target = ROOT / path.relative_to(out)
            target.parent.mkdir(exist_ok=True)
            # The lab's port is new each time.
            text = re.sub(r"127\.0\.0\.1:\d{5}", "127.0.0.1:8000", path.read_text(encoding="utf-8"))
            target.write_text(text, encoding="utf-8")
    (ROOT / "probes" / "invalidated").mkdir()
    (ROOT / "probes" / "invalidated" / ".gitkeep").touch()
    return 0


if __name__ == "__main__":
    sys.exit(main())
