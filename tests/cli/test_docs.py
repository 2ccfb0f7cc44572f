"""The manual stays in step with the product."""

import re
import shlex

import pytest

from skeptic.cli import main
from skeptic.cli.commands import COMMANDS
from skeptic.kinds import kinds
from tests.support.command import ROOT

PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def test_every_kind_has_a_row_and_a_guard():
    for page in ("evidence.md", "guards.md"):
        assert [kind for kind in kinds() if f"`{kind}`" not in PAGES[ROOT / "docs" / page]] == []


def test_every_command_and_every_page_is_mentioned():
    assert [name for name in COMMANDS if f"skeptic {name}" not in "".join(PAGES.values())] == []
    assert [path.name for path in ROOT.glob("docs/*.md") if f"docs/{path.name}" not in PAGES[ROOT / "README.md"]] == []


def test_no_link_dangles():
    prose = {path: re.sub(r"(?s)```.*?```", "", text) for path, text in PAGES.items()}  # code has brackets of its own
    links = [(path, link) for path, text in prose.items() for link in re.findall(r"\]\((?!https?:)([^)#]+)", text)]
    assert [(path.name, link) for path, link in links if not (path.parent / link).exists()] == []


def test_every_link_to_a_section_finds_it():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", PAGES[page])
        return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}

    links = [(path, *link) for path, text in PAGES.items() for link in re.findall(r"\]\(([\w/.-]*)#([^)]+)", text)]
    assert [(to, at) for path, to, at in links if at not in anchors(path.parent / to if to else path)] == []


def test_every_page_that_the_product_names_exists():
    sources = (
        path.read_text(encoding="utf-8") for folder in ("skeptic", "lab") for path in ROOT.glob(f"{folder}/**/*.py")
    )
    named = {name for text in sources for name in re.findall(r"\bdocs/[\w-]+\.md", text)}
    assert [name for name in named if ROOT / name not in PAGES] == []


def test_the_readme_repeats_the_figures_of_their_page():
    names, _, found = re.findall(r"(?m)^\|(.*)\|$", PAGES[ROOT / "README.md"])[:3]
    rows = [f"| `{name.strip()}` |{count}|" for name, count in zip(names.split("|"), found.split("|"), strict=True)]
    assert [row for row in rows if row not in PAGES[ROOT / "docs/figures.md"]] == []


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "share"])
def test_every_option_in_an_example_exists(name, capsys):
    with pytest.raises(SystemExit):
        main([name, "--help"])
    offered = set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", capsys.readouterr().out))
    examples = re.findall(rf"(?m)(?:^|`)skeptic {name} ([^`\n|#\\]*)", "\n".join(PAGES.values()))
    used = {word.strip("[],").partition("=")[0] for line in examples for word in shlex.split(line, posix=False)}
    assert {word for word in used if re.fullmatch(r"--?[A-Za-z][\w-]*", word)} <= offered
