"""A full disk and Ctrl-C, in real processes."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cookbook.report.folder import staged

resource = pytest.importorskip("resource")
STORED = Path(__file__).parents[1] / "report" / "format_1" / "pumps.nc"
INTERRUPTED = (130, "", "interrupted: there is no result\n")

# A limit on the size of files makes a write fail just as a full disk does.
WRITE_WITH_LITTLE_ROOM = """
import resource, sys
import arviz as az
from cookbook import report
from cookbook.errors import InputError
from cookbook.report import page

fit, page.page = report.Fitted(az.from_netcdf(sys.argv[1])), lambda *_: "a page"
draws = report.write(fit, "out").with_name("posterior.nc")
before = {path: path.read_bytes() for path in draws.parent.iterdir()}
size, unlimited = len(before[draws]), resource.getrlimit(resource.RLIMIT_FSIZE)[1]
for room in [*range(0, size, size // 12), size - 1]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, unlimited))
    try:
        sys.exit(f"wrote {report.write(fit, 'out')} in {room} bytes")
    except InputError as error:
        assert str(error) == "cannot write to out: File too large"
    assert before == {path: path.read_bytes() for path in draws.parent.iterdir()}
"""


def python(*words, folder=None, room=None, **streams):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    before = None if room is None else limit
    done = subprocess.run(
        [sys.executable, *words], cwd=folder, text=True, preexec_fn=before, **options
    )
    return done.returncode, done.stdout, done.stderr


def test_a_disk_that_fills_at_any_point_leaves_the_earlier_report(tmp_path):
    assert python("-c", WRITE_WITH_LITTLE_ROOM, STORED, folder=tmp_path) == (0, "", "")


@pytest.mark.parametrize(
    ("words", "room"),
    [(["cookbook.pumps"], 3_000_000), (["cookbook.pins"], 10_000)],
)
def test_a_command_still_prints_its_result_when_the_disk_fills(words, room, tmp_path):
    status, out, err = python(
        "-B", "-m", *words, "--json", "--out", "out", folder=tmp_path, room=room
    )
    assert (status, err) == (2, "error: cannot write to out: File too large\n")
    assert json.loads(out)["parameters"]
    assert json.loads(out).get("report") is None
    assert not list((tmp_path / "out").iterdir())


def test_no_room_for_standard_output_is_one_line(tmp_path):
    with (tmp_path / "result").open("w") as file:
        status, _, err = python("-B", "-m", "cookbook.pins", room=100, stdout=file)
    assert (status, err) == (2, "error: [Errno 27] File too large\n")


@pytest.mark.parametrize("recipe", ["schools", "surgical", "pumps", "pins", "regression"])
def test_ctrl_c_ends_a_command_even_in_an_import_that_swallows_it(recipe, tmp_path):
    """Python finds this pandas first, since it is in the working folder."""
    swallow = "try: signal.raise_signal(signal.SIGINT)\nexcept BaseException: pass"
    (tmp_path / "pandas.py").write_text(f"import signal\n{swallow}")
    assert python("-m", f"cookbook.{recipe}", "--json", folder=tmp_path) == INTERRUPTED


def test_another_program_that_imports_the_package_keeps_its_own_ctrl_c(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "__init__.py").write_text("import cookbook")
    (tmp_path / "mine" / "tool.py").write_text("from signal import *; print(getsignal(SIGINT))")
    _, out, _ = python("-m", "mine.tool", "cookbook.pins", folder=tmp_path)
    assert out
    assert "leave" not in out


def test_ctrl_c_while_files_are_written_waits_and_then_discards_them(tmp_path):
    written = []

    def write():
        with staged(tmp_path, ["page.html"]) as scratch:
            signal.raise_signal(signal.SIGINT)
            written.append((scratch / "page.html").write_text("new"))

    with pytest.raises(KeyboardInterrupt):
        write()
    assert (written, list(tmp_path.iterdir())) == ([3], [])
