"""Time `pcprobe score` from start to exit on generated files: python benchmarks/score.py [ROWS ...]

Times are CPU seconds, and their ratio to the first case. `--against SRC` also runs the source folder of
another checkout, turn about, on the cases that it accepts.
"""

import argparse
import gzip
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

COLUMNS = "--correct correct --confidence probability --confidence margin"
CASES = {
    "csv": f"t.csv {COLUMNS}",
    "semicolons": f"semicolons.csv {COLUMNS}",
    "parquet": f"t.parquet {COLUMNS}",
    "groups": f"t.csv {COLUMNS} --by subject",
    "plot": f"t.csv {COLUMNS} --plot curves.png",
    "meta-d": "t.csv --stimulus stimulus --response response --confidence rating --by subject",
    "logits": "logits.npy --labels labels.npy",
    "energies": "logits.npy --energies energies.npy --labels labels.npy",
    "temperature": "logits.npy --labels labels.npy --fit-temperature",
    "drop-missing": f"t.csv {COLUMNS} --drop-missing",
    "gzip": f"t.csv.gz {COLUMNS}",
    "jsonl": f"t.jsonl {COLUMNS}",
    "excel": f"t.xlsx {COLUMNS}",
    "wide": "wide.csv --classes c_* --labels label",
    "wide-commas": "wide-commas.csv --classes c_* --labels label",
}
MOST_ROWS = {"excel": 100_000, "jsonl": 1_000_000, "temperature": 1_000_000}  # To keep a run short.
WIDE_COLUMNS = 4000


def write_inputs(folder: Path, rows: int, cases: list[str]) -> None:
    random = np.random.default_rng(0)
    stimulus = random.integers(2, size=rows)
    evidence = random.normal(2 * stimulus - 1)
    table = pa.table(
        {
            "subject": random.integers(100, size=rows),
            "stimulus": stimulus,
            "response": (evidence > 0).astype(int),
            "correct": (evidence > 0) == stimulus,
            "rating": np.digitize(abs(evidence), [0.5, 1, 1.7]),
            "probability": 1 / (1 + np.exp(-2 * abs(evidence))),
            "margin": abs(random.normal(evidence)),
        }
    )
    pa.csv.write_csv(table, folder / "t.csv")
    pa.parquet.write_table(table, folder / "t.parquet")
    (folder / "semicolons.csv").write_bytes(
        (folder / "t.csv").read_bytes().translate(bytes.maketrans(b",.", b";,"))
    )
    if "gzip" in cases:
        with gzip.open(folder / "t.csv.gz", "wb", compresslevel=1) as packed:
            packed.write((folder / "t.csv").read_bytes())
    if "jsonl" in cases:
        table.to_pandas().to_json(folder / "t.jsonl", orient="records", lines=True, double_precision=15)
    if "excel" in cases:
        table.to_pandas().to_excel(folder / "t.xlsx", index=False)
    labels = random.integers(10, size=rows)
    logits = random.standard_normal((rows, 10), dtype=np.float32)
    logits[np.arange(rows), labels] += 2.5
    np.save(folder / "logits.npy", logits)
    np.save(folder / "labels.npy", labels)
    np.save(folder / "energies.npy", random.standard_normal((rows, 10), dtype=np.float32) - logits)
    wide = random.normal(size=(WIDE_COLUMNS, 50))
    columns = {f"c_{k}": values for k, values in enumerate(wide)} | {"label": wide.argmax(axis=0)}
    pa.csv.write_csv(pa.table(columns), folder / "wide.csv")
    (folder / "wide-commas.csv").write_text((folder / "wide.csv").read_text().replace("\n", ",,\n"))


def measure(folder: Path, arguments: str, source: Path | None = None) -> tuple[float, float] | None:
    """CPU seconds, and peak memory in GiB; None if the command fails."""
    command = [str(Path(sys.executable).with_name("pcprobe")), "score", *arguments.split(), "--json"]
    environment = os.environ if source is None else os.environ | {"PYTHONPATH": str(source.resolve())}
    errors = None if source is None else subprocess.DEVNULL
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=errors)
    _, status, usage = os.wait4(process.pid, 0)
    return None if status else (usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[100_000, 1_000_000, 10_000_000])
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--against", type=Path, metavar="SRC")
    options = parser.parse_args()
    for rows in options.rows:
        cases = [case for case in options.cases if rows <= MOST_ROWS.get(case, rows)]
        with tempfile.TemporaryDirectory() as name:
            # A child's peak memory starts from its parent's, so this process must stay small.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_inputs, Path(name), rows, cases).result()
            first = None
            for case in cases:
                seconds, memory = measure(Path(name), CASES[case]) or sys.exit(f"failed: {CASES[case]}")
                first = first or seconds
                line = f"{rows:>10,} {case:<12} {seconds:6.2f} s {seconds / first:5.2f}×  {memory:5.2f} GiB"
                if options.against and (other := measure(Path(name), CASES[case], options.against)):
                    line += (
                        f"  other: {seconds / other[0]:5.2f}× its time, {memory / other[1]:4.2f}× its memory"
                    )
                print(line, flush=True)


if __name__ == "__main__":
    main()
