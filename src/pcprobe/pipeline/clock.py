"""The time that a job has taken."""

import time


class Clock:
    def __init__(self) -> None:
        self.origin = self._now()

    @staticmethod
    def _now() -> dict[str, float]:
        return {"seconds": time.monotonic(), "cpu_seconds": time.process_time()}

    def read(self) -> dict[str, float]:
        return {name: round(now - self.origin[name], 3) for name, now in self._now().items()}

    def add(self, earlier: dict[str, float]) -> None:
        """Count an interrupted attempt too."""
        self.origin = {name: origin - earlier[name] for name, origin in self.origin.items()}
