import json
import os
import subprocess
import sys

import numpy as np
import pytest

from cookbook.cli.command import Parser, finite_number, run, whole_number
from cookbook.cli.output import print_json, table
from cookbook.errors import InputError
from cookbook.text import number, plain


@pytest.mark.parametrize(
    ("error", "status", "line"),
    [
        (InputError("row 2:\n\x1b[2J"), 2, "error: row 2:\\n\\x1b[2J\n"),
        (
            MemoryError(),
            2,
            "error: there is not enough memory; ask for fewer draws, or give fewer data\n",
        ),
        (KeyboardInterrupt(), 130, "interrupted: there is no result\n"),
    ],
)
def test_a_failure_is_one_line_on_standard_error(error, status, line, capsys):
    def command(args):
        raise error

    assert run(Parser(), command, []) == status
    assert capsys.readouterr() == ("", line)


@pytest.mark.parametrize(
    "argv", [["--n", "0"], ["--n", "1.5"], ["--x", "nan"], ["--x", "a"], ["-z"]]
)
def test_a_bad_option_is_one_line(argv, capsys):
    parser = Parser()
    parser.add_argument("--n", type=whole_number(1))
    parser.add_argument("--x", type=finite_number)
    assert run(parser, lambda args: 0, argv) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert argv[-1] in line


def test_a_closed_pipe_is_quiet_and_nothing_heavy_is_imported():
    script = (
        "import sys; from cookbook.cli.command import *; assert 'numpy' not in sys.modules;"
        "sys.exit(run(Parser(), lambda args: print('result'), []))"
    )
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-c", script], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_json_is_strict(capsys):
    print_json(
        {"a": [np.nan, np.float32("inf"), np.int64(3)], "b": {"c": np.array([0.5, -np.inf])}}
    )
    assert json.loads(capsys.readouterr().out) == {"a": [None, None, 3], "b": {"c": [0.5, None]}}


def test_labels_stay_text_and_columns_stay_aligned():
    assert plain("[b]é\x1b[0m\r\x9b\u202e") == "[b]é\\x1b[0m\\r\\x9b\\u202e"
    assert table(["name", "n"], [["病院", 1], ["a\nb", 20]]).splitlines() == [
        "name   n",
        "病院   1",
        "a\\nb  20",
    ]


@pytest.mark.parametrize(
    ("value", "shown"),
    [(0.09996, "0.100"), (-1234.6, "-1235"), (3e-5, "3.00e-05"), (2e9, "2.00e+09"), (np.nan, "-")],
)
def test_numbers_show_three_digits(value, shown):
    assert number(value) == shown
