"""A local model that says how surely a text implies each of some statements."""

from __future__ import annotations

import threading
from functools import lru_cache
from pathlib import Path

from skeptic.core.errors import InputError

DEFAULT = "cross-encoder/nli-deberta-v3-small"
MOST_TOKENS = 256  # of a text and a statement together


class Entailment:
    def __init__(self, source: str = DEFAULT) -> None:
        """`source` is a folder, or a name on the Hugging Face hub."""
        try:
            import torch  # noqa: F401  # transformers imports without it, and fails later
            from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer
            from transformers.utils import logging
        except ImportError:
            raise InputError(
                "The classifier needs an extra. In a checkout of Skeptic: pip install '.[classifier]'"
            ) from None
        logging.disable_progress_bar()
        fix = f"Give `default`, or the name or folder of an entailment model such as {DEFAULT}."
        if Path(source).is_dir() and not Path(source, "config.json").is_file():
            raise InputError(f"{source} has no config.json, so it is no entailment model. {fix}")
        try:
            config = AutoConfig.from_pretrained(source, trust_remote_code=False)
            labels = {label.lower(): index for index, label in config.id2label.items()}
            if "entailment" not in labels:
                raise InputError(f"{source} has no label `entailment`; an embedding model will not do. {fix}")
            self._tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
            self._model = AutoModelForSequenceClassification.from_pretrained(
                source, config=config, trust_remote_code=False, use_safetensors=True
            )
        except InputError:
            raise
        except Exception as error:  # these libraries have no common base for their errors
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"The model {source} cannot be loaded: {cause} {fix}") from None
        self._label, self._lock = labels["entailment"], threading.Lock()
        self.chances = lru_cache(maxsize=4096)(self._chances)

    def _chances(self, text: str, statements: tuple[str, ...]) -> tuple[float, ...]:
        """All are 0 for a text that is too long, since the part cut off might take the rest back."""
        import torch

        pairs = [(text, each.encode(errors="replace").decode()) for each in statements]  # a call may hold a surrogate
        with self._lock, torch.inference_mode():  # a tokenizer cannot be shared between threads
            given = self._tokenizer(pairs, padding=True, return_tensors="pt", split_special_tokens=True, verbose=False)
            if given["input_ids"].shape[1] > MOST_TOKENS:
                return (0.0,) * len(statements)
            return tuple(self._model(**given).logits.softmax(-1)[:, self._label].tolist())
