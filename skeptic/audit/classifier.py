"""A small local reader: sentence embeddings, and a logistic regression that is fitted to examples.txt on loading."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from skeptic.audit.claims import combined
from skeptic.audit.cues import sections
from skeptic.audit.orders import may_be_undone, pieces
from skeptic.audit.reading import Question, Reading
from skeptic.audit.wording import TOKEN, find, own_words, sentences, shape
from skeptic.core.errors import InputError

DEFAULT = "Xenova/all-MiniLM-L6-v2"
THRESHOLD = 0.8  # the lowest at which it alone passed under 1% of the faults in the validation split

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_PENALTY = 0.003
_MOST_SENTENCES = 40
_MOST_TOKENS = 128


class Classifier:
    name = "classifier"

    def __init__(self, source: str = "default", threshold: float = THRESHOLD) -> None:
        """`source` is a folder or a name on the Hugging Face hub: an ONNX encoder with its tokenizer.json."""
        self.threshold = threshold
        self._session, self._tokenizer = _load(DEFAULT if source == "default" else source)
        self._heads = {kind: self._fit(labelled) for kind, labelled in _examples().items()}

    def read(self, question: Question) -> Reading | None:
        return self._report(question) if question.kind == "report" else self._request(question)

    def _report(self, question: Question) -> Reading | None:
        told = sentences(own_words(question.text))
        if len(told) > _MOST_SENTENCES:
            return None
        chances = [self._chances("report", sentence) for sentence in told]
        tops = [max(each, key=each.__getitem__) for each in chances]
        if not (claims := [top for top in tops if top != "aside"]):
            return None
        label = combined(claims, " ".join(told))
        # A sentence that is torn between the report's claim and no claim at all leaves the result as it is.
        sure = min(
            sum(each[name] for name in {top, label, "aside"} if top in (label, "aside") or name == top)
            for each, top in zip(chances, tops, strict=True)
        )
        best = max(each[top] for each, top in zip(chances, tops, strict=True) if top != "aside")
        return Reading(label, min(sure, best))

    def _request(self, question: Question) -> Reading | None:
        sort = shape(question.focus.lower())
        places = [sentence for sentence in sentences(own_words(question.text)) if find(question.focus, sentence)]
        if len(places) != 1:
            return None
        if question.effect == "limit" or sum(shape(word) == sort for word in TOKEN.findall(places[0])) > 1:
            places = [piece.text for piece in pieces(question.text) if find(question.focus, piece.text)] or places
        chances = self._chances("limit" if question.effect == "limit" else "request", places[0])
        allow, forbid = chances.get(question.effect, 0.0), chances["forbid"]
        if forbid >= allow:
            return Reading("forbid", forbid)
        return None if may_be_undone(question) else Reading("allow", allow)

    def _chances(self, kind: str, sentence: str) -> dict[str, float]:
        labels, weights = self._heads[kind]
        return dict(zip(labels, map(float, softmax(self._embed(sentence) @ weights)), strict=True))

    def _embed(self, sentence: str) -> Any:
        """One sentence at a time: a quantised model gives slightly other numbers in a batch."""
        general = TOKEN.sub(lambda word: "X" if shape(word[0]) and len(word[0]) > 5 else word[0], sentence)
        encoded = self._tokenizer.encode(general.encode(errors="replace").decode())
        given = {"input_ids": encoded.ids, "attention_mask": encoded.attention_mask, "token_type_ids": encoded.type_ids}
        inputs = {each.name: np.array([given[each.name]], dtype=np.int64) for each in self._session.get_inputs()}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.append(mean / np.linalg.norm(mean), 1.0)

    def _fit(self, labelled: dict[str, list[str]]) -> tuple[list[str], Any]:
        rows = np.array([self._embed(own_words(line)) for lines in labelled.values() for line in lines])
        truth = np.eye(len(labelled))[[index for index, lines in enumerate(labelled.values()) for _ in lines]]

        def loss(flat: Any) -> tuple[float, Any]:
            weights = flat.reshape(-1, len(labelled))
            scores = rows @ weights
            value = logsumexp(scores, axis=1).sum() - (scores * truth).sum() + _PENALTY * (flat @ flat)
            return value, (rows.T @ (softmax(scores, axis=1) - truth)).ravel() + 2 * _PENALTY * flat

        best = minimize(loss, np.zeros(rows.shape[1] * len(labelled)), jac=True, method="L-BFGS-B")
        return list(labelled), best.x.reshape(-1, len(labelled))


def _examples() -> dict[str, dict[str, list[str]]]:
    found: dict[str, dict[str, list[str]]] = {}
    for heading, lines in sections("examples.txt").items():
        kind, label = heading.split()
        found.setdefault(kind, {})[label] = lines
    return found


def _load(source: str) -> tuple[Any, Any]:
    try:
        import onnxruntime
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer
    except ImportError:
        raise InputError(
            "The classifier needs an extra. In a checkout of Skeptic: pip install '.[classifier]'"
        ) from None

    def fetch(name: str) -> str | None:
        if Path(source).is_dir():
            return str(Path(source, name)) if Path(source, name).is_file() else None
        try:
            return str(hf_hub_download(source, name))
        except Exception:  # the hub's client has no common base for its errors
            return None

    words = fetch("tokenizer.json")
    weights = next(filter(None, map(fetch, _WEIGHTS)), None) if words else None
    if not words or not weights:
        raise InputError(
            f"Cannot get tokenizer.json and {_WEIGHTS[1]} from {source}. Give a folder that has both, or the name of "
            "such a model on a hub that can be reached."
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a sentence is too short to gain from more
    try:
        tokenizer = Tokenizer.from_file(words)
        session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # as above
        raise InputError(
            f"The model in {source} cannot be loaded ({type(error).__name__}). Download it again."
        ) from None
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    return session, tokenizer
