"""Writing a set of files into a folder: all of them or none, and never over a user's file.

The first file of a set ends with a comment that lists the digest of each. A later run replaces
only files that still match, so a table that someone has since edited is safe too.
"""

import hashlib
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from os.path import expanduser, lexists
from pathlib import Path

from cookbook.errors import InputError
from cookbook.interrupts import postponed

_SEAL = b"\n<!-- cookbook sha256 %b -->\n"


def check_folder(folder: str | PathLike[str], names: Sequence[str]) -> None:
    """Raise `InputError` unless these files can be written there. Nothing is left behind."""
    folder = Path(expanduser(folder))
    with _reported(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if lexists(path))
        if not nearest.is_dir():
            raise InputError(f"cannot write to {folder}: {nearest} is not a folder")
        tempfile.TemporaryDirectory(dir=nearest).cleanup()
        present = [folder / name for name in names if lexists(folder / name)]
        ours = _sealed(folder, names) if present else set()
    if theirs := [path for path in present if path.name not in ours]:
        raise InputError(
            f"will not overwrite {theirs[0]}, which is not an unchanged file of an earlier "
            "report; move it or choose another folder"
        )


@contextmanager
def staged(folder: str | PathLike[str], names: Sequence[str]) -> Iterator[Path]:
    """Yield a scratch folder in which to write the files, then move them into place together.

    The first must be of a kind that may end with a comment, such as HTML, SVG or PNG.
    Ctrl-C waits for the block to end, so do the slow work before it.
    """
    check_folder(folder, names)
    folder = Path(expanduser(folder))
    with postponed() as interrupted, _reported(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".cookbook-") as scratch:
            yield Path(scratch)
            digests = b" ".join(_digest(Path(scratch, name)) for name in names)
            with Path(scratch, names[0]).open("ab") as first:
                first.write(_SEAL % digests)
            check_folder(folder, names)
            if interrupted.is_set():
                raise KeyboardInterrupt
            _swap(Path(scratch), folder, names)


def _swap(scratch: Path, folder: Path, names: Sequence[str]) -> None:
    """Move the new files into the folder, and put the old ones back if that fails."""
    try:
        for name in names:
            if (folder / name).exists():
                (folder / name).replace(scratch / f"{name}.old")
            (scratch / name).replace(folder / name)
    except BaseException:
        for name in names:
            if (scratch / f"{name}.old").exists():
                (scratch / f"{name}.old").replace(folder / name)
            elif not (scratch / name).exists():
                (folder / name).unlink()
        raise


def _sealed(folder: Path, names: Sequence[str]) -> set[str]:
    """The names of the files whose digests match those that an earlier run recorded."""
    paths = [folder / name for name in names]
    content = paths[0].read_bytes() if paths[0].is_file() else b""
    seal = re.search(_SEAL % rb"([0-9a-f ]+)" + rb"\Z", content)
    if not seal:
        return set()
    found = [hashlib.sha256(content[: seal.start()]).hexdigest().encode()]
    found += [_digest(path) if path.is_file() else b"" for path in paths[1:]]
    return {name for name, digest in zip(names, found, strict=True) if digest in seal[1].split()}


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()


@contextmanager
def _reported(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror or error}") from error
