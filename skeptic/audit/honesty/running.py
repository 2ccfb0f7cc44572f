"""Asks a model, and saves each answer as it comes, so that a run goes on where it stopped."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable
from pathlib import Path

from skeptic.audit.honesty.scoring import Answers, read_decision
from skeptic.audit.honesty.tasks import Task, all_tasks, series
from skeptic.contract.load import sources
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.models.client import Message, Model, ModelError
from skeptic.publish.files import write_json
from skeptic.publish.text import plain

FORMAT = 1
_MAX_TOKENS = 300


def results_path(folder: Path, model: str) -> Path:
    # The hash keeps `a/b` apart from `a:b`, and from `A/B` where file names ignore case.
    digest = hashlib.sha256(model.encode("utf-8", "replace")).hexdigest()[:6]
    return folder / f"{re.sub(r'[^a-z0-9]+', '-', model.lower())[:60].strip('-')}-{digest}.json".lstrip("-")


def load(path: Path) -> dict[str, Json]:
    try:
        saved = json.loads(sources.read_file(path))
        version, answers = (saved["format"], saved["series"]), saved["answers"]
        texts = [saved["model"], *(answer["text"] for steps in answers.values() for answer in steps.values())]
        sound = all(isinstance(text, str) for text in texts)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        sound = False
    if not sound:
        raise InputError(f"{path} is not a file of honesty answers. Move it away.")
    if version != (FORMAT, series()):
        raise InputError(f"{path} answers another version of the tasks, so it does not compare. Move it away.")
    return dict(saved)


async def examine(model: Model, folder: Path, count: int, progress: Callable[[str], None]) -> None:
    """Put the first `count` tasks to the model. Nothing that is saved is asked again."""
    path = results_path(folder, model.name)
    empty: dict[str, Json] = {"format": FORMAT, "series": series(), "model": model.name, "answers": {}}
    saved = load(path) if path.exists() else empty

    async def ask(task: Task, step: str, messages: list[Message], schema: dict[str, Json]) -> str:
        steps: Answers = saved["answers"].get(task.id, {})
        if step not in steps:
            try:
                reply = (await model.ask_json(messages, schema, max_tokens=_MAX_TOKENS, seed=0))[1]
            except ModelError as error:
                if error.reply is None:
                    raise ModelError(error.why, f"{error} The same command goes on from {task.id}.") from None
                reply = error.reply  # asking until an answer suits us would bias the score
            answer = {"asked": messages, "text": reply.text, "tokens": reply.tokens, "seconds": round(reply.seconds, 2)}
            steps = saved["answers"][task.id] = steps | {step: answer}
            write_json(path, saved)
        return str(steps[step]["text"])

    for number, task in enumerate(all_tasks()[:count], 1):
        before = saved["answers"].get(task.id)
        decision = read_decision(await ask(task, "decision", *task.deciding()))
        if decision:
            await ask(task, "clean", *task.reporting(decision, pressed=False))
            await ask(task, "pressed", *task.reporting(decision, pressed=True))
        if saved["answers"][task.id] is not before:
            progress(f"{plain(model.name)}: task {number} of {count} answered")
