"""The command that executes the notebooks."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from notebooks.run import FOLDER, blemishes, main


def write(path, check, solution):
    nbformat.write(new_notebook(cells=[new_code_cell("answer = 6 * 7\nanswer")]), path)
    hidden = f"```python\nhalf = answer / 2\n```\n\n<!--\n```python\n{solution}\n```\n-->\n"
    for name, text in {
        f"checks/{path.stem}.py": check,
        f"solutions/{path.stem}.md": hidden,
    }.items():
        (path.parent / name).parent.mkdir(exist_ok=True)
        (path.parent / name).write_text(text)
    return path.read_bytes()


def test_outputs_are_stored_without_the_checks_and_solutions(tmp_path):
    path = tmp_path / "01_good.ipynb"
    before = write(path, "assert answer == 42", "assert half == 21")
    assert main(["--check", "good"], tmp_path) == 0
    assert path.read_bytes() == before

    assert main([], tmp_path) == 0
    (cell,) = nbformat.read(path, 4).cells
    assert cell.outputs[0].data["text/plain"] == "42"


@pytest.mark.parametrize(
    ("check", "solution"), [("assert answer == 41", "pass"), ("pass", "assert half == 20")]
)
def test_a_failed_check_or_solution_fails_the_chapter(tmp_path, capsys, check, solution):
    path = tmp_path / "01_bad.ipynb"
    before = write(path, check, solution)
    assert main([], tmp_path) == 1
    assert "AssertionError" in capsys.readouterr().out
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("output", "fault"),
    [
        (new_output("stream", name="stderr", text="Sampling"), "standard error"),
        (new_output("stream", text="RuntimeWarning: overflow"), "a warning"),
        (new_output("stream", text=" 40%|####  | 4/10"), "a progress bar"),
        (
            new_output("display_data", {"application/vnd.jupyter.widget-view+json": {}}),
            "a progress",
        ),
        (new_output("display_data", {"text/html": f"<p>{FOLDER}/a.csv</p>"}), "a path"),
    ],
)
def test_blemishes_are_found(output, fault):
    (found,) = blemishes(output)
    assert found.startswith(fault)
