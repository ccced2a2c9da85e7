"""A fit as files: plots, the PyMC script, the draws in netCDF, and the draws for R's coda."""

import re
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any

import numpy as np

from cookbook.report import folder as folders

TRACE, DENSITY, SCRIPT, DRAWS, INDEX = NAMES = (
    *("trace.png", "density.png", "model.py", "posterior.nc", "CODAindex.txt"),
)


def check_folder(folder: str | PathLike[str]) -> list[str]:
    """Raise `InputError` unless a fit can be written there. Returns the chains there now."""
    there = Path(expanduser(folder)).glob("CODAchain*.txt")
    chains = [path.name for path in there if re.fullmatch(r"CODAchain\d+\.txt", path.name)]
    folders.check_folder(folder, [*NAMES, *chains])
    return chains


def write(result: Any, folder: str | PathLike[str]) -> None:
    """Write the result of `fit`. An earlier one is replaced, and stays whole if this fails."""
    from cookbook.bugs.plots import density_plot, trace_plot
    from cookbook.bugs.summary import nodes
    from cookbook.report.files import HdfFile
    from cookbook.report.style import render

    earlier, posterior = check_folder(folder), result["posterior"]
    pictures = {
        TRACE: render(trace_plot(result), "png"),
        DENSITY: render(density_plot(result), "png"),
    }
    draws, length = dict(nodes(result)), posterior.sizes["draw"]
    warm_up, thin = (int(posterior.attrs.get(*x)) for x in [("tuning_steps", 0), ("thin", 1)])
    sweeps = (warm_up + thin * np.arange(1, length + 1)).tolist()
    chains = [f"CODAchain{k + 1}.txt" for k in range(posterior.sizes["chain"])]
    with folders.staged(folder, [*NAMES, *chains]) as scratch:
        for name, content in pictures.items():
            (scratch / name).write_bytes(content)
        (scratch / SCRIPT).write_text(result.attrs["script"], "utf-8")
        with HdfFile(scratch / DRAWS, "w+") as netcdf:
            result.to_netcdf(netcdf, engine="h5netcdf")
        lines = (f"{name} {k * length + 1} {(k + 1) * length}\n" for k, name in enumerate(draws))
        (scratch / INDEX).write_text("".join(lines))
        for k, name in enumerate(chains):
            with (scratch / name).open("w") as file:
                for node in draws.values():
                    text = "".join(map("{} {:.10g}\n".format, sweeps, node[k].tolist()))
                    file.write(text.replace("nan", "NA").replace("inf", "Inf"))
    for name in set(earlier) - set(chains):  # They would pass for chains of this run.
        Path(expanduser(folder), name).unlink()
