"""Time `pcprobe score` from start to exit on generated files: python benchmarks/score.py [ROWS ...]"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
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
}


def write_inputs(folder: Path, rows: int) -> None:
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
    labels = random.integers(10, size=rows)
    logits = random.standard_normal((rows, 10), dtype=np.float32)
    logits[np.arange(rows), labels] += 2.5
    np.save(folder / "logits.npy", logits)
    np.save(folder / "labels.npy", labels)


def measure(folder: Path, arguments: str) -> tuple[float, float]:
    """Seconds, and peak memory in GiB."""
    command = [str(Path(sys.executable).with_name("pcprobe")), "score", *arguments.split(), "--json"]
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[1_000_000, 10_000_000])
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    options = parser.parse_args()
    for rows in options.rows:
        with tempfile.TemporaryDirectory() as name:
            # A child's peak memory starts from its parent's, so this process must stay small.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_inputs, Path(name), rows).result()
            for case in options.cases:
                seconds, memory = measure(Path(name), CASES[case])
                print(f"{rows:>12,} rows  {case:<10} {seconds:6.2f} s  {memory:5.2f} GiB", flush=True)


if __name__ == "__main__":
    main()
