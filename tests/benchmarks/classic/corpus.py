"""The examples in a copy of JAGS's classic-bugs, or of the text of MultiBUGS."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

# Where a MultiBUGS example is not NAMEmodel with NAMEdata and the first table of NAME.
IRREGULAR = {
    "BeetlesProbit": {"data": ["Beetlesdata"], "inits": "Beetlesinits"},
    "Blockers": {"model": "on the page"},  # Its file has t effects, but its table Normal ones.
    "Eyetracking": {"table": 1},
    "HepatitisME": {"page": "Hepatitis", "table": 1},
    "Hips2": {"data": ["Hipsdata"]},
    "Hips3": {"data": ["Hipsdata3"]},
    "Hips4": {"data": ["Hipsdata4"]},
    "Ratsmiss": {"model": "Rats", "page": "Rats", "table": 1, "inits": "Ratsinits"},
    "Salm": {"model": "on the page"},  # Its file does not divide the dose by 1,000.
    "Stagnantc": {"page": "Stagnant"},
    "Stagnant": {"table": None},  # Its page shows that the chains do not mix, and has no table.
    "Surgicalrand": {"page": "Surgical", "table": 1},
    "t-df": {"table": 1},
}


@dataclass
class Example:
    name: str
    program: str
    data: list[Path]
    inits: list[Path]
    monitors: list[str]
    modules: list[str] = field(default_factory=list)
    published: pd.DataFrame | None = None


def text_of(path):
    return path.read_text("utf-8", errors="replace").replace("\0", "")


def examples(folder):
    return list(multibugs(folder) if any(folder.rglob("*.odc.cp")) else classic(folder))


def classic(folder):
    """Each pair of a model and its data that a test script names."""
    seen = set()
    for path in sorted(folder.rglob("*test*.cmd"), key=lambda x: (x.parent, x.stem.lstrip("no"))):
        script = re.sub(r"/\*.*?\*/", "", text_of(path), flags=re.DOTALL)
        model, data, inits = (
            [
                path.with_name(x)
                for x in re.findall(rf'^\s*(?:{word}) in\s+"?([\w.-]+)', script, re.M)
            ]
            for word in ("model", "data", "inits|parameters")
        )
        if (*model, *data) in seen:
            continue
        seen.add((*model, *data))
        monitors = re.findall(r"^\s*monitor ([\w.]+(?:\[.*?\])?)", script, re.M)
        monitors = [x.removesuffix("[]") for x in monitors if x not in ("pD", "popt")]
        modules = [x for x in re.findall(r"^load (\w+)", script, re.M) if x != "glm"]
        name = f"{path.parent.name}-{path.stem[-1]}"
        yield Example(
            name, text_of(model[0]), data, [x for x in inits if x.exists()], monitors, modules
        )


def multibugs(folder):
    """Each example that has a file for its model, and those in `IRREGULAR`."""
    files = {path.name.removesuffix(".odc.cp"): path for path in sorted(folder.rglob("*.odc.cp"))}
    for name in sorted(
        {x.removesuffix("model") for x in files if x.endswith("model")} | {*IRREGULAR}
    ):
        special = IRREGULAR.get(name, {})
        page = text_of(files[x]) if (x := special.get("page", name)) in files else ""
        model = files.get(f"{special.get('model', name)}model")
        program = text_of(model) if model else block(page)
        data = special.get("data") or [x for x in files if re.fullmatch(rf"{name}data\d?", x)]
        inits = [x for x in files if re.fullmatch(special.get("inits", f"{name}inits") + r"\d?", x)]
        found, which = tables(page), special.get("table", 0)
        table = found[which] if found and which is not None else None
        monitors = [] if table is None else list(table.index)
        paths = ([files[x] for x in names] for names in (data, inits))
        yield Example(name, program, *paths, monitors, published=table)


def block(page):
    """The first program on a page."""
    text, depth = page[re.search(r"\bmodel\s*\{", page).start() :], 0
    for brace in re.finditer(r"#.*|[{}]", text):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if brace[0] == "}" and not depth:
            return text[: brace.end()]


def tables(page):
    """Each table of results: the means and sds, and the Monte Carlo errors with rounding added."""
    found = []
    for head, body in re.findall(r"^\s*(.*\bMC.error\b.*)\n((?:\s*\S+\t[-\d].*\n)+)", page, re.M):
        columns = head.replace("MC error", "MC_error").removeprefix("node").split()
        rows = {
            x[0]: dict(zip(columns, map(float, x[1:]), strict=False))
            for x in map(str.split, body.strip().splitlines())
            if x
        }
        table = pd.DataFrame(rows).T.rename(columns={"MC_error": "mcse"})[["mean", "sd", "mcse"]]
        last_digit = [10.0 ** (int(f"{x:e}".partition("e")[2]) - 3) for x in table["mean"]]
        found.append(
            table.assign(mcse=(table.mcse**2 + pd.Series(last_digit, table.index) ** 2 / 12) ** 0.5)
        )
    return found
