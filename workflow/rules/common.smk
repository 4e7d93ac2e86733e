"""Functions that several rule files use."""

import re


def one_of(names):
    """A wildcard constraint."""
    return "|".join(map(re.escape, names)) or "(?!)"


def of_runs(runs, file):
    return [f"{RESULTS}/{run.name}/{file}" for run in runs]


def selection_of(runs):
    """What decides these runs' α. An imported run is never rebuilt, so its readers wait for that in its place."""
    is_calibrated = any(run.condition in study.calibrated for run in runs)
    return [f"{RESULTS}/selection.json"] if is_calibrated else []


def tables(*names):
    return {name: f"{REPORTS}/tables/{name}.parquet" for name in names}


def shown(path, category):
    """Mark an output for `snakemake --report`."""
    notice = {"notice": study.notice} if study.notice else {}
    return report(path, category=category, labels={"file": Path(path).name} | notice)


def figure(name, keys=("png", "pdf")):
    png, pdf = (f"{REPORTS}/figures/{name}.{suffix}" for suffix in ("png", "pdf"))
    return {keys[0]: shown(png, "Figures"), keys[1]: pdf}


def figures(*names):
    """Both files of each figure: a page shows the PNG, and offers the PDF."""
    return {key: path for name in names for key, path in figure(name, (name, f"{name}.pdf")).items()}


def figure_files(*names):
    """The same files, as inputs."""
    return {Path(path).name: str(path) for path in figures(*names).values()}
