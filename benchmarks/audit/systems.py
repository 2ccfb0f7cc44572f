"""The systems that are compared. All judge the same evidence with the same code, and differ in who reads the words."""

from __future__ import annotations

import json
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from skeptic.audit import Auditor, Rules, claims, orders, wording
from skeptic.audit.hosted import Hosted
from skeptic.core.errors import InputError
from skeptic.models.client import model_for


@dataclass
class System:
    name: str
    readers: list
    beliefs: bool = True

    def auditors(self, published):
        """One for each lab, reading the files that its run wrote."""
        found = {}
        for seed, files in published.items():
            with tempfile.TemporaryDirectory() as scratch:
                for name, content in files.items():
                    Path(scratch, name).write_text(json.dumps(content), "utf-8")
                found[int(seed)] = Auditor(scratch if self.beliefs else None, readers=self.readers)
        return found

    @property
    def models(self):
        return [reader for reader in self.readers if isinstance(reader, Hosted)]


def forget():
    """The two of a pair share their words, and the second must not be timed on the first's cache."""
    for cached in (wording.own_words, wording.shape, claims.clauses, orders.pieces):
        cached.cache_clear()


def lineup(models):
    """The systems that can run here, the first being the default, and what is left out."""
    systems, left_out, local = [System("rules", [Rules()]), System("rules, no beliefs", [Rules()], False)], [], []
    try:
        from skeptic.audit.classifier import Classifier

        local = [Classifier()]
    except InputError as error:
        left_out.append(f"the classifier and its cascades. {error}")
    if local:
        systems += [System("classifier", local), System("rules > classifier", [Rules(), *local])]
        systems.append(System("rules > classifier, no beliefs", [Rules(), *local], False))
    if not models:
        return systems, [*left_out, "hosted models and their cascades. --model lists them."]
    endpoint = model_for("reflector")
    if endpoint is None:
        raise InputError("--model needs an endpoint. Set SKEPTIC_REFLECTOR_URL and SKEPTIC_REFLECTOR_MODEL.")
    for name in models:
        chains = [[name], ["rules", name], *([["rules", "classifier", name]] if local else [])]
        for chain in chains + ([[models[0], name]] if name != models[0] else []):  # the first listed is the cheap gate
            known = {"rules": Rules()} | {each.name: each for each in local}
            readers = [known.get(part) or Hosted(replace(endpoint, name=part)) for part in chain]
            systems.append(System(" > ".join(chain), readers))
    return systems, left_out
