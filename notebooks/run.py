"""Execute the notebooks and store their outputs: `uv run python notebooks/run.py [NAME...]`.

After the last cell of NAME.ipynb, `checks/NAME.py` and the Python blocks of `solutions/NAME.md`
run against the chapter's variables. A chapter fails, and is left as it was, if anything raises or
if an output would not read well on its own.
"""

import argparse
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

FOLDER = Path(__file__).resolve().parent
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
CODE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PLACES = {FOLDER.parent, Path(sys.prefix), Path.home(), Path(tempfile.gettempdir())}
BLEMISHES = {
    "a warning": r"\b[A-Z]\w*Warning: ",
    "a progress bar": r"\r|━━|\d%\||it/s\]",
    "a path of this machine": "|".join(
        rf"(?<![\w/.]){re.escape(str(place))}\b" for place in PLACES if place.name
    ),
}


def sequel(path: Path) -> list[tuple[str, str]]:
    """The code that runs after a chapter, piece by piece, with the file that each is from."""
    checks, solutions = f"checks/{path.stem}.py", f"solutions/{path.stem}.md"
    pieces = []
    if (file := path.parent / checks).exists():
        pieces.append((checks, file.read_text("utf-8")))
    if (file := path.parent / solutions).exists():
        pieces += [(solutions, code) for code in CODE.findall(file.read_text("utf-8"))]
    return pieces


def execute(notebook: NotebookNode, path: Path) -> list[str]:
    """Run the notebook in place, then its checks and solutions, and say what is wrong."""
    chapter = notebook.cells
    after = sequel(path)
    places = [f"cell {number}" for number, _ in enumerate(chapter, 1)] + [name for name, _ in after]
    notebook.cells = chapter + [nbformat.v4.new_code_cell(code) for _, code in after]
    client = NotebookClient(notebook, kernel_name=KERNEL["name"], timeout=600, record_timing=False)
    try:
        client.execute(cwd=str(path.parent), transport_encryption="auto")
    except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
        return [str(error)]
    faults = [
        f"{place} shows {fault}"
        for place, cell in zip(places, notebook.cells, strict=True)
        for output in cell.get("outputs", [])
        for fault in blemishes(output)
    ]
    notebook.cells = chapter
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    return faults


def blemishes(output: NotebookNode) -> Iterator[str]:
    """What a stored output should not hold."""
    data = output.get("data", {})
    texts = [output.get("text", ""), *(data[kind] for kind in data if kind.startswith("text/"))]
    text = "\n".join(texts)
    if output.get("name") == "stderr":
        yield f"standard error: {text[:200]!r}"
    elif any("widget" in kind for kind in data):
        yield "a progress bar or another widget"
    else:
        for blemish, pattern in BLEMISHES.items():
            if found := re.search(pattern, text):
                yield f"{blemish}: {text[found.start() :][:100]!r}"


def main(argv: list[str] | None = None, folder: Path = FOLDER) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="part of a name: 03, or line")
    parser.add_argument("--check", action="store_true", help="execute, but write nothing")
    args = parser.parse_args(argv)
    paths, chosen = sorted(folder.glob("*.ipynb")), set()
    for name in args.names or [""]:
        matches = [path for path in paths if Path(name).name in path.name]
        if not matches:
            parser.error(f"no notebook's name contains {name!r}")
        chosen.update(matches)

    failed = False
    for path in sorted(chosen):
        start = time.perf_counter()
        notebook = nbformat.read(path, as_version=4)
        faults = execute(notebook, path)
        print(f"{path.name}: {'FAILED' if faults else 'ok'}, {time.perf_counter() - start:.0f} s")
        for fault in faults:
            print(f"  {fault}")
        failed |= bool(faults)
        if not (faults or args.check):
            nbformat.write(notebook, path)
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
