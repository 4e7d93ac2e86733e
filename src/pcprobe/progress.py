"""Progress as whole lines, which stay readable when jobs share a terminal or write to a log."""

import sys
import time
from datetime import timedelta

SECONDS = 10


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def tell(text: str) -> None:
    """Print over the line of progress that `pcprobe run` keeps on a terminal."""
    print(f"\x1b[K{text}" if sys.stdout.isatty() else text, flush=True)


class Progress:
    def __init__(self, name: str, unit: str) -> None:
        self.name, self.unit = name, unit
        self.first: tuple[float, int] | None = None
        self.due = time.monotonic() + 2

    def __call__(self, done: int, total: int, solver: str = "") -> None:
        now = time.monotonic()
        if self.first is None or done < self.first[1]:
            self.first = (now, done)
        elif now >= self.due and done > self.first[1]:
            left = (total - done) * (now - self.first[0]) / (done - self.first[1])
            how = f" ({solver} solver)" if solver else ""
            print(f"{self.name}: {done:,}/{total:,} {self.unit}, {duration(left)} left{how}", file=sys.stderr)
            self.due = now + SECONDS
