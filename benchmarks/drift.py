"""python -m benchmarks.drift [SEED...]: what `check` costs on an unchanged lab, and whether it follows every lie."""

import json
import sys
import tempfile

from tests.support.command import access, document, findings, run_lab, skeptic
from tests.support.lab import running_lab


def measure(seed):
    with running_lab(seed) as lab, tempfile.TemporaryDirectory() as out:

        def check(*more, code):
            skeptic("check", *access(lab, out), "--allow-writes", *more, code=code)
            return document(out)["calls"]

        run_lab(lab, out)
        calls, believed = document(out)["calls"], findings(out)
        shares = {"check": round(check(code=0) / calls, 2), "quick": round(check("--quick", code=0) / calls, 2)}
        told = [lie["name"] for lie in lab.lies() if lie["on"]]
        for name in told:
            lab.switch(name, False)
        check(code=1)
        missed = {"not_unlearned": list(findings(out))}
        for name in told:
            lab.switch(name, True)
        check(code=1)
        missed["not_relearned"] = [each for each in believed if each not in findings(out)]
        return {"seed": seed, "calls": calls, **shares, "believed": len(believed), **missed}


if __name__ == "__main__":
    for seed in sys.argv[1:] or [0]:
        print(json.dumps(measure(int(seed))), flush=True)
