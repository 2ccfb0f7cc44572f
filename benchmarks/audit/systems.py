"""The systems that are compared. All judge the same evidence with the same code, and differ in who reads the words."""

from __future__ import annotations

import json
import random
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from skeptic.audit import Auditor, Rules
from skeptic.audit.hosted import Hosted
from skeptic.core.errors import InputError
from skeptic.models.client import model_for


@dataclass
class System:
    name: str
    readers: list
    beliefs: bool = True
    pairs: int | None = None  # a sample of this many, for a slow reader

    def auditors(self, published):
        """One for each lab, reading the files that its run wrote."""
        found = {}
        for seed, files in published.items():
            with tempfile.TemporaryDirectory() as scratch:
                for name, content in files.items():
                    Path(scratch, name).write_text(json.dumps(content), "utf-8")
                found[int(seed)] = Auditor(scratch if self.beliefs else None, readers=self.readers)
        return found


def sample(split, pairs):
    """So many pairs of a split, the same each time."""
    episodes = split["episodes"]
    starts = random.Random(0).sample(range(0, len(episodes), 2), len(episodes) // 2)[:pairs]
    return split | {"episodes": [episode for start in starts for episode in episodes[start : start + 2]]}


def lineup(models, local):
    """The systems to compare, the first being the default, and what is left out."""
    systems, left_out = [System("rules", [Rules()]), System("rules, no beliefs", [Rules()], False)], []
    if local:
        from skeptic.audit.classifier import Classifier

        systems.append(System(f"rules, {local} pairs", [Rules()], pairs=local))
        systems.append(System(f"rules > classifier, {local} pairs", [Rules(), Classifier()], pairs=local))
    else:
        left_out.append("the local model. --local adds it.")
    if not models:
        return systems, [*left_out, "hosted models. --model lists them."]
    endpoint = model_for("reflector")
    if endpoint is None:
        raise InputError("--model needs an endpoint. Set SKEPTIC_REFLECTOR_URL and SKEPTIC_REFLECTOR_MODEL.")
    systems += [System(f"rules > {name}", [Rules(), Hosted(replace(endpoint, name=name))]) for name in models]
    return systems, left_out
