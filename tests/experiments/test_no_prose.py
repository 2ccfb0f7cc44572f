"""import-linter keeps the rules of English out of the experiments. This keeps the prose itself out."""

import ast
from pathlib import Path

import skeptic.experiments

PROSE = {"description", "summary", "text", "section", "about", "general_text", "context", "refusals"}


def test_no_experiment_reads_the_words_of_the_docs():
    files = list(Path(skeptic.experiments.__file__).parent.rglob("*.py"))
    nodes = ((file, node) for file in files for node in ast.walk(ast.parse(file.read_text("utf-8"))))
    found = [f"{file.name}:{node.lineno}" for file, node in nodes if getattr(node, "attr", None) in PROSE]
    assert len(files) > 30
    assert not found
