"""The stored chapters, read without running them."""

import re

import nbformat
import pytest

from notebooks.run import FOLDER, blemishes

CHAPTERS = sorted(FOLDER.glob("*.ipynb"))
CHECKS, SOLUTIONS = sorted(FOLDER.glob("checks/*.py")), sorted(FOLDER.glob("solutions/*.md"))


def cells(name, kind):
    notebook = nbformat.read(FOLDER / f"{name}.ipynb", 4)
    return [cell for cell in notebook.cells if cell.cell_type == kind]


def names(paths):
    return [path.stem for path in paths]


@pytest.mark.parametrize("name", names(CHAPTERS))
def test_a_chapter_has_been_run_and_is_clean(name):
    code = cells(name, "code")
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not [fault for cell in code for output in cell.outputs for fault in blemishes(output)]


def test_every_chapter_has_checks_and_solutions():
    # A file under any other name would never be run.
    assert names(CHECKS) == names(SOLUTIONS) == names(CHAPTERS)


@pytest.mark.parametrize("name", names(CHAPTERS))
def test_a_chapter_shows_no_assertion(name):
    assert not [cell.source for cell in cells(name, "code") if re.search(r"\bassert", cell.source)]


@pytest.mark.parametrize("name", names(CHAPTERS))
def test_every_exercise_has_a_solution_apart(name):
    text = "\n".join(cell.source for cell in cells(name, "markdown"))
    solutions = (FOLDER / "solutions" / f"{name}.md").read_text("utf-8")
    exercises = re.findall(r"^\*\*(\d+)\.", text.partition("## Exercises")[2], re.MULTILINE)
    assert exercises
    assert exercises == re.findall(r"^## Exercise (\d+)", solutions, re.MULTILINE)
    assert "<details" not in text


def test_the_guide_lists_every_chapter_in_order():
    listed = re.findall(
        r"^\| \[.*?\]\((\w+)\.ipynb\)", (FOLDER / "README.md").read_text("utf-8"), re.M
    )
    assert listed == names(CHAPTERS)


@pytest.mark.parametrize("name", names(CHAPTERS))
def test_a_chapters_links_lead_somewhere(name):
    text = "\n".join(cell.source for cell in cells(name, "markdown"))
    files = re.findall(r"\]\((?!http)([\w./-]+\.\w+)[#)]", text)
    assert not [file for file in files if not (FOLDER / file).exists()]
