"""`pcprobe.load`: a study's or a bundle's results, as DataFrames."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from pcprobe.errors import InputError
from pcprobe.files import file_digest, read_json
from pcprobe.pipeline.bundle import bundle_folder
from pcprobe.pipeline.job import MANIFEST, Folder, Job, is_withheld
from pcprobe.pipeline.receipts import recorded_jobs

VERDICT_COLUMNS = ("role", "verdict", "confirmatory", "quantity", "direction", "n", "mean", "test", "p")


def _verdict_rows(report: dict[str, Any]) -> Iterator[dict[str, Any]]:
    confirmatory = report.get("confirmatory", not report["deviations"])
    for claim in report.get("claims", ()):
        yield {key: claim[key] for key in ("topic", "claim", "verdict")} | {"confirmatory": confirmatory}
    if "hypothesis" not in report:
        return
    results = {report["hypothesis"]: report}
    if report.get("supplementary"):
        supplement = {"role": "supplementary", "confirmatory": confirmatory} | report["supplementary"]
        results[f"{report['hypothesis']} supplement"] = supplement
    for name, result in results.items():
        row = {"hypothesis": name} | {key: result.get(key) for key in VERDICT_COLUMNS}
        row["low"], row["high"] = result.get("ci95") or (None, None)
        yield row | {"p_adjusted": result.get("p_adjusted", result["p"])}


class Results:
    """Only files are read, and no code of the study's is run. Each is checked against its receipt."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self._receipts = folder, recorded_jobs(folder)
        self._makers = {name: job for job in self._receipts for name in job.outputs.values()}
        self._hashes = {
            job.outputs[key]: hash_
            for job, receipt in self._receipts.items()
            for key, hash_ in receipt["outputs"].items()
        }
        self._checked: set[Job] = set()
        if not self._makers:
            raise InputError(f"{folder.results} has no results: give results/<study>, or a bundle")

    def __repr__(self) -> str:
        return f"<results in {self._folder.results}: {', '.join(self.table_names)}>"

    def _require_current(self, job: Job) -> None:
        """That it was made from the files that are there now, and so were they."""
        if job in self._checked:
            return
        self._checked.add(job)
        for key, name in job.inputs.items():
            if name not in self._makers and is_withheld(name):
                continue
            if self._hashes.get(name) != self._receipts[job]["inputs"][key]:
                self._checked.clear()
                raise InputError(
                    f"{self._folder / job.name} is older than {self._folder / name}; run the study"
                )
            self._require_current(self._makers[name])

    def _path(self, name: str) -> Path:
        self._require_current(self._makers[name])
        if file_digest(self._folder / name) != self._hashes[name]:
            raise InputError(f"{self._folder / name} is missing, or is not the file in its receipt")
        return self._folder / name

    @property
    def reports(self) -> dict[str, dict[str, Any]]:
        """Each verdict's whole report, such as `h1`."""
        names = sorted(
            name for name in self._makers if name.startswith("reports/") and name.endswith(".json")
        )
        return {Path(name).stem: read_json(self._path(name)) for name in names}

    @property
    def verdicts(self) -> pd.DataFrame:
        """A row per hypothesis or claim."""
        if not (reports := self.reports):
            raise InputError(f"{self._folder.reports} has no verdict yet; run the study")
        return pd.DataFrame([row for report in reports.values() for row in _verdict_rows(report)])

    def _tables(self) -> dict[str, str]:
        """Where a result and a report's table have one name, the latter is `tables/<name>`."""
        found: dict[str, str] = {}
        for name in sorted(self._makers, reverse=True):
            if name.endswith(".parquet") and not self._makers[name].run and (self._folder / name).exists():
                stem = Path(name).stem
                found[f"tables/{stem}" if stem in found else stem] = name
        return found

    @property
    def table_names(self) -> list[str]:
        return sorted(self._tables())

    def table(self, name: str) -> pd.DataFrame:
        """One of `table_names`, such as `table1` or `robustness`."""
        if name not in (tables := self._tables()):
            raise InputError(f"there is no table {name}; there are {', '.join(sorted(tables)) or 'none yet'}")
        return pd.read_parquet(self._path(tables[name]))

    @property
    def per_seed(self) -> pd.DataFrame:
        """A row per condition and seed: the table `summary`."""
        return self.table("summary")

    def per_image(
        self, table: str = "readouts", *, condition: str | None = None, seed: int | None = None
    ) -> pd.DataFrame:
        """One table of each of the summary's runs, stacked, with the columns `condition` and `seed`."""
        summary = self._makers.get("results/summary.parquet")
        if summary is None:
            raise InputError(f"{self._folder.results} has no summary of network runs yet")
        parts = []
        for run in summary.settings["runs"]:
            name = f"results/{run['name']}/{table}.parquet"
            is_chosen = condition in (None, run["condition"]) and seed in (None, run["seed"])
            if is_chosen and name in self._makers and (self._folder / name).exists():
                rows = pd.read_parquet(self._path(name))
                identity = pd.DataFrame({key: run[key] for key in ("condition", "seed")}, rows.index)
                parts.append(pd.concat([identity, rows], axis=1))
        if not parts:
            conditions = sorted({run["condition"] for run in summary.settings["runs"]})
            raise InputError(
                f"no run has {table}.parquet with condition={condition!r} and seed={seed!r}. "
                f"The conditions are {', '.join(conditions)}; and a bundle has no evaluation.parquet"
            )
        return pd.concat(parts, ignore_index=True)


def load(path: str | os.PathLike[str]) -> Results:
    """Open a bundle, or a study by its folder `results/<study>` or `reports/<study>`."""
    place = Path(path).expanduser()
    if not place.is_dir():
        raise InputError(f"{place} is not a folder: give results/<study>, or a bundle")
    if (place / MANIFEST).is_file():
        return Results(bundle_folder(place))
    place = Path(os.path.abspath(place))  # noqa: PTH100 (results/ may be a link to another disk)
    root = place.parent.parent
    return Results(Folder(root / "results" / place.name, root / "reports" / place.name))
